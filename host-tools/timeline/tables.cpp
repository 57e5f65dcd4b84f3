// Filling the tables as the trace goes by. tables_output.cpp completes and writes them.

#include "host-tools/timeline/tables.h"

#include <algorithm>

#include <fmt/core.h>

#include "host-tools/analysis/checked/act.h"
#include "host-tools/trace/arguments.h"

namespace timeline {

void Tables::begin_boot() {
    events_by_cpu_.resize(boot().cpus);
    for (Row cpu = 0; cpu < static_cast<Row>(boot().cpus); cpu++)
        lanes_.push_back({.group = "cpu", .name = fmt::format("CPU {}", cpu), .cpu = cpu});
}

void Tables::add_event(const analysis::Step& step) {
    const trace::Event& event = *step.event;
    scratch_.clear();
    trace::append_trace(scratch_, event);
    // So that a search finds a lock's events by its name.
    for (const trace::Parameter& parameter : event.site->type->parameters) {
        if (parameter.kind == ktr::Kind::named)
            scratch_.append(" [").append(trace::Argument{event, parameter}.name()).append("]");
    }
    events_by_cpu_.at(event.cpu).push_back(static_cast<Row>(events_.size()));
    events_.push_back(
        {.time = since_start(event.timestamp),
         .index = event.index,
         .cpu = event.cpu,
         .thread = step.thread() != 0 ? thread_lane(step.thread(), event.cpu) : NO_ROW,
         .path = path_row(event),
         .text = string_row(scratch_)});
    if (boot().kernel != nullptr && boot().kernel->contents().checker)
        add_access(event);
}

// If the event that was just added is an access of checked code.
void Tables::add_access(const trace::Event& event) {
    const analysis::Act act = analysis::act_of(event);
    if (!act.is_access())
        return;
    const std::string label =
        (act.writes() ? "writes " : "reads ") + analysis::place_of(event, act).text;
    accesses_.push_back({static_cast<Row>(events_.size() - 1), string_row(label)});
}

void Tables::add_span(const exports::Span& span) {
    const auto cpu_lane = static_cast<Row>(span.cpu);
    // An idle thread has a lane only if it logs something, and its CPU's shows when it runs.
    const bool on_cpu = span.thread == 0 || span.kind == exports::SpanKind::idle;
    SpanRow row{
        .start = since_start(span.start),
        .length = span.end - span.start,
        .kind = span.kind,
        .cut = static_cast<uint8_t>((span.start_unknown ? CUT_START : 0) |
                                    (span.end_unknown ? CUT_END : 0) |
                                    (span.never_ended ? NEVER_ENDED : 0)),
        .lane = on_cpu ? cpu_lane : thread_lane(span.thread, span.cpu),
        .lock = span.lock != nullptr ? named_lane("lock", span.label, name_of(span.lock->kind))
                                     : NO_ROW,
        .label = string_row(span.label),
        .first = row_of(span.first),
        .last = row_of(span.last),
        .cause = row_of(span.interrupt),
        .parent = row_of(span.parent),
    };
    if (span.wait != nullptr && span.wait->holders.size() > 1) {
        for (const auto& [thread, ticks] : span.wait->holders)
            shares_.push_back({row.first,
                               thread_lanes_.contains(thread) ? thread_lanes_[thread] : NO_ROW,
                               ticks});
    }
    if (span.wait != nullptr && span.wait->holder) {
        row.cause = row_of(&*span.wait->holder);
        row.holder_start = since_start(span.wait->holder_start);
    }
    if (span.woken && row.first != NO_ROW)
        wakeups_.push_back({row.first, row.lane, row.last});
    spans_.push_back(row);
}

void Tables::add_sample(const std::string& counter, int64_t value, const trace::Event& at) {
    // "zone vnode: allocs - frees" is too long for one line of a lane's label.
    const size_t colon = counter.rfind(": ");
    const Row lane = named_lane("counter", counter.substr(0, colon), counter.substr(colon + 2));
    samples_.push_back({since_start(at.timestamp), lane, value});
}

Row Tables::row_of(const trace::Event* event) const {
    if (event == nullptr)
        return NO_ROW;
    const std::vector<Row>& rows = events_by_cpu_.at(event->cpu);
    // Unless there is a gap or a filter in between, it is as far from the end as its index says.
    const uint64_t back = rows.empty() ? 0 : events_[rows.back()].index - event->index;
    if (back < rows.size() && events_[rows[rows.size() - 1 - back]].index == event->index)
        return rows[rows.size() - 1 - back];
    const auto found = std::partition_point(
        rows.begin(), rows.end(), [&](Row row) { return events_[row].index < event->index; });
    return found != rows.end() && events_[*found].index == event->index ? *found : NO_ROW;
}

Row Tables::string_row(std::string_view text) {
    if (const auto found = string_rows_.find(text); found != string_rows_.end())
        return found->second;
    const auto row = static_cast<Row>(strings_.size());
    string_rows_.emplace(strings_.emplace_back(text), row);
    return row;
}

Row Tables::path_row(const trace::Event& event) {
    const Path path{event.site, event.caller1, event.caller2};
    const auto [entry, is_new] = path_rows_.try_emplace(path, paths_.size());
    if (is_new)
        paths_.push_back(path);
    return entry->second;
}

Row Tables::thread_lane(uint32_t thread, uint32_t cpu) {
    const auto [entry, is_new] = thread_lanes_.try_emplace(thread, lanes_.size());
    if (is_new)
        lanes_.push_back({.group = "thread",
                          .name = std::string{thread_name(thread)},
                          .cpu = static_cast<Row>(cpu),
                          .thread = thread});
    return entry->second;
}

Row Tables::lane_called(const std::string& name, std::optional<uint32_t> cpu) {
    for (auto event = events_.rbegin(); event != events_.rend(); ++event) {
        if (event->thread != NO_ROW && cpu.value_or(event->cpu) == event->cpu &&
            thread_name(lanes_[event->thread].thread) == name)
            return event->thread;
    }
    return named_lane("thread", name, "no events");
}

Row Tables::named_lane(std::string_view group, std::string_view name, std::string_view detail) {
    const auto [entry, is_new] =
        named_lanes_.try_emplace({std::string{name}, std::string{detail}}, lanes_.size());
    if (is_new)
        lanes_.push_back({group, entry->first.first, entry->first.second});
    return entry->second;
}

} // namespace timeline
