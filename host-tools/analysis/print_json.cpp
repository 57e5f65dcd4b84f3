#include <fmt/core.h>

#include "host-tools/analysis/diff.h"
#include "host-tools/analysis/print.h"
#include "host-tools/trace/json.h"

namespace analysis {
namespace {

using trace::Json;
using trace::json_array;
using trace::text_or_null;

Json merged(Json object, const Json& more) {
    object.update(more);
    return object;
}

std::string json_line(Json object) {
    return trace::json_text(std::move(object)) + "\n";
}

Json callers_json(const Moment& moment) {
    const auto text = [](const trace::Caller* caller) { return caller ? caller->text : ""; };
    return {{"caller2", text_or_null(text(moment.event.caller2))},
            {"caller1", text_or_null(text(moment.event.caller1))},
            {"source", text_or_null(moment.source)}};
}

Json moment_json(const std::optional<Moment>& moment) {
    if (!moment)
        return nullptr;
    const trace::Event& event = moment->event;
    return merged(callers_json(*moment),
                  {{"thread", text_or_null(event.thread != nullptr ? event.thread->name : "")},
                   {"id", text_or_null(event.site != nullptr ? event.site->type->name : "")},
                   {"cpu", event.cpu},
                   {"index", event.index},
                   {"timestamp", event.timestamp},
                   {"boot", moment->boot}});
}

Json durations_json(const Durations& durations) {
    return {{"count", durations.count},
            {"total_ns", durations.total},
            {"median_ns", durations.median},
            {"p99_ns", durations.p99},
            {"longest_ns", durations.longest}};
}

Json figures_json(const LockFigures& figures) {
    return {{"acquisitions", figures.acquisitions},
            {"contentions", figures.contentions},
            {"wait", durations_json(figures.wait)},
            {"hold", durations_json(figures.hold)},
            {"longest_wait", moment_json(figures.longest_wait)},
            {"longest_wait_holder", moment_json(figures.longest_holder)},
            {"longest_hold", moment_json(figures.longest_hold)}};
}

Json lock_json(const auto& lock) {
    return {{"lock", lock.name}, {"type", name_of(lock.kind)}};
}

Json path_json(const PathRow& path) {
    return merged(callers_json(path.first), figures_json(path));
}

Json frame_json(const Frame& frame) {
    return {{"pc", fmt::format("{:#x}", frame.pc)},
            {"function", frame.function},
            {"source", text_or_null(frame.source())},
            {"inlined", frame.inlined},
            {"uncertain", frame.uncertain}};
}

// It has every key of a trace's event, so that a script can treat the two alike.
Json stack_json(const Stack& stack, uint32_t boot) {
    const Frame* leader = leading_frame(stack.frames);
    return merged(moment_json(Moment{boot, {}, leader != nullptr ? leader->source() : ""}),
                  {{"thread", text_or_null(stack.thread)},
                   {"cpu", nullptr},
                   {"index", nullptr},
                   {"timestamp", nullptr},
                   {"what", text_or_null(stack.title)},
                   {"frames", json_array(stack.frames, frame_json)}});
}

// Only a finding has the key "kind", so that a script can tell one by that.
Json finding_json(const char* key, const Finding& finding) {
    Json events = json_array(finding.lines, [](const Finding::Line& line) {
        return merged(moment_json(line.moment), {{"what", text_or_null(line.what)}});
    });
    for (const Stack& stack : finding.stacks)
        events.push_back(
            stack_json(stack, finding.lines.empty() ? finding.boot : finding.lines[0].moment.boot));
    Json object{{key, name_of(finding.kind)},
                {"deadlock", finding.deadlock},
                {"subjects", finding.subjects},
                {"summary", text_or_null(finding.summary)},
                {"events", events},
                {"advice", text_or_null(finding.advice)}};
    if (!finding.story.lines.empty())
        object["story"] = json_array(finding.story.lines, [&](const Story::Line& line) {
            return line.folded != 0 ? Json{{"folded", line.folded}}
                                    : merged(moment_json(line.moment),
                                             {{"thread", finding.story.threads[line.thread]},
                                              {"what", line.what},
                                              {"marked", line.is_marked}});
        });
    return object;
}

std::string note_lines(const std::vector<std::string>& notes, const Json& object = Json::object()) {
    std::string out;
    for (const std::string& note : notes)
        out += json_line(merged(object, {{"note", note}}));
    return out;
}

Json path_pair_json(const PathPair& pair) {
    const auto side = [](const PathRow* path) { return path ? path_json(*path) : Json{}; };
    return {{"caller2", text_or_null(pair.caller2 == "-" ? "" : pair.caller2)},
            {"caller1", text_or_null(pair.caller1 == "-" ? "" : pair.caller1)},
            {"several_sites", pair.has_several_sites},
            {"a", side(pair.ours.get())},
            {"b", side(pair.theirs.get())}};
}

} // namespace

Json finding_as_json(const Finding& finding) {
    return finding_json("kind", finding);
}

std::string locks_as_json(const Report& report) {
    std::string out;
    for (const LockRow& lock : report.locks)
        out += json_line(merged(merged(lock_json(lock), figures_json(lock)),
                                {{"paths", json_array(lock.paths, path_json)}}));
    return out + note_lines(report.lock_notes);
}

std::string check_as_json(const Report& report) {
    std::string out;
    for (const Finding& finding : report.findings)
        out += json_line(finding_as_json(finding));
    for (const Finding& finding : report.unproven)
        out += json_line(finding_json("unproven", finding));
    return out + note_lines(report.check_notes);
}

std::string diff_as_json(const Report& ours, const Report& theirs) {
    const auto side = [](const LockRow* lock) { return lock ? figures_json(*lock) : Json{}; };
    std::string out;
    for (const LockPair& lock : match_locks(ours, theirs))
        out +=
            json_line(merged(lock_json(lock), {{"a", side(lock.ours)},
                                               {"b", side(lock.theirs)},
                                               {"paths", json_array(lock.paths, path_pair_json)}}));
    return out + note_lines(ours.lock_notes, {{"capture", "a"}}) +
           note_lines(theirs.lock_notes, {{"capture", "b"}});
}

} // namespace analysis
