// Runs schedules until one goes wrong, shrinks it, and tells of it only once a
// fresh boot has gone wrong in the same way.

#include "host-tools/darter/search/schedules.h"
#include "host-tools/analysis/print.h"
#include "host-tools/darter/command.h"
#include "host-tools/darter/machine/last_words.h"
#include "host-tools/darter/machine/replay.h"
#include "host-tools/darter/search/guest.h"
#include "host-tools/darter/search/inspector.h"
#include "host-tools/darter/system/words.h"
#include "host-tools/explore/schedule_text.h"
#include "host-tools/explore/shrink.h"
#include "host-tools/trace/escape.h"
#include "host-tools/trace/json.h"

#include <algorithm>
#include <fmt/core.h>
#include <unistd.h>

namespace darter {
namespace {

using namespace exploration;
using namespace std::chrono_literals;
using analysis::Finding;

constexpr auto PROGRESS_PERIOD = 250ms;
// Of a program that never ends, as much homework does not.
constexpr uint32_t STEPS_OF_A_BEGINNING = 1000;
// A program may compute for long between two steps, so a budget of steps is not enough.
constexpr auto LONGEST_SHRINKING = 5s;

class ScheduleSearch {
public:
    ScheduleSearch(const BootRequest& request, const IgnoredKinds& ignored, Telling telling,
                   Faults faults)
        : request_{request}, ignored_{ignored}, telling_{telling}, faults_{faults}, guest_{request},
          search_{std::in_place, !ignored.contains(Finding::Kind::race), faults} {}

    Verdict run(ScheduleLimits limits) {
        const Clock::time_point start = Clock::now();
        std::optional<Verdict> verdict;
        while (!verdict && !search_->is_done() && schedules_ < limits.schedules &&
               steps_ < limits.steps && (schedules_ == 0 || Clock::now() - start < limits.time)) {
            verdict = try_next();
            show_progress();
        }
        wipe_progress();
        if (!verdict)
            return nothing_found(schedules_ == limits.schedules ? "--schedules" : "--time");
        return *verdict;
    }

private:
    const Finding* first_finding() const {
        const std::vector<Finding>& findings = guest_.judge().findings();
        const auto first = std::ranges::find_if(
            findings, [this](const Finding& finding) { return !ignored_.contains(finding.kind); });
        return first != findings.end() ? &*first : nullptr;
    }

    std::optional<Verdict> try_next() {
        Plan plan = search_->next();
        plan.policy.most_steps = too_long_ ? STEPS_OF_A_BEGINNING : MOST_STEPS;
        twists_ = plan.twists;
        const Guest::Result result = guest_.run(plan);
        if (result == Guest::Result::cancelled)
            return nothing_found("");
        schedules_++;
        if (result != Guest::Result::judged)
            return cannot_finish(guest_.steps_so_far(), result);

        const Execution& execution = guest_.judge().execution();
        steps_ += execution.steps.size();
        const Ending ending = execution.outcome.ending;
        if (ending == Ending::misfit)
            return not_repeatable(execution.steps, execution.steps.size());
        if (first_finding() != nullptr)
            return tell_of_failure();
        if ((ending == Ending::too_many_steps && !too_long_) || ending == Ending::too_many_threads)
            return cannot_finish(guest_.steps_so_far(), result);
        threads_left_ = std::max(threads_left_,
                                 ending == Ending::finished ? execution.outcome.threads_left : 0);
        if (!search_->learn(execution))
            return not_repeatable(execution.steps,
                                  first_difference(previous_steps_, execution.steps));
        previous_steps_ = execution.steps;
        if (remarks_.empty())
            remarks_ = guest_.judge().remarks();
        return schedules_ == 1 ? repeat(plan) : std::nullopt;
    }

    bool has_programs() const { return !guest_.kernel().contents().programs.empty(); }

    Coverage coverage_so_far() const {
        return too_long_ ? Coverage{.schedules = schedules_} : search_->coverage();
    }

    static size_t first_difference(std::span<const Step> one, std::span<const Step> other) {
        size_t count = 0;
        while (begin_alike(one.subspan(count), other.subspan(count), 1))
            count++;
        return count;
    }

    // A test with one schedule would otherwise never be seen to differ from itself.
    std::optional<Verdict> repeat(const Plan& plan) {
        if (guest_.run(plan) != Guest::Result::judged)
            return std::nullopt;
        const std::vector<Step>& steps = guest_.judge().execution().steps;
        const size_t alike = first_difference(previous_steps_, steps);
        if (alike == std::max(steps.size(), previous_steps_.size()))
            return std::nullopt;
        return not_repeatable(steps, alike);
    }

