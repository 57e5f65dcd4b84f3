// Perfetto's protobuf trace: a track for each boot, under it one for each CPU, thread and counter,
// and under those the tracks of slices and instants.
//
// Perfetto pairs an end with the latest begin on its track, which is wrong for holds that overlap
// without nesting. So no two slices on one track overlap at all: a slice that would gets another
// track of the same name, and Perfetto's viewer shows such tracks as one.

#include <map>

#include <fmt/core.h>
#include <protozero/pbf_builder.hpp>

#include "host-tools/export/perfetto_fields.h"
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
using protozero::pbf_builder;
using EventBuilder = pbf_builder<TrackEvent>;

constexpr uint32_t SEQUENCE_ID = 1; // any but 0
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

class PerfettoScene final : public Scene {
public:
    PerfettoScene(trace::Output& output, Wanted wanted)
        : Scene(std::move(wanted)), output_(output) {}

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
        boot_track_ = new_track(fmt::format("Darter boot {}", boot().number + 1), 0);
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
    }

    void add_sample(const std::string& counter, int64_t value, const trace::Event& at) override {
        uint64_t& track = counters_[counter];
        if (track == 0)
            track = new_track(counter, boot_track_, true);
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
        if (found.uuid == 0)
            found.uuid = new_track(thread != 0 ? thread_title(thread) : fmt::format("CPU {}", cpu),
                                   boot_track_);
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

    uint64_t new_track(std::string_view name, uint64_t parent, bool is_counter = false) {
        write_packet([&](pbf_builder<Packet>& packet) {
            pbf_builder<Track> track{packet, Packet::track_descriptor};
            track.add_uint64(Track::uuid, ++track_count_);
            track.add_string(Track::name, trace::terminal_text(name));
            if (parent != 0)
                track.add_uint64(Track::parent_uuid, parent);
            if (is_counter)
                track.add_message(Track::counter, "", 0);
        });
        return track_count_;
    }

    template <typename Fill>
    void write_event(Type type, uint64_t track, uint64_t ticks, Fill fill) {
        const auto time =
            offset_ +
            static_cast<uint64_t>(__uint128_t{ticks} * NANOSECONDS_A_SECOND / boot().timestamp_hz);
        latest_ = std::max(latest_, time);
        write_packet([&](pbf_builder<Packet>& packet) {
            packet.add_uint64(Packet::timestamp, time);
            EventBuilder message{packet, Packet::track_event};
            message.add_enum(TrackEvent::type, static_cast<int32_t>(type));
            message.add_uint64(TrackEvent::track_uuid, track);
            fill(message);
        });
    }

    // A trace is nothing but its packets, so it can be written a packet at a time.
    template <typename Fill>
    void write_packet(Fill fill) {
        {
            pbf_builder<perfetto::Trace> file{output_.buffer()};
            pbf_builder<Packet> packet{file, perfetto::Trace::packet};
            packet.add_uint32(Packet::trusted_packet_sequence_id, SEQUENCE_ID);
            fill(packet);
        }
        output_.flush_if_full();
    }

    trace::Output& output_;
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
