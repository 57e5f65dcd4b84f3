#include "host-tools/analysis/checked/checks.h"

#include <algorithm>
#include <utility>

namespace analysis {
namespace {

// More would not be read, and one wild loop can make any number.
constexpr size_t MOST_FINDINGS = 200;

class CheckedCode : public Check {
public:
    using Check::Check;

    void on_boot(const trace::Boot& boot) override {
        has_checker_ = boot.kernel != nullptr && boot.kernel->contents().checker;
        report().has_checked_code = report().has_checked_code || has_checker_;
    }

    void on_step(const Step& step) override {
        if (!has_checker_)
            return;
        const Act act = act_of(*step.event);
        if (act.verb == Act::Verb::limit &&
            std::ranges::count(report().check_notes, text_field(*step.event, "WHAT")) == 0)
            report().check_notes.push_back(text_field(*step.event, "WHAT"));
        if (step.thread() == 0 || tracker().in_blackout())
            return;
        if (checks_.empty() && sees_enough()) {
            for (const auto make :
                 {check_data_races, check_heap, check_faults, check_stuck_threads})
                checks_.push_back(make(tracker(), findings_));
        }
        for (const std::unique_ptr<CodeCheck>& check : checks_)
            check->on_step(step, act);
    }

    // The lost events may have held the release, or the allocation, that made all well. So what
    // comes after is judged by checks that start afresh.
    void on_blackout(const Blackout& blackout) override {
        findings_.all.doubt(blackout.since);
        checks_.clear();
    }

    void on_sight(const Sight& sight) override {
        if (!sight.run_over && !sees_enough())
            checks_.clear();
    }

    void on_boot_end(const trace::BootEnd& /*end*/) override {
        const Crash* crash = report().crash_of(tracker().boot().number);
        for (const std::unique_ptr<CodeCheck>& check : checks_)
            check->finish(crash);
        checks_.clear();
        Report own;
        findings_.all.move_to(own);
        findings_.keys.clear();
        std::ranges::move(std::exchange(findings_.notes, {}), std::back_inserter(report().remarks));
        if (own.findings.size() > MOST_FINDINGS) {
            own.findings.resize(MOST_FINDINGS);
            report().check_notes.emplace_back(
                "Only the first 200 findings in checked code are told.");
        }
        if (crash != nullptr)
            explain_crash(*crash, own.findings);

        // A panic is the last thing that happened, and these may be its cause.
        std::vector<Finding>& all = report().findings;
        const auto last = all.end() - (ends_with_panic(crash) ? 1 : 0);
        all.insert(last, own.findings.begin(), own.findings.end());
        // Threads that hang on each other's locks are stuck, and that finding says more.
        const bool is_stuck =
            std::ranges::count(own.findings, Finding::Kind::stuck, &Finding::kind) != 0;
        std::stable_partition(all.begin(), all.end(),
                              [&](const Finding& one) { return !(is_stuck && one.deadlock); });
        report().unproven.insert(report().unproven.end(), own.unproven.begin(), own.unproven.end());
    }

private:
    bool sees_enough() const {
        return std::ranges::all_of(tracker().sight().topics,
                                   [](Sight::State state) {
                                       return state == Sight::State::on ||
                                              state == Sight::State::compiled_out;
                                   }) &&
               tracker().sight().sees(Topic::checked_code);
    }

    bool ends_with_panic(const Crash* crash) const {
        return crash != nullptr && crash->kind == Crash::Kind::panic &&
               !report().findings.empty() && report().findings.back().lines.empty();
    }

    // The fault that stopped the kernel gets its stack, and is not told a second time as a panic.
    void explain_crash(const Crash& crash, std::vector<Finding>& findings) const {
        if (findings.empty() || !findings.back().stops_kernel)
            return;
        if (crash.kind == Crash::Kind::panic && ends_with_panic(&crash))
            report().findings.pop_back();
        if (crash.kind != Crash::Kind::stuck && !crash.stacks().empty())
            findings.back().stacks = {crash.stacks().front()};
    }

    bool has_checker_ = false;
    CodeFindings findings_;
    std::vector<std::unique_ptr<CodeCheck>> checks_;
};

} // namespace

Moment moment_at(const trace::Boot& boot, const trace::Event& event, uint64_t at) {
    const std::vector<Frame> frames = frames_of_calls(*boot.kernel, {at});
    const Frame* leading = leading_frame(frames);
    if (leading == nullptr)
        return moment_of(boot, event);
    Moment moment{boot.number, event, leading->source()};
    moment.function = leading->function;
    return moment;
}

Moment CodeCheck::moment(const trace::Event& event, uint64_t at) const {
    return moment_at(tracker_.boot(), event, at);
}

void CodeCheck::add(Finding finding) const {
    std::vector<std::string> places;
    for (const Finding::Line& line : finding.lines)
        places.push_back(line.moment.source);
    const uint64_t time = finding.time();
    std::ranges::sort(places);
    const auto& [subjects, lines] =
        *findings_.keys.emplace(listed(finding.subjects), listed(places)).first;
    const Findings::Key key{name_of(finding.kind), subjects, lines};
    findings_.all.add(key, true, time, std::move(finding));
}

std::unique_ptr<Check> check_checked_code(Tracker& tracker, Report& report) {
    return std::make_unique<CheckedCode>(tracker, report);
}

} // namespace analysis