    Verdict ended(int exit_status, std::string text) const {
        Verdict verdict{exit_status, coverage_so_far(), std::move(text)};
        verdict.coverage.schedules = schedules_;
        verdict.steps = steps_;
        verdict.coverage.is_complete &= exit_status == EXIT_CLEAN;
        if (exit_status == EXIT_USAGE)
            verdict.coverage.preemptions = verdict.coverage.failures = std::nullopt;
        return verdict;
    }

    std::string commands() const {
        return trace::terminal_text(
            request_.commands.substr(0, request_.commands.size() - THEN_POWER_OFF.size()));
    }

    // `limit` is the flag that ended the search, or empty for Ctrl-C.
    Verdict nothing_found(const std::string& limit) const {
        const Coverage coverage = coverage_so_far();
        std::string text = fmt::format("{}: nothing {}went wrong. Covered: {}.\n", commands(),
                                       ignored_.empty() ? "" : "else ", coverage_text(coverage));
        if (too_long_)
            text += fmt::format("The program never ends, or is too long to search whole: {}.\nSo "
                                "each later schedule was run for only {}.\n",
                                *too_long_, count_text(STEPS_OF_A_BEGINNING, "step"));
        else if (faults_.most != 0 && coverage.chance_kinds == 0)
            text += "No checked code was seen to allocate or to use a disk, so nothing failed.\n";
        if (!coverage.is_complete && !search_->is_done())
            text += limit.empty() ? "The search was interrupted.\n"
                                  : fmt::format("A larger {} would cover more.\n", limit);
        if ((coverage.doubts & Outcome::UNCHECKED_LOOP) != 0)
            text += "Code that is not checked waits in a loop, and it is not known for what. Name "
                    "its file with --checked.\n";
        if ((coverage.doubts & Outcome::FALSE_WAIT) != 0)
            text += "A loop was held back as if it waited for another thread, but code that is not "
                    "checked ended it.\n";
        if ((coverage.doubts & Outcome::UNCHECKED_PROCESS) != 0)
            text += "Only one process is checked at a time, so a second was not.\n";
        for (const std::string& remark : remarks_)
            text += "Note: " + trace::terminal_text(remark) + "\n";
        if (coverage.seems_endless && !coverage.is_complete)
            text += "Some schedules are far longer than others, as when a loop counts its rounds "
                    "while it waits.\nSo there may be no end of them.\n";
        if (threads_left_ != 0)
            text += fmt::format("The commands leave {} behind, which ran until nothing could.\n",
                                count_text(threads_left_, "thread"));
        return ended(EXIT_CLEAN, text);
    }

    std::string source_of(const Step& step) const {
        const trace::KernelImage& kernel = guest_.kernel();
        const std::vector<analysis::Frame> frames =
            analysis::frames_of_calls(kernel, {kernel.whole_address(step.pc)});
        const analysis::Frame* frame = analysis::leading_frame(frames);
        return frame != nullptr ? trace::terminal_text(frame->source()) : "its start";
    }

    Verdict not_repeatable(std::span<const Step> steps, size_t alike) const {
        const size_t last = std::min(alike, steps.size());
        Verdict verdict = ended(
            EXIT_USAGE,
            fmt::format("{} behaves differently on the same choices, so it cannot be searched. "
                        "Two runs part after {}.\nIt must not depend on the time-stamp counter, on "
                        "a device, or on memory that it has not set, and must leave nothing behind "
                        "in a device.\n",
                        commands(), last == 0 ? "its start" : source_of(steps[last - 1])));
        verdict.is_repeatable = false;
        return verdict;
    }

    BootRequest replay_of(std::span<const Step> steps, std::span<const Twist> twists) const {
        BootRequest replay = request_;
        replay.seed = 0;
        replay.schedule = schedule_text(steps, twists);
        replay.patience = 2s;
        return replay;
    }

    // The place that the last steps have come to most often, in the user's code if they can.
    std::string busiest_place(std::span<const Step> steps) const {
        constexpr size_t LAST_STEPS = 1000;
        std::map<uint32_t, size_t> visits;
        for (const Step& step : steps.last(std::min(steps.size(), LAST_STEPS)))
            visits[step.pc]++;
        const auto busiest =
            std::ranges::max_element(visits, {}, [](const auto& entry) { return entry.second; });
        return source_of(Step{.pc = busiest != visits.end() ? busiest->first : 0});
    }

