// The input of FreeBSD's schedgraph, newest line first:
//
//     INDEX CPU TIMESTAMP KTRGRAPH group:"thread", id:"NAME", state:"running", attributes: prio:8
//
// A state lasts until its row's next one. So where a span's end is not in the trace, a state
// "unknown" follows it, and the tool does not draw what was not seen.

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "host-tools/export/newest_first.h"
#include "host-tools/export/scene.h"
#include "host-tools/trace/arguments.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/escape.h"

namespace exports {
namespace {

// schedgraph draws every state as a bar. It paints this one in the grey of its background.
constexpr std::string_view NOTHING = "idle";

// The format has no way to escape a double quote.
std::string quoted_value(std::string_view text) {
    std::string value = trace::terminal_text(text);
    std::replace(value.begin(), value.end(), '"', '\'');
    return '"' + value + '"';
}

// schedgraph's own names where it has them, so that it uses its usual colours.
std::string_view state_name(const Span& span) {
    if (span.kind == SpanKind::sleeping)
        return "sleep";
    if (span.kind != SpanKind::runnable)
        return name_of(span.kind);
    if (span.label == "yield")
        return "yielding";
    return span.label == "preempted" ? "preempted" : "runq add";
}

std::string place_attributes(const trace::Event& event) {
    return fmt::format("source:{}, caller1:{}, caller2:{}", quoted_value(source_of(*event.site)),
                       quoted_value(text_of(event.caller1)), quoted_value(text_of(event.caller2)));
}

class SchedgraphScene final : public Scene {
public:
    SchedgraphScene(trace::Output& output, Wanted wanted)
        : Scene(std::move(wanted)), output_(output) {}

    void finish() override {
        lines_.drain([&](const NewestFirst::Line& line) {
            output_.write(fmt::format("{:6} {}\n", --line_count_, line.text));
        });
    }

private:
    struct Row {
        std::string_view group;
        std::string id;
    };

    void begin_boot() override {
        if (std::exchange(has_boot_, true))
            throw trace::Error{"the capture has several boots, and schedgraph's format has room "
                               "for one: cut the capture, or use --format html, perfetto or ctf"};
    }

    void add_event(const analysis::Step& step) override {
        const trace::Event& event = *step.event;
        std::string attributes = fmt::format("trace:{}, {}", quoted_value(trace::trace_text(event)),
                                             place_attributes(event));
        if (step.action == analysis::Action::wakeup || step.action == analysis::Action::create)
            attributes += link_to(step.other_thread);
        add_line(row_of(event.cpu, step.thread()), event.cpu, event.timestamp,
                 "point:" + quoted_value(event.site->type->name), attributes);
    }

    void add_span(const Span& span) override {
        if (span.kind == SpanKind::wait) {
            add_states({"lock wait", id_of(span.thread) + " waits"}, span, "blocked", NOTHING);
        } else if (span.kind == SpanKind::lost) {
            add_states(row_of(span.cpu, 0), span, "lost", NOTHING);
        } else if (span.lock == nullptr && span.thread != 0 && !span.is_call()) {
            const bool is_last = span.end_unknown || span.kind == SpanKind::seen || exits(span);
            add_states(row_of(span.cpu, span.thread), span, state_name(span),
                       is_last ? (exits(span) ? "exit" : "unknown") : "");
        }
    }

    void add_sample(const std::string& counter, int64_t value, const trace::Event& at) override {
        add_line({"counter", counter}, at.cpu, at.timestamp, fmt::format("counter:{}", value),
                 "none");
    }

    static bool exits(const Span& span) {
        const auto state = span.occupies_cpu() && span.last != nullptr
                               ? trace::find_argument(*span.last, "STATE")
                               : std::nullopt;
        return state && state->is_text() && state->text() == "exit";
    }

    // `after` is the state from the span's end on, or empty if another span says.
    void add_states(const Row& row, const Span& span, std::string_view state,
                    std::string_view after) {
        add_line(row, span.cpu, span.start, "state:" + quoted_value(state), attributes_of(span));
        if (!after.empty())
            add_line(row, span.cpu, span.end, "state:" + quoted_value(after), "none");
    }

    std::string attributes_of(const Span& span) {
        const auto priority = span.occupies_cpu() && !span.start_unknown
                                  ? trace::find_argument(*span.first, "PRIO")
                                  : std::nullopt;
        if (priority)
            return fmt::format("prio:{}", static_cast<int64_t>(priority->integer()));
        if (span.label.empty())
            return "none";

        std::string attributes =
            (span.wait != nullptr ? "lockname:" : "reason:") + quoted_value(span.label);
        const trace::Event* linked = span.woken ? span.first : nullptr;
        if (span.wait != nullptr && span.wait->holder)
            linked = &*span.wait->holder;
        if (linked != nullptr && linked->thread != nullptr)
            attributes += link_to(linked->thread->id);
        return attributes;
    }

    // schedgraph knows a row by its id alone, so a thread keeps its first name.
    const std::string& id_of(uint32_t thread) {
        std::string& id = ids_[thread];
        if (id.empty())
            id = thread_title(thread);
        return id;
    }

    Row row_of(uint32_t cpu, uint32_t thread) {
        return thread != 0 ? Row{"thread", id_of(thread)} : Row{"cpu", fmt::format("CPU {}", cpu)};
    }

    std::string link_to(uint32_t thread) { return ", linkedto:" + quoted_value(id_of(thread)); }

    void add_line(const Row& row, uint32_t cpu, uint64_t time, std::string_view mark,
                  std::string_view attributes) {
        lines_.add(time, fmt::format(R"({:3} {} KTRGRAPH group:"{}", id:{}, {}, attributes: {})",
                                     cpu, time, row.group, quoted_value(row.id), mark, attributes));
        line_count_++;
    }

    trace::Output& output_;
    bool has_boot_ = false;
    NewestFirst lines_;
    uint64_t line_count_ = 0;
    std::map<uint32_t, std::string> ids_;
};

} // namespace

std::unique_ptr<trace::Consumer> make_schedgraph(trace::Output& output, Wanted wanted) {
    return consumer_for(std::make_unique<SchedgraphScene>(output, std::move(wanted)));
}

} // namespace exports
