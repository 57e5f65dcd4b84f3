#include <fmt/core.h>

#include "host-tools/analysis/diff.h"
#include "host-tools/analysis/print.h"
#include "host-tools/trace/escape.h"

namespace analysis {
namespace {

// Everything printed goes through here.
void add_line(std::string& out, std::string_view line) {
    trace::append_terminal(out, line);
    out += '\n';
}

void add_paragraph(std::string& out, std::string_view lead, std::string_view text, size_t columns) {
    std::string margin{lead};
    while (!text.empty()) {
        size_t length = text.size();
        if (margin.size() + length > columns)
            length = std::min(length, text.rfind(' ', columns - margin.size()));
        add_line(out, margin + std::string{text.substr(0, length)});
        text.remove_prefix(std::min(length + 1, text.size()));
        margin.assign(margin.size(), ' ');
    }
}

void add_notes(std::string& out, std::string_view whose, const std::vector<std::string>& notes,
               size_t columns = PROSE_COLUMNS) {
    if (notes.empty())
        return;
    add_line(out, "");
    add_line(out, fmt::format("What {} cannot tell:", whose));
    for (const std::string& note : notes)
        add_paragraph(out, "  - ", note, columns);
}

std::string with_source(std::string callers, const Moment& moment) {
    return moment.source.empty() ? std::move(callers) : callers + " at " + moment.source;
}

// "pmap_remove_pages+455 > zfree+33 at kernel/mm/zone.cpp:52"
std::string path_text(const Moment& moment) {
    const auto text = [](const trace::Caller* caller) { return caller ? caller->text : "-"; };
    if (!moment.function.empty())
        return with_source(moment.function, moment);
    return with_source(text(moment.event.caller2) + " > " + text(moment.event.caller1), moment);
}

std::string thread_text(const Moment& moment) {
    const trace::Thread* thread = moment.event.thread;
    return fmt::format("{} (cpu {})", thread != nullptr ? thread->name : "?", moment.event.cpu);
}

std::string total_text(const Durations& durations) {
    return durations.count == 0 ? "-" : duration_text(durations.total);
}

std::string durations_text(const Durations& durations) {
    std::string text;
    for (const uint64_t value :
         {durations.total, durations.median, durations.p99, durations.longest})
        text += fmt::format(" {:>7}", durations.count == 0 ? "-" : duration_text(value));
    return text;
}

void add_figures(std::string& out, const LockFigures& figures, const std::string& label) {
    add_line(out, fmt::format("{:>8} {:>9} {} {}  {}", figures.acquisitions, figures.contentions,
                              durations_text(figures.wait), durations_text(figures.hold), label));
}

void add_culprit(std::string& out, const LockFigures& figures) {
    if (!figures.longest_wait)
        return;
    const std::optional<Moment>& holder = figures.longest_holder;
    add_line(out,
             fmt::format("{:21}longest wait: {} behind {}", "", thread_text(*figures.longest_wait),
                         holder ? thread_text(*holder) + " in " + path_text(*holder)
                                : "a holder that is not in the trace"));
}

void add_finding(std::string& out, std::string_view lead, const Finding& finding, uint32_t boots) {
    const uint32_t number = finding.lines.empty() ? finding.boot : finding.lines[0].moment.boot;
    const std::string boot = boots > 1 ? fmt::format(" (boot {})", number + 1) : "";
    add_line(out, fmt::format("{}{}: {}{}", lead, name_of(finding.kind), finding.summary, boot));
    for (const auto& [what, moment] : finding.lines) {
        add_line(out, fmt::format("  {} {}", thread_text(moment), what));
        add_line(out, "      " + path_text(moment));
    }
    // Threads with the same stack share one copy of it.
    std::vector<std::pair<std::vector<std::string>, std::vector<std::string>>> stacks;
    for (const Stack& stack : finding.stacks) {
        std::vector<std::string> frames;
        for (const Frame& frame : telling_frames(stack.frames))
            frames.push_back("      " + frame_text(frame));
        const auto same = std::find_if(stacks.begin(), stacks.end(),
                                       [&](const auto& other) { return other.second == frames; });
        (same != stacks.end() ? *same : stacks.emplace_back(std::vector<std::string>{}, frames))
            .first.push_back("  " + heading_of(stack));
    }
    for (const auto& [headings, frames] : stacks) {
        for (const auto* lines : {&headings, &frames}) {
            for (const std::string& line : *lines)
                add_line(out, line);
        }
    }
}

std::string verdict(const Report& report) {
    const size_t count = report.findings.size();
    if (count != 0)
        return fmt::format("{} finding{} in {} events.", count, count == 1 ? "" : "s",
                           report.events);
    if (report.check_notes.empty() && report.unproven.empty())
        return fmt::format("No findings in {} events.", report.events);
    if (report.has_checked_code)
        return fmt::format("The check is incomplete: its {} events do not show everything.",
                           report.events);
    return fmt::format("No findings in {} events, but they do not show everything.", report.events);
}

std::string change_text(const Durations& ours, const Durations& theirs) {
    if (ours.total == 0 || theirs.count == 0)
        return "-";
    const double ratio = static_cast<double>(theirs.total) / static_cast<double>(ours.total);
    return ratio < 10 ? fmt::format("{:.2f}x", ratio) : fmt::format("{:.0f}x", ratio);
}

void add_comparison(std::string& out, const LockFigures* ours, const LockFigures* theirs,
                    const std::string& label) {
    const auto count = [](const LockFigures* side, uint64_t LockFigures::*member) {
        return side != nullptr ? std::to_string(side->*member) : "-";
    };
    std::string line;
    for (const auto member : {&LockFigures::acquisitions, &LockFigures::contentions})
        line += fmt::format("{:>8} {:>8}  ", count(ours, member), count(theirs, member));
    for (const auto member : {&LockFigures::wait, &LockFigures::hold}) {
        const Durations one = ours != nullptr ? ours->*member : Durations{};
        const Durations other = theirs != nullptr ? theirs->*member : Durations{};
        line += fmt::format("{:>7} {:>7} {:>6}  ", total_text(one), total_text(other),
                            change_text(one, other));
    }
    add_line(out, line + label);
}

} // namespace

std::string duration_text(uint64_t nanoseconds) {
    if (nanoseconds < 1000)
        return fmt::format("{}ns", nanoseconds);
    double value = static_cast<double>(nanoseconds) / 1000;
    const char* unit = "us";
    // The limits are where rounding would add a fourth figure.
    for (const char* larger : {"ms", "s"}) {
        if (value >= 999.5) {
            value /= 1000;
            unit = larger;
        }
    }
    const int decimals = value < 9.995 ? 2 : (value < 99.95 ? 1 : 0);
    return fmt::format("{:.{}f}{}", value, decimals, unit);
}

std::string locks_as_text(const Report& report) {
    std::string out;
    if (report.locks.empty()) {
        add_line(out, "There is no acquisition of a lock to show.");
    } else {
        const std::string_view columns = "   total  median     p99 longest";
        add_line(out, fmt::format("{:20}{:-^31}  {:-^31}", "", " wait ", " hold "));
        add_line(out,
                 fmt::format("acquired contended {0} {0}  lock, and caller2 > caller1", columns));
    }
    for (const LockRow& lock : report.locks) {
        add_figures(out, lock, fmt::format("{} {}", name_of(lock.kind), lock.name));
        for (const PathRow& path : lock.paths) {
            add_figures(out, path, "  " + path_text(path.first));
            add_culprit(out, path);
        }
    }
    add_notes(out, "this trace", report.lock_notes);
    return out;
}

std::string check_as_text(const Report& report, size_t columns) {
    return findings_as_text(report, {}, columns) + check_summary(report, columns);
}

std::string findings_as_text(const Report& report, const SourceText& source_text, size_t columns) {
    std::string out;
    bool has_told_story = false;
    for (const Finding& finding : report.findings) {
        add_finding(out, "", finding, report.boots);
        add_paragraph(out, "  ", finding.advice, columns);
        add_line(out, "");
        if (!finding.story.lines.empty() && !std::exchange(has_told_story, true))
            out += story_as_text(finding.story, source_text) + "\n";
    }
    return out;
}

std::string check_summary(const Report& report, size_t columns) {
    std::string out;
    add_line(out, verdict(report));
    for (const std::string& remark : report.remarks)
        add_paragraph(out, "", "Note: " + remark, columns);
    add_notes(out, "this trace", report.check_notes, columns);
    if (!report.unproven.empty()) {
        add_line(out, "");
        add_line(out, "These are not findings, since what is missing might explain them:");
    }
    for (const Finding& finding : report.unproven)
        add_finding(out, "unproven ", finding, report.boots);
    return out;
}

std::string diff_as_text(const Report& ours, const std::string& our_name, const Report& theirs,
                         const std::string& their_name) {
    std::string out;
    add_line(out, "A: " + our_name);
    add_line(out, "B: " + their_name);
    add_line(out, "");
    add_line(out, fmt::format("{:-^17}  {:-^17}  {:-^22}  {:-^22}", " acquired ", " contended ",
                              " total wait ", " total hold "));
    add_line(out, fmt::format("{0}{0}{1}{1}lock, and caller2 > caller1", "       A        B  ",
                              "      A       B    B/A  "));
    for (const LockPair& lock : match_locks(ours, theirs)) {
        add_comparison(out, lock.ours, lock.theirs,
                       fmt::format("{} {}", name_of(lock.kind), lock.name));
        for (const PathPair& path : lock.paths) {
            const Moment& first = (path.ours != nullptr ? path.ours : path.theirs)->first;
            const std::string calls = "  " + path.caller2 + " > " + path.caller1;
            add_comparison(out, path.ours.get(), path.theirs.get(),
                           path.has_several_sites ? calls + "  (several call sites)"
                                                  : with_source(calls, first));
        }
    }
    add_notes(out, "A", ours.lock_notes);
    add_notes(out, "B", theirs.lock_notes);
    return out;
}

} // namespace analysis
