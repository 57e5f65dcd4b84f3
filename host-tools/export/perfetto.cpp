// Perfetto's protobuf trace: a process for each boot, under it a track for each CPU, thread and
// counter, and under those the tracks of slices and instants.
//
// Perfetto pairs an end with the latest begin on its track, which is wrong for holds that overlap
// without nesting. So no two slices on one track overlap at all: a slice that would gets another
// track of the same name, and Perfetto's viewer shows such tracks as one.

#include <map>

#include <fmt/core.h>
#include <protozero/pbf_builder.hpp>

#include "host-tools/export/perfetto_sched.h"
#include "host-tools/export/scene.h"
#include "host-tools/trace/arguments.h"
#include "host-tools/trace/escape.h"

namespace exports {
namespace {

using perfetto::Annotation;
using perfetto::Packet;
using perfetto::Track;
using perfetto::TrackEvent;
using perfetto::Type;
using perfetto::write_packet;
using protozero::pbf_builder;
using EventBuilder = pbf_builder<TrackEvent>;

constexpr int32_t FIRST_PID = 1'000'000'000; // clear of every thread's id
constexpr uint64_t NANOSECONDS_A_SECOND = 1'000'000'000;

void annotate(EventBuilder& message, const char* name, std::string_view value) {
    pbf_builder<Annotation> annotation{message, TrackEvent::debug_annotations};
    annotation.add_string(Annotation::name, name);
    annotation.add_string(Annotation::string_value, trace::terminal_text(value));
}

void annotate(EventBuilder& message, const char* name, uint64_t value) {
    pbf_builder<Annotation> annotation{message, TrackEvent::debug_annotations};
    annotation.add_string(Annotation::name, name);
    annotation.add_uint64(Annotation::uint_value, value);
}

void annotate_place(EventBuilder& message, const trace::Event& event) {
    annotate(message, "source", source_of(*event.site));
    annotate(message, "caller1", text_of(event.caller1));
    annotate(message, "caller2", text_of(event.caller2));
}

// The name of the tracks that hold a kind of span.
std::string_view band_of(SpanKind kind) {
    switch (kind) {
    case SpanKind::hold:
    case SpanKind::shared:
        return "lock holds";
    case SpanKind::wait:
        return "lock waits";
    case SpanKind::interrupt:
        return "interrupts";
    case SpanKind::lost:
        return "lost events";
    case SpanKind::system_call:
        return "system calls";
    case SpanKind::file_operation:
        return "file operations";
    case SpanKind::disk_request:
        return "disk requests";
    default:
        return "state";
    }
}

perfetto::State state_after(const Span& turn) {
    const auto state =
        turn.last != nullptr ? trace::find_argument(*turn.last, "STATE") : std::nullopt;
    if (!state || !state->is_text())
        return perfetto::State::stopped;
    if (state->text() == "sleep")
        return perfetto::State::sleeping;
    return state->text() == "exit" ? perfetto::State::dead : perfetto::State::runnable;
}

class PerfettoScene final : public Scene {
public:
    PerfettoScene(trace::Output& output, Wanted wanted)
        : Scene(std::move(wanted)), output_(output), scheduling_(output) {}

    void finish() override { scheduling_.finish(); }

private:
    struct Row {
        uint64_t uuid;
        uint64_t free_from;
    };

    // The track of a CPU or a thread.
    struct Owner {
        uint64_t uuid = 0;
        std::map<std::string_view, std::vector<Row>> bands;
    };

    void begin_boot() override {
        // Each boot's clock starts again, so a later boot is moved to after the one before.
        offset_ = latest_;
        cpus_.clear();
        threads_.clear();
        counters_.clear();
        first_tid_ = highest_tid_;
        const std::string name = fmt::format("Darter boot {}", boot().number + 1);
        boot_track_ = new_track(name, 0, [&](pbf_builder<Track>& track) {
            pbf_builder<perfetto::Process> process{track, Track::process};
            process.add_int32(perfetto::Process::pid, pid());
            process.add_string(perfetto::Process::process_name, name);
        });
    }