    std::optional<Verdict> cannot_finish(const std::vector<Step>& steps, Guest::Result result) {
        const std::string which =
            schedules_ == 1 ? ""
                            : fmt::format(" in schedule {}{}", schedules_,
                                          twists_.empty() ? "" : ", with " + twists_text(twists_));
        if (result == Guest::Result::judged &&
            guest_.judge().execution().outcome.ending == Ending::too_many_threads)
            return ended(
                EXIT_USAGE,
                fmt::format(
                    "{} starts more than {} threads, which is the most that can be searched.\n",
                    commands(), MOST_THREADS - 1));
        if (const std::optional<size_t> doom = steps_to_livelock(steps))
            return tell_of_crash(
                std::span{steps}.first(*doom), Finding::Kind::stuck,
                fmt::format(
                    "never ends{}: after {} it is still busy at {}, though another {} ends in {}",
                    which, count_text(steps.size(), "step"), busiest_place(steps),
                    twists_.empty() ? "order of the threads" : "schedule", previous_steps_.size()));
        if (has_programs() && result == Guest::Result::silent)
            return ended(
                EXIT_USAGE,
                fmt::format("{} never ends{}, or is too long to search: it computes for "
                            "seconds with no place to switch.\nIf it is only long, give it "
                            "less to do.\n",
                            commands(), which));
        if (has_programs() && !too_long_ && steps.size() > STEPS_OF_A_BEGINNING) {
            too_long_ = fmt::format("after {} it is still busy at {}",
                                    count_text(steps.size(), "step"), busiest_place(steps));
            search_.emplace(!ignored_.contains(Finding::Kind::race), faults_);
            previous_steps_.clear();
            return std::nullopt;
        }
        if (result == Guest::Result::judged || steps.size() > MOST_STEPS / 10)
            return ended(
                EXIT_USAGE,
                fmt::format(
                    "{} never ends{}, or is too long to search: after {} it is still busy at "
                    "{}.\nEvery thread has had its turns. If it is only long, give it less to "
                    "do.\n",
                    commands(), which, count_text(steps.size(), "step"), busiest_place(steps)));
        if (result == Guest::Result::silent)
            return tell_of_crash(
                steps, Finding::Kind::stuck,
                fmt::format("never ends{}: it hangs in a loop that touches nothing shared", which));
        return tell_of_crash(steps, Finding::Kind::panic, "wrecks the kernel" + which);
    }

    // A run that does not end, where others end soon, is a fault and not just a long test. This
    // finds how many of its first steps are enough to bring that about.
    std::optional<size_t> steps_to_livelock(const std::vector<Step>& steps) {
        const size_t usual = previous_steps_.size();
        if (steps.size() < MOST_STEPS || usual == 0 || usual > MOST_STEPS / 20)
            return std::nullopt;
        Execution endless;
        endless.steps = steps;
        for (size_t count = 1; count < 4 * usual + USUAL_SLICE; count += 1 + count / 8) {
            Plan plan = endless.plan_for(count);
            plan.twists = twists_;
            if (guest_.run(plan) == Guest::Result::cancelled)
                break;
            if (guest_.steps_so_far().size() == MOST_STEPS)
                return count;
        }
        return std::nullopt;
    }

    // Only a replay can show where a guest is that does not answer, or how it has died.
    Verdict tell_of_crash(std::span<const Step> steps, Finding::Kind kind,
                          const std::string& what) {
        const BootRequest replay = replay_of(steps, twists_);
        guest_.stop();
        LastWords last_words;
        const BootOutcome outcome = boot(replay, last_words);
        if (outcome.kind == BootOutcome::Kind::clean)
            return ended(EXIT_USAGE,
                         fmt::format("{} is too long to search: it takes seconds with no place to "
                                     "switch, or logs more than the trace can hold.\n",
                                     commands()));
        if (outcome.kind == BootOutcome::Kind::quit)
            return nothing_found("");

        Finding finding;
        finding.kind = kind;
        finding.summary = commands() + " " + what;
        if (last_words.crash())
            finding.stacks = last_words.crash()->stacks();
        Verdict verdict = ended(EXIT_FAILED, "");
        verdict.findings = {trace::json_text(analysis::finding_as_json(finding))};
        verdict.replay = replay_words(replay);
        verdict.story =
            fmt::format("{}.\n\nThe console:\n{}\n", finding.summary, last_words.console());
        verdict.text =
            fmt::format("{}To replay it:\n  {}\n", verdict.story, shell_command(verdict.replay));
        return verdict;
    }

