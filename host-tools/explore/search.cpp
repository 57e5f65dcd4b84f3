#include "host-tools/explore/search.h"

#include <algorithm>
#include <utility>

namespace exploration {
namespace {

// The complete search gets this start, or the longer one if its guess at its own size is small.
constexpr uint64_t SHORT_START_STEPS = 10'000;
constexpr uint64_t LONG_START_STEPS = 400'000;
constexpr double SMALL_GUESS = 200'000;
constexpr uint64_t STEPS_OF_STARTING = 50; // what any run costs besides its steps

// With more threads than this, only the random search gets far, and the others' steps count for
// more.
constexpr uint32_t CROWD = 8;
constexpr uint64_t CROWD_FACTOR = 4;

// A loop that counts its rounds while it waits can always make one more before it is let out. A
// search that goes depth first would follow that for ever.
bool has_run_away(const Plan& plan, size_t shortest_run) {
    size_t steps = 0;
    for (const Turn& turn : plan.turns)
        steps += turn.steps;
    return steps > 2'000 + 4 * shortest_run;
}

// With these, some orders are never offered as a choice, so no search has run them all.
constexpr uint32_t HIDDEN_CHOICES =
    Outcome::UNCHECKED_LOOP | Outcome::FALSE_WAIT | Outcome::UNCHECKED_PROCESS;

} // namespace

// A priority lets one step enable or disable another that it shares nothing with.
bool Search::trusts_reduction() const {
    return (coverage_.doubts & Outcome::PRIORITIES) == 0;
}

bool Search::is_done() const {
    return (complete_.is_done() && trusts_reduction() &&
            (coverage_.doubts & HIDDEN_CHOICES) == 0) ||
           bounded_.is_done();
}

Strategy& Search::choose() {
    const bool has_complete =
        !complete_.is_done() && trusts_reduction() && !given_up_.contains(&complete_);
    const uint64_t bounded_steps = given_up_.contains(&bounded_) ? UINT64_MAX : bounded_steps_;
    if (!takes_turns_) {
        if (has_complete &&
            (complete_steps_ < SHORT_START_STEPS ||
             (complete_steps_ < LONG_START_STEPS && complete_.size_guess() < SMALL_GUESS)))
            return complete_;
        takes_turns_ = true;
        complete_steps_ = 0;
    }
    if (has_complete && complete_steps_ < std::min(bounded_steps, random_steps_))
        return complete_;
    return bounded_steps <= random_steps_ ? static_cast<Strategy&>(bounded_) : random_;
}

Plan Search::next() {
    current_ = &choose();
    Plan plan = current_->next();
    if (has_run_away(plan, shortest_run_)) {
        given_up_.insert(current_);
        coverage_.seems_endless = true;
        return next();
    }
    // A turn is cut short only if it is long beside a whole run, and so probably a loop that waits.
    plan.policy.slice = static_cast<uint32_t>(std::max<size_t>(USUAL_SLICE, 2 * shortest_run_));
    return plan;
}

bool Search::learn(const Execution& execution) {
    const std::optional<uint32_t> covered = bounded_.covered();
    if (!current_->learn(execution))
        return false;
    const size_t steps = execution.steps.size();
    shortest_run_ = coverage_.schedules++ == 0 ? steps : std::min(shortest_run_, steps);
    coverage_.doubts |= execution.outcome.flags;
    coverage_.random += current_ == &random_ ? 1 : 0;
    is_crowd_ = is_crowd_ || std::ranges::any_of(execution.steps, [](const Step& step) {
                    return step.actor > CROWD && step.actor < MOST_THREADS;
                });
    const uint64_t cost = steps + STEPS_OF_STARTING;
    if (current_ == &random_)
        random_steps_ += cost;
    else
        (current_ == &complete_ ? complete_steps_ : bounded_steps_) +=
            is_crowd_ && takes_turns_ ? CROWD_FACTOR * cost : cost;
    of_this_bound_ += current_ == &bounded_ ? 1 : 0;
    if (bounded_.covered() != covered)
        of_covered_bound_ = std::exchange(of_this_bound_, 0);
    return true;
}

Coverage Search::coverage() const {
    Coverage coverage = coverage_;
    const bool saw_every_choice = (coverage.doubts & HIDDEN_CHOICES) == 0;
    coverage.is_complete = is_done() && saw_every_choice;
    if (!coverage.is_complete && saw_every_choice)
        coverage.preemptions = bounded_.covered();
    coverage.others = coverage.schedules - of_covered_bound_;
    return coverage;
}

} // namespace exploration
