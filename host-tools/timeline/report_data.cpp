#include "host-tools/timeline/report_data.h"

#include <algorithm>

#include <fmt/core.h>

namespace timeline {
namespace {

using analysis::Moment;

Row row_at(const Tables& tables, const std::optional<Moment>& moment) {
    return tables.row_of(moment ? &moment->event : nullptr);
}

std::string callers_of(const trace::Event& event) {
    return fmt::format("{} > {}", exports::text_of(event.caller2), exports::text_of(event.caller1));
}

Json durations_json(const analysis::Durations& durations, Row longest) {
    if (durations.count == 0)
        return nullptr;
    return Json{{"count", durations.count},     {"total", durations.total},
                {"median", durations.median},   {"p99", durations.p99},
                {"longest", durations.longest}, {"event", longest}};
}

Json figures_json(const Tables& tables, const analysis::LockFigures& figures) {
    return {{"acquisitions", figures.acquisitions},
            {"contentions", figures.contentions},
            {"wait", durations_json(figures.wait, row_at(tables, figures.longest_wait))},
            {"hold", durations_json(figures.hold, row_at(tables, figures.longest_hold))},
            {"blocker", row_at(tables, figures.longest_holder)}};
}

Json lock_json(const Tables& tables, const analysis::LockRow& lock) {
    Json row = figures_json(tables, lock);
    row["name"] = lock.name;
    row["kind"] = name_of(lock.kind);
    row["paths"] = json_array(lock.paths, [&](const analysis::PathRow& path) {
        Json path_row = figures_json(tables, path);
        path_row["name"] = callers_of(path.first.event);
        path_row["source"] = path.first.source;
        return path_row;
    });
    return row;
}

std::vector<analysis::OrderEdge> order_with_deadlocks(const analysis::Report& report) {
    const auto classes = [](const analysis::OrderEdge& edge) {
        return std::tuple{edge.from.kind, edge.from.name, edge.to.kind, edge.to.name};
    };
    std::vector<analysis::OrderEdge> edges = report.order;
    for (const analysis::Finding& finding : report.findings) {
        for (const analysis::OrderEdge& stuck : finding.stuck) {
            const auto known = std::find_if(edges.begin(), edges.end(), [&](const auto& edge) {
                return classes(edge) == classes(stuck);
            });
            (known != edges.end() ? *known : edges.emplace_back(stuck)).in_finding = true;
        }
    }
    return edges;
}

Json edge_json(const Tables& tables, const analysis::OrderEdge& edge) {
    const auto title = [](const analysis::Lock& lock) {
        return fmt::format("{} ({})", lock.name, name_of(lock.kind));
    };
    return Json{{"from", title(edge.from)},
                {"to", title(edge.to)},
                {"count", edge.count},
                {"event", tables.row_of(&edge.taken.event)},
                {"inFinding", edge.in_finding}};
}

Json stack_json(const analysis::Stack& stack) {
    return {{"heading", heading_of(stack)},
            {"frames", json_array(stack.frames, analysis::frame_text)}};
}

Json story_json(const Tables& tables, const analysis::Story& story,
                const analysis::SourceText& source_text) {
    const auto line_json = [&](const analysis::Story::Line& line) {
        const bool is_step = line.folded == 0;
        const std::string& source = line.moment.source;
        return Json{{"thread", line.thread},
                    {"what", line.what},
                    {"source", source},
                    {"code", source_text && !source.empty() ? source_text(source) : ""},
                    {"event", tables.row_of(is_step ? &line.moment.event : nullptr)},
                    {"marked", line.is_marked},
                    {"folded", line.folded}};
    };
    return {{"threads", story.threads}, {"lines", json_array(story.lines, line_json)}};
}

Json finding_json(const Tables& tables, const analysis::Finding& finding,
                  const analysis::SourceText& source_text) {
    const auto line_json = [&](const analysis::Finding::Line& line) {
        const trace::Event& event = line.moment.event;
        return Json{{"who", event.thread != nullptr ? event.thread->name : "an unknown thread"},
                    {"what", line.what},
                    {"where", callers_of(event)},
                    {"source", line.moment.source},
                    {"event", tables.row_of(&event)}};
    };
    return Json{{"kind", name_of(finding.kind)},
                {"summary", finding.summary},
                {"lines", json_array(finding.lines, line_json)},
                {"stacks", json_array(finding.stacks, stack_json)},
                {"advice", finding.advice},
                {"story", story_json(tables, finding.story, source_text)}};
}

} // namespace

Json crash_json(const analysis::Crash& crash, Tables& tables, trace::SourceFiles& sources) {
    const std::vector<analysis::Stack> stacks = crash.stacks();
    Json json{{"outcome", crash.outcome()},
              {"reason", crash.reason},
              {"stacks", json_array(stacks, stack_json)},
              {"lane", 0},
              {"excerpt", nullptr}};
    if (stacks.empty())
        return json;
    std::optional<uint32_t> cpu;
    for (const analysis::Crash::Thread& thread : crash.threads) {
        if (!cpu && thread.name == stacks[0].thread &&
            thread.state == analysis::Crash::Thread::State::running)
            cpu = thread.cpu;
    }
    json["lane"] = tables.lane_called(stacks[0].thread, cpu);
    if (const analysis::Frame* leader = analysis::leading_frame(stacks[0].frames))
        json["excerpt"] = excerpt_json(sources, *leader);
    return json;
}

void write_report(Json& data, const analysis::Report& report, const Tables& tables,
                  const analysis::SourceText& source_text) {
    const auto finding = [&](const analysis::Finding& one) {
        return finding_json(tables, one, source_text);
    };
    const auto with_tables = [&](auto to_json) {
        return [&, to_json](const auto& item) { return to_json(tables, item); };
    };
    data.update({{"locks", json_array(report.locks, with_tables(lock_json))},
                 {"order", json_array(order_with_deadlocks(report), with_tables(edge_json))},
                 {"findings", json_array(report.findings, finding)},
                 {"unproven", json_array(report.unproven, finding)},
                 {"checkNotes", report.check_notes},
                 {"lockNotes", report.lock_notes}});
}

} // namespace timeline