    int32_t pid() const { return FIRST_PID + static_cast<int32_t>(boot().number); }

    // Darter's own id, in the first boot. A later boot's go on from there.
    int32_t tid_of(uint32_t thread) {
        const auto tid = static_cast<int32_t>((first_tid_ + thread) % FIRST_PID);
        highest_tid_ = std::max<uint32_t>(highest_tid_, tid);
        return tid;
    }

    std::string name_for(uint32_t thread) const {
        return trace::terminal_text(thread_name(thread));
    }

    void add_scheduling(const Span& span) {
        const auto tid_on_cpu = [this](uint32_t thread) {
            return thread == 0 || is_idle(thread) ? perfetto::Scheduling::IDLE : tid_of(thread);
        };
        if (span.kind == SpanKind::running || span.kind == SpanKind::idle) {
            const auto priority = trace::find_argument(*span.first, "PRIO");
            const std::string doubt = span.label.empty() ? "" : " " + std::string{span.label};
            scheduling_.add_turn(
                span.cpu,
                {tid_on_cpu(span.thread), name_for(span.thread) + doubt,
                 priority && !span.start_unknown ? static_cast<int32_t>(priority->integer()) : 0,
                 nanoseconds(span.start), nanoseconds(span.end), state_after(span)});
        } else if (span.woken || (span.kind == SpanKind::runnable && span.label == "timeout")) {
            const trace::Event& cause = *span.first;
            scheduling_.add_wakeup(cause.cpu, nanoseconds(span.start),
                                   tid_on_cpu(cause.thread != nullptr ? cause.thread->id : 0),
                                   tid_of(span.thread), name_for(span.thread), span.cpu);
        }
    }

    void add_event(const analysis::Step& step) override {
        const trace::Event& event = *step.event;
        const uint64_t track = track_for(owner(event.cpu, step.thread()), "events", 0, 0);
        write_event(Type::instant, track, event.timestamp, [&](EventBuilder& message) {
            message.add_string(TrackEvent::name, trace::terminal_text(event.site->type->name));
            message.add_string(TrackEvent::categories, "event");
            annotate(message, "trace", trace::trace_text(event));
            annotate_place(message, event);
            annotate(message, "cpu", event.cpu);
            annotate(message, "index", event.index);
            if (step.action == analysis::Action::wakeup || step.action == analysis::Action::create)
                message.add_fixed64(TrackEvent::flow_ids, flow_from(event));
        });
    }

    void add_span(const Span& span) override {
        const bool is_state = band_of(span.kind) == "state";
        write_slice(owner(span.cpu, span.thread), span, is_state ? name_of(span.kind) : span.label);
        if (span.occupies_cpu())
            write_slice(owner(span.cpu, 0), span, thread_title(span.thread));
        add_scheduling(span);
    }

    void add_sample(const std::string& counter, int64_t value, const trace::Event& at) override {
        uint64_t& track = counters_[counter];
        if (track == 0)
            track = new_track(counter, boot_track_, [](pbf_builder<Track>& descriptor) {
                descriptor.add_message(Track::counter, "", 0);
            });
        write_event(Type::counter, track, at.timestamp, [&](EventBuilder& message) {
            message.add_int64(TrackEvent::counter_value, value);
        });
    }

    void write_slice(Owner& on, const Span& span, std::string_view name) {
        const uint64_t track = track_for(on, band_of(span.kind), span.start, span.end);
        write_event(Type::slice_begin, track, span.start, [&](EventBuilder& message) {
            message.add_string(TrackEvent::name, trace::terminal_text(name));
            message.add_string(TrackEvent::categories, std::string{name_of(span.kind)});
            annotate_span(message, span);
        });
        write_event(Type::slice_end, track, span.end, [](EventBuilder& /*message*/) {});
    }

