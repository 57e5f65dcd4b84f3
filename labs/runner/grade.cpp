#include "labs/runner/grade.h"

#include "host-tools/darter/system/parallel.h"
#include "labs/runner/search.h"
#include "labs/runner/trial.h"

#include <algorithm>
#include <optional>

namespace darter::labs {
namespace {

// FNV-1a, which unlike std::hash is the same on every host.
uint64_t seed_for(const std::string& secret, size_t number) {
    if (secret.empty())
        return number + 1;
    uint32_t hash = 0x811c9dc5;
    for (const unsigned char byte : fmt::format("{} {}", number, secret))
        hash = (hash ^ byte) * 0x01000193;
    return std::max(hash, 1U); // 0 would not perturb
}

bool has_failed(const Verdict& verdict) {
    return !verdict.failure.empty();
}

std::vector<Verdict> same_for_all(const Scenario& scenario, const Fault& fault) {
    std::vector<Verdict> verdicts;
    for (const Check& check : scenario.checks)
        verdicts.push_back({&check, fault.story, fault.replay});
    return verdicts;
}

class Grader {
public:
    // A hasty one only has to learn whether any check fails.
    Grader(const AnswerName& name, Answer answer, const GradeOptions& options, bool is_hasty)
        : name_{name}, answer_{std::move(answer)}, options_{options}, is_hasty_{is_hasty} {}

    std::vector<Verdict> judge(const Scenario& scenario) {
        if (scenario.reruns_checked)
            return same_for_all(scenario, rerun_checked());
        if (!scenario.search)
            return judge_seeds(scenario);
        Scenario allowed = scenario;
        if (options_.most_seeds != 0)
            allowed.search->schedules =
                std::min(scenario.search->schedules, options_.most_seeds * SCHEDULES_PER_SEED);
        return same_for_all(scenario,
                            search_for_fault(build_for(scenario, true), allowed, is_hasty_));
    }

private:
    const LabBuild& build_for(const Scenario& scenario, bool is_checked) {
        return builds_
            .try_emplace({scenario.arch, is_checked}, name_, answer_, scenario.arch, is_checked)
            .first->second;
    }

    const LabBuild& starter_for(const Scenario& scenario) {
        const AnswerName name{name_.lab->name + ":starter"};
        return starters_.try_emplace(scenario.arch, name, name.read(), scenario.arch, false)
            .first->second;
    }

    Fault rerun_checked() {
        for (const Scenario& scenario : name_.lab->scenarios) {
            if (scenario.reruns_checked)
                continue;
            Fault fault = check_without_search(build_for(scenario, true), scenario);
            if (!fault.story.empty())
                return fault;
        }
        return {};
    }

    // Each check gets the failure of the first seed that it fails on.
    std::vector<Verdict> judge_seeds(const Scenario& scenario) {
        const LabBuild& build = build_for(scenario, scenario.is_checked);
        const LabBuild* starter = scenario.against_starter ? &starter_for(scenario) : nullptr;
        const size_t seeds = options_.most_seeds != 0
                                 ? std::min<size_t>(options_.most_seeds, scenario.seeds)
                                 : scenario.seeds;
        std::vector<std::vector<Verdict>> by_seed(seeds);
        const auto try_seed = [&](size_t number) { // and say whether another could change anything
            by_seed[number] =
                judge_seed(scenario, build, starter, seed_for(options_.secret, number));
            return is_hasty_ ? std::ranges::none_of(by_seed[number], has_failed)
                             : !std::ranges::all_of(by_seed[number], has_failed);
        };
        if (is_hasty_) {
            for (size_t number = 0; number < seeds && try_seed(number);)
                number++;
        } else {
            run_in_parallel(name_.text(), seeds, host_cores(), try_seed);
        }

        std::vector<Verdict> verdicts = by_seed.at(0);
        for (const std::vector<Verdict>& later : by_seed) {
            for (size_t i = 0; i < later.size(); i++) {
                if (!has_failed(verdicts[i]))
                    verdicts[i] = later[i];
            }
        }
        return verdicts;
    }

    static std::vector<Verdict> judge_seed(const Scenario& scenario, const LabBuild& build,
                                           const LabBuild* starter, uint64_t seed) {
        Trial trial{build, scenario, seed};
        std::optional<Trial> baseline;
        if (starter != nullptr && trial.mishap.empty()) {
            trial.run.starter = &baseline.emplace(*starter, scenario, seed).run;
            if (!baseline->mishap.empty())
                throw std::runtime_error{"with the starter, " + baseline->mishap};
        }
        std::vector<Verdict> verdicts;
        for (const Check& check : scenario.checks) {
            const std::string failure =
                trial.mishap.empty() ? failure_of(check, trial.run) : trial.mishap;
            verdicts.push_back({&check, failure, failure.empty() ? "" : trial.replay});
        }
        return verdicts;
    }

    static std::string failure_of(const Check& check, const Run& run) {
        if (check.judge == nullptr)
            throw std::runtime_error{fmt::format(
                "the check \"{}\" has no function, and its scenario no search", check.name)};
        try {
            check.judge(run);
        } catch (const CheckFailure& failure) {
            return failure.message;
        } catch (const std::out_of_range&) {
            return "an event that this check needs is missing, or one of its fields is absurd";
        }
        return "";
    }

    const AnswerName& name_;
    const Answer answer_;
    const GradeOptions options_;
    const bool is_hasty_;
    std::map<std::pair<std::string, bool>, LabBuild> builds_; // by architecture, and if checked
    std::map<std::string, LabBuild> starters_;
};

std::vector<Verdict> judge_lab(const Lab& lab, Grader& grader) {
    std::vector<Verdict> verdicts;
    std::string blocked;
    for (const Scenario& scenario : lab.scenarios) {
        for (Verdict& verdict :
             blocked.empty() ? grader.judge(scenario) : same_for_all(scenario, {blocked})) {
            verdict.was_judged = blocked.empty();
            if (verdict.failure.empty())
                verdict.failure = blocked;
            else if (verdict.check->essential && blocked.empty())
                blocked = fmt::format("this counts only once \"{}\" passes", verdict.check->name);
            verdicts.push_back(verdict);
        }
    }
    return verdicts;
}

} // namespace

int Grade::points() const {
    int sum = 0;
    for (const Verdict& verdict : verdicts)
        sum += verdict.points();
    return std::max(sum, 0);
}

int Grade::most_points() const {
    int sum = 0;
    for (const Scenario& scenario : lab->scenarios) {
        for (const Check& check : scenario.checks)
            sum += check.points;
    }
    return sum;
}

Grade grade(const AnswerName& name, const std::function<Answer()>& read,
            const GradeOptions& options) {
    try {
        Grader grader{name, read(), options, false};
        return {.lab = name.lab, .verdicts = judge_lab(*name.lab, grader)};
    } catch (const BadAnswer& error) {
        return {.lab = name.lab, .refusal = error.what()};
    }
}

std::optional<Rejection> first_rejection(const AnswerName& name, const Answer& answer,
                                         const std::vector<size_t>& order) {
    Grader grader{name, answer, {}, true};
    for (const size_t scenario : order) {
        const std::vector<Verdict> verdicts = grader.judge(name.lab->scenarios.at(scenario));
        if (const auto first = std::ranges::find_if(verdicts, has_failed); first != verdicts.end())
            return Rejection{scenario, *first};
    }
    return std::nullopt;
}

} // namespace darter::labs
