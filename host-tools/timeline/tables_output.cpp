// What can be worked out only once a boot is whole, and the tables as JSON.

#include "host-tools/timeline/tables.h"

#include <algorithm>

#include <fmt/core.h>

#include "host-tools/trace/kernel_image.h"

namespace timeline {

using exports::SpanKind;

namespace {

// One integer of each item, as a string of letters, which page/columns.js unpacks. Each is the
// difference from the one before, its size doubled, and less one if it is negative, so that small
// differences are short. Its digits are in base 26, highest first, and only the last is a capital.
template <typename Items, typename ToInteger>
std::string packed(const Items& items, ToInteger to_integer) {
    constexpr uint64_t BASE = 26;
    std::string text;
    int64_t previous = 0;
    for (const auto& item : items) {
        const auto value = static_cast<int64_t>(std::invoke(to_integer, item));
        uint64_t rest = value >= previous ? 2 * static_cast<uint64_t>(value - previous)
                                          : 2 * static_cast<uint64_t>(previous - value) - 1;
        previous = value;
        const size_t start = text.size();
        for (char zero = 'A'; rest != 0 || zero == 'A'; zero = 'a', rest /= BASE)
            text.insert(start, 1, static_cast<char>(zero + rest % BASE));
    }
    return text;
}

// The line that says most to the user. In the kernel's code that is caller1's own, since the line
// inside an inlined guard would say nothing.
analysis::Frame own_frame(const trace::KernelImage& kernel, const trace::Site& site,
                          const trace::Caller* caller1, const trace::Caller* caller2) {
    const auto pc_of = [](const trace::Caller* caller) {
        return caller != nullptr ? caller->pc : 0;
    };
    std::vector<analysis::Frame> frames =
        analysis::frames_of_calls(kernel, {pc_of(caller1), pc_of(caller2)});
    std::erase_if(frames, [](const analysis::Frame& frame) {
        return frame.inlined && !analysis::is_own_code(frame.file);
    });
    const analysis::Frame logging{0, "the KTR_LOG", site.file, site.line};
    frames.insert(analysis::is_own_code(site.file) ? frames.begin() : frames.end(), logging);
    const analysis::Frame* leader = analysis::leading_frame(frames);
    return leader != nullptr ? *leader : logging;
}

} // namespace

Json excerpt_json(trace::SourceFiles& sources, const analysis::Frame& frame) {
    constexpr uint32_t LINES_ROUND_IT = 2;
    const auto excerpt = sources.excerpt(frame.file, frame.line, LINES_ROUND_IT);
    return {{"title", fmt::format("{} in {}", frame.source(), frame.function)},
            {"line", frame.line},
            {"firstLine", excerpt.first_line},
            {"code", excerpt.lines},
            {"whyNone", excerpt.why_none}};
}

void Tables::write(Json& data, uint64_t end_time, trace::SourceFiles& sources) {
    const uint64_t length = events_.empty() ? 0 : since_start(std::max(end_time, last_time()));
    for (SpanRow& span : spans_) {
        if ((span.cut & NEVER_ENDED) != 0)
            span.length = std::max(span.length, length - std::min(length, span.start));
    }
    std::ranges::stable_sort(shares_, {}, &Share::wait);
    name_threads();
    label_cpu_spans();
    std::stable_sort(spans_.begin(), spans_.end(), [](const SpanRow& one, const SpanRow& other) {
        return one.start < other.start;
    });
    std::sort(wakeups_.begin(), wakeups_.end(),
              [](const Wakeup& one, const Wakeup& other) { return one.event < other.event; });
    find_causes();
    count_overlaps();

    const auto lane_json = [](const Lane& lane) {
        return Json{{"group", lane.group},
                    {"name", lane.name},
                    {"detail", lane.detail},
                    {"cpu", lane.cpu},
                    {"thread", lane.thread}};
    };
    Json excerpts = Json::object();
    data.update(
        {{"number", boot().number},
         {"machine", fmt::format("{}, {} CPU{}", trace::architecture_name(boot().word_bytes),
                                 boot().cpus, boot().cpus == 1 ? "" : "s")},
         {"hz", boot().timestamp_hz},
         {"origin", std::to_string(first_time())},
         {"length", length},
         {"lost", lost_events()},
         {"strings", strings_},
         {"spanKinds", exports::SPAN_KIND_NAMES},
         {"lanes", json_array(lanes_, lane_json)},
         {"paths", json_array(paths_, [&](const Path& path) {
              return path_json(path, sources, excerpts);
          })}});
    data["excerpts"] = std::move(excerpts);
    write_columns(data);
}

// A thread that took another name shows both. One whose name is not its alone shows its id.
void Tables::name_threads() {
    std::map<std::string, int> uses;
    for (const auto& [thread, row] : thread_lanes_) {
        std::string& name = lanes_[row].name;
        const std::string last_name{thread_name(thread)};
        if (name == exports::UNNAMED)
            name = last_name;
        else if (name != last_name)
            name.append("→").append(last_name);
        uses[name]++;
    }
    for (const auto& [thread, row] : thread_lanes_) {
        Lane& lane = lanes_[row];
        if (uses[lane.name] > 1 || lane.name == exports::UNNAMED)
            lane.name += fmt::format(" #{}", thread);
        lane.detail = fmt::format("CPU {}", lane.cpu);
    }
}

// A CPU's lane repeats each span in which a thread occupies it, under that thread's name.
void Tables::label_cpu_spans() {
    for (size_t row = 0, count = spans_.size(); row < count; row++) {
        SpanRow span = spans_[row];
        if (span.kind != SpanKind::running && span.kind != SpanKind::seen)
            continue;
        const std::string& doubt = strings_[span.label];
        span.label = string_row(lanes_[span.lane].name + (doubt.empty() ? "" : " " + doubt));
        span.lane = lanes_[span.lane].cpu;
        spans_.push_back(span);
    }
}

// A wait names the acquisition of its holder. For a token that was let go and retaken, the hold
// that the page should point at began later, at the retake.
void Tables::find_causes() {
    for (SpanRow& wait : spans_) {
        if (wait.kind != SpanKind::wait || wait.cause == NO_ROW ||
            events_[wait.cause].time == wait.holder_start)
            continue;
        auto hold = std::partition_point(spans_.begin(), spans_.end(), [&](const SpanRow& span) {
            return span.start < wait.holder_start;
        });
        for (; hold != spans_.end() && hold->start == wait.holder_start; ++hold) {
            if (hold->kind != SpanKind::wait && hold->lock == wait.lock &&
                hold->lane == events_[wait.cause].thread && hold->first != NO_ROW)
                wait.cause = hold->first;
        }
    }
}

// How many threads wait for each lock, and how many are ready to run on each CPU.
void Tables::count_overlaps() {
    std::vector<Sample> changes;
    for (const SpanRow& span : spans_) {
        if (span.kind != SpanKind::wait && span.kind != SpanKind::runnable)
            continue;
        const Row cpu = lanes_[span.lane].cpu;
        const Row lane =
            span.kind == SpanKind::wait
                ? span.lock
                : named_lane("counter", fmt::format("CPU {} load", cpu), "ready threads");
        changes.push_back({span.start, lane, 1});
        changes.push_back({span.start + span.length, lane, -1});
    }
    std::stable_sort(changes.begin(), changes.end(),
                     [](const Sample& one, const Sample& other) { return one.time < other.time; });
    std::vector<int64_t> counts(lanes_.size());
    for (const Sample& change : changes)
        samples_.push_back({change.time, change.lane, counts[change.lane] += change.value});
}

Json Tables::path_json(const Path& path, trace::SourceFiles& sources, Json& excerpts) const {
    const auto frame_json = [](const trace::SourceFrame& frame) {
        return fmt::format("{}:{} in {}", frame.file, frame.line, frame.function);
    };
    const auto caller_json = [&](const trace::Caller* caller) -> Json {
        if (caller == nullptr)
            return nullptr;
        // The call is before its return address.
        const auto frames = boot().kernel->source_of(caller->pc - 1);
        return Json{{"text", caller->text}, {"frames", json_array(frames, frame_json)}};
    };
    const auto [site, caller1, caller2] = path;
    const analysis::Frame own = own_frame(*boot().kernel, *site, caller1, caller2);
    if (!excerpts.contains(own.source()))
        excerpts[own.source()] = excerpt_json(sources, own);
    return Json{{"id", site->type->name},
                {"own", own.source()},
                {"source", exports::source_of(*site)},
                {"callers", json_array(std::array{caller1, caller2}, caller_json)}};
}

void Tables::write_columns(Json& data) const {
    data["events"] = {
        {"time", packed(events_, &EventRow::time)}, {"index", packed(events_, &EventRow::index)},
        {"cpu", packed(events_, &EventRow::cpu)},   {"thread", packed(events_, &EventRow::thread)},
        {"path", packed(events_, &EventRow::path)}, {"text", packed(events_, &EventRow::text)}};
    data["spans"] = {
        {"start", packed(spans_, &SpanRow::start)},  {"length", packed(spans_, &SpanRow::length)},
        {"kind", packed(spans_, &SpanRow::kind)},    {"cut", packed(spans_, &SpanRow::cut)},
        {"lane", packed(spans_, &SpanRow::lane)},    {"lock", packed(spans_, &SpanRow::lock)},
        {"label", packed(spans_, &SpanRow::label)},  {"first", packed(spans_, &SpanRow::first)},
        {"last", packed(spans_, &SpanRow::last)},    {"cause", packed(spans_, &SpanRow::cause)},
        {"parent", packed(spans_, &SpanRow::parent)}};
    data["shares"] = {{"wait", packed(shares_, &Share::wait)},
                      {"lane", packed(shares_, &Share::lane)},
                      {"length", packed(shares_, &Share::length)}};
    data["wakeups"] = {{"event", packed(wakeups_, &Wakeup::event)},
                       {"lane", packed(wakeups_, &Wakeup::lane)},
                       {"resumed", packed(wakeups_, &Wakeup::resumed)}};
    data["accesses"] = {{"event", packed(accesses_, &Access::event)},
                        {"label", packed(accesses_, &Access::label)}};
    data["samples"] = {{"time", packed(samples_, &Sample::time)},
                       {"lane", packed(samples_, &Sample::lane)},
                       {"value", packed(samples_, &Sample::value)}};
}

} // namespace timeline