    void annotate_span(EventBuilder& message, const Span& span) const {
        if (span.lock != nullptr) {
            annotate(message, "address", trace::address_text(span.lock->address));
            annotate_place(message, *span.first);
        } else if (span.thread != 0 && !span.label.empty() && !span.is_call()) {
            annotate(message, "reason", span.label);
        }
        if (span.wait != nullptr && span.wait->holder && span.wait->holder->thread != nullptr) {
            annotate(message, "holder", thread_title(span.wait->holder->thread->id));
            annotate(message, "holder_caller1", text_of(span.wait->holder->caller1));
        }
        if (span.start_unknown)
            annotate(message, "start", "not in the trace");
        if (span.end_unknown)
            annotate(message, "end", "not in the trace");
        if (span.woken)
            message.add_fixed64(TrackEvent::terminating_flow_ids, flow_from(*span.first));
    }

    // Unlike any other event's, and never 0.
    uint64_t flow_from(const trace::Event& event) const {
        constexpr int BOOT_SHIFT = 48;
        return (uint64_t{boot().number} << BOOT_SHIFT) + event.index * boot().cpus + event.cpu + 1;
    }

    Owner& owner(uint32_t cpu, uint32_t thread) {
        Owner& found = thread != 0 ? threads_[thread] : cpus_[cpu];
        if (found.uuid != 0)
            return found;
        if (thread == 0) {
            found.uuid = new_track(fmt::format("CPU {}", cpu), boot_track_);
            return found;
        }
        found.uuid = new_track(thread_title(thread), boot_track_, [&](pbf_builder<Track>& track) {
            pbf_builder<perfetto::Thread> fields{track, Track::thread};
            fields.add_int32(perfetto::Thread::pid, pid());
            fields.add_int32(perfetto::Thread::tid, tid_of(thread));
            fields.add_string(perfetto::Thread::thread_name, name_for(thread));
        });
        return found;
    }

    // One that has nothing after `start`.
    uint64_t track_for(Owner& on, std::string_view band, uint64_t start, uint64_t end) {
        std::vector<Row>& rows = on.bands[band];
        for (Row& row : rows) {
            if (row.free_from <= start) {
                row.free_from = end;
                return row.uuid;
            }
        }
        rows.push_back({new_track(band, on.uuid), end});
        return rows.back().uuid;
    }

    uint64_t new_track(std::string_view name, uint64_t parent,
                       const std::function<void(pbf_builder<Track>&)>& describe = {}) {
        write_packet(output_, [&](pbf_builder<Packet>& packet) {
            pbf_builder<Track> track{packet, Packet::track_descriptor};
            track.add_uint64(Track::uuid, ++track_count_);
            track.add_string(Track::name, trace::terminal_text(name));
            if (parent != 0)
                track.add_uint64(Track::parent_uuid, parent);
            if (describe)
                describe(track);
        });
        return track_count_;
    }

    uint64_t nanoseconds(uint64_t ticks) {
        const auto time =
            offset_ +
            static_cast<uint64_t>(__uint128_t{ticks} * NANOSECONDS_A_SECOND / boot().timestamp_hz);
        latest_ = std::max(latest_, time);
        return time;
    }

    template <typename Fill>
    void write_event(Type type, uint64_t track, uint64_t ticks, Fill fill) {
        write_packet(output_, [&](pbf_builder<Packet>& packet) {
            packet.add_uint64(Packet::timestamp, nanoseconds(ticks));
            EventBuilder message{packet, Packet::track_event};
            message.add_enum(TrackEvent::type, static_cast<int32_t>(type));
            message.add_uint64(TrackEvent::track_uuid, track);
            fill(message);
        });
    }

    trace::Output& output_;
    perfetto::Scheduling scheduling_;
    uint32_t first_tid_ = 0;
    uint32_t highest_tid_ = 0;
    uint64_t track_count_ = 0;
    uint64_t boot_track_ = 0;
    uint64_t offset_ = 0; // in nanoseconds, as is latest_
    uint64_t latest_ = 0;
    std::map<uint32_t, Owner> cpus_;
    std::map<uint32_t, Owner> threads_;
    std::map<std::string, uint64_t> counters_;
};

} // namespace

std::unique_ptr<trace::Consumer> make_perfetto(trace::Output& output, Wanted wanted) {
    return consumer_for(std::make_unique<PerfettoScene>(output, std::move(wanted)));
}

} // namespace exports