    Failure shrunk(const Failure& failure, const Finding& finding) {
        const auto is_same = [&](const Finding& other) {
            return other.kind == finding.kind && other.subjects == finding.subjects;
        };
        // Of a run that is cut off anyway, what comes long after the fault does not matter.
        const bool is_long = failure.execution.outcome.ending == Ending::too_many_steps;
        const Clock::time_point end = Clock::now() + LONGEST_SHRINKING;
        return shrink(failure, [&](Plan plan) -> Trial {
            if (has_programs() && Clock::now() > end)
                return {};
            if (is_long)
                plan.policy.most_steps = static_cast<uint32_t>(2 * failure.steps) + USUAL_SLICE;
            if (guest_.needs_boot() || guest_.run(plan) != Guest::Result::judged)
                return {};
            const Judge& judge = guest_.judge();
            const auto again = std::ranges::find_if(judge.findings(), is_same);
            if (again == judge.findings().end())
                return {&judge.execution(), std::nullopt};
            return {&judge.execution(), judge.steps_to(*again)};
        });
    }

    Verdict tell_of_failure() {
        wipe_progress();
        const Finding finding = *first_finding();
        if (telling_ == Telling::brief)
            return ended(EXIT_FAILED, fmt::format("{}: {}\n", analysis::name_of(finding.kind),
                                                  trace::terminal_text(finding.summary)));
        const Failure found{guest_.judge().execution(), guest_.judge().steps_to(finding)};
        for (const Failure& failure : {shrunk(found, finding), found}) {
            if (std::optional<Verdict> verdict = confirm(failure, finding.kind))
                return *verdict;
        }
        return not_repeatable(found.execution.steps, found.steps);
    }

    std::optional<Verdict> confirm(const Failure& failure, Finding::Kind kind) const {
        BootRequest replay =
            replay_of(std::span{failure.execution.steps}.first(failure.steps), failure.twists());
        replay.cancel = nullptr; // a failure that is in hand is worth one more second
        LastWords last_words;
        Inspector inspector{last_words, ignored_, kind};
        boot(replay, inspector);
        if (inspector.kinds.empty() || inspector.kinds.front() != kind || inspector.is_misfit)
            return std::nullopt;

        Verdict verdict = ended(EXIT_FAILED, "");
        verdict.findings = inspector.findings_as_json;
        verdict.replay = replay_words(replay);
        const uint32_t preemptions = failure.preemptions();
        const std::string twists = twists_text(failure.twists());
        const std::string said = last_words.console_of_commands();
        verdict.story = fmt::format(
            "{}: schedule {} went wrong. Shrunk, it has {}{}.\n\n{}{}", commands(), schedules_,
            twists.empty() ? "" : twists + " and ",
            preemptions == 0 ? "no preemption" : count_text(preemptions, "preemption"),
            inspector.findings_as_text, said.empty() ? "" : "The console:\n" + said + "\n");
        verdict.text = fmt::format("{}To replay it (add `-- --format html -o story.html` for the "
                                   "timeline, or `--gdb`):\n  {}\n",
                                   verdict.story, shell_command(verdict.replay));
        return verdict;
    }

    void show_progress() {
        if (!is_watched_ || Clock::now() < next_progress_)
            return;
        next_progress_ = Clock::now() + PROGRESS_PERIOD;
        const Coverage coverage = coverage_so_far();
        const std::optional<uint32_t> bound =
            coverage.failures ? std::nullopt : coverage.preemptions;
        fmt::print(stderr, "\r\x1b[K{}{}. Ctrl-C stops.", count_text(schedules_, "schedule"),
                   bound ? ", all with up to " + count_text(*bound, "preemption") : "");
    }

    void wipe_progress() const {
        if (is_watched_)
            fmt::print(stderr, "\r\x1b[K");
    }

    const BootRequest& request_;
    const IgnoredKinds& ignored_;
    const Telling telling_;
    const Faults faults_;
    Guest guest_;
    std::optional<TwistSearch> search_;   // never empty
    std::optional<std::string> too_long_; // then only the beginnings of schedules are run
    std::vector<Twist> twists_;           // of the search's latest plan
    uint64_t schedules_ = 0;
    uint64_t steps_ = 0;
    uint32_t threads_left_ = 0;
    std::vector<Step> previous_steps_;
    std::vector<std::string> remarks_; // of the first schedule that has any
    const bool is_watched_ = telling_ == Telling::watched && isatty(STDERR_FILENO) != 0;
    Clock::time_point next_progress_ = Clock::now() + PROGRESS_PERIOD;
};

} // namespace

Verdict search_schedules(const BootRequest& request, ScheduleLimits limits,
                         const IgnoredKinds& ignored, Telling telling) {
    return ScheduleSearch{request, ignored, telling, limits.faults}.run(limits);
}

} // namespace darter
