#include "host-tools/explore/twist_search.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace exploration {
namespace {

// These keep the memory of a search within bounds, however long it runs.
constexpr size_t MOST_VARIANTS = 200'000;
constexpr size_t MOST_OPEN = 128;
// A variant that has had so many steps makes room for one that was put off.
constexpr uint64_t STEPS_OF_A_VARIANT = 200'000;
constexpr uint64_t STEPS_OF_A_START = 50;

// A wait in a loop can wake for no reason any number of times, and each is much like the last.
constexpr int MOST_SPURIOUS = 2;

constexpr int64_t NO_BOUND = -1;
constexpr int64_t IN_FULL = INT64_MAX;

// The most preemptions with which every schedule has been run.
int64_t bound_of(const Coverage& coverage) {
    if (coverage.is_complete)
        return IN_FULL;
    return coverage.preemptions ? int64_t{*coverage.preemptions} : NO_BOUND;
}

uint32_t failures_among(const std::vector<Twist>& twists) {
    return static_cast<uint32_t>(twists.size()) -
           static_cast<uint32_t>(std::ranges::count(twists, Chance::lost_write, &Twist::kind));
}

bool comes_before(const Twist& one, const Twist& other) {
    return std::tuple{one.ordinal, one.actor, one.kind, one.outcome} <
           std::tuple{other.ordinal, other.actor, other.kind, other.outcome};
}

} // namespace

bool TwistSearch::FewestFirst::operator()(const Twists& one, const Twists& other) const {
    return one.size() != other.size()
               ? one.size() < other.size()
               : std::ranges::lexicographical_compare(one, other, comes_before);
}

TwistSearch::TwistSearch(bool finds_data_races, Faults faults)
    : finds_data_races_(finds_data_races), faults_(faults) {
    add_variant({});
}

bool TwistSearch::is_done() const {
    return !current_ && fresh_.empty() && std::ranges::all_of(groups_, [](const Group& group) {
        return group.open.empty() && group.put_off.empty();
    });
}

TwistSearch::Variant TwistSearch::begin(std::set<Twists, FewestFirst>& from) {
    Twists twists = std::move(from.extract(from.begin()).value());
    const uint32_t failures = failures_among(twists);
    levels_[failures].without_search--;
    return {std::move(twists), failures, std::make_unique<Search>(finds_data_races_)};
}

// The groups and the fresh variants get equal shares of the steps, while they have a use for them.
Plan TwistSearch::next() {
    Group* neediest = nullptr;
    for (Group& group : groups_) {
        if (!(group.open.empty() && group.put_off.empty()) &&
            (neediest == nullptr || group.steps < neediest->steps))
            neediest = &group;
    }
    // A single failure's first run is worth more than any other.
    is_current_fresh_ = !fresh_.empty() && (neediest == nullptr || fresh_.begin()->size() == 1 ||
                                            fresh_steps_ < neediest->steps);
    if (is_current_fresh_) {
        current_ = begin(fresh_);
    } else if (neediest->open.size() < MOST_OPEN && !neediest->put_off.empty()) {
        current_ = begin(neediest->put_off);
    } else {
        current_ = std::move(neediest->open.front());
        neediest->open.pop_front();
    }
    Plan plan = current_->search->next();
    plan.twists = current_->twists;
    return plan;
}

bool TwistSearch::learn(const Execution& execution) {
    Variant& variant = *current_;
    const uint64_t random_before = variant.search->coverage().random;
    if (!variant.search->learn(execution))
        return false;
    const Coverage coverage = variant.search->coverage();
    all_.schedules++;
    all_.random += coverage.random - random_before;
    all_.doubts |= coverage.doubts;
    all_.seems_endless |= coverage.seems_endless;
    if (variant.twists.empty())
        of_plain_ = coverage;

    const uint64_t steps = execution.steps.size() + STEPS_OF_A_START;
    variant.steps += steps;
    (is_current_fresh_ ? fresh_steps_ : groups_[std::min(variant.failures, 2U)].steps) += steps;
    add_variants_after(variant, execution);
    put_back(*std::exchange(current_, std::nullopt), is_current_fresh_);
    return true;
}

void TwistSearch::add_variants_after(const Variant& variant, const Execution& execution) {
    // What was not noted may have been a lost write, which would add no failure.
    if (execution.has_more_chances)
        levels_[std::max(variant.failures, 1U)].bound = NO_BOUND;
    if (execution.twists().size() != variant.twists.size())
        return; // then it is also a run of a variant with fewer

    // A twist before one of the same actor's would change which chance the later one names.
    ActorSet has_twist_later{};
    for (auto chance = execution.chances.rbegin(); chance != execution.chances.rend(); ++chance) {
        Twist twist = chance->twist;
        if (twist.outcome != 0)
            has_twist_later.add(twist.actor);
        if (has_twist_later.has(twist.actor) || !faults_.includes(twist.kind))
            continue;
        all_.chance_kinds |= 1U << static_cast<uint32_t>(twist.kind);
        for (twist.outcome = 1; twist.outcome < chance->outcomes; twist.outcome++) {
            Twists more = variant.twists;
            more.insert(std::ranges::upper_bound(more, twist, comes_before), twist);
            add_variant(std::move(more));
        }
    }
}

void TwistSearch::add_variant(Twists twists) {
    if (known_.contains(twists))
        return;
    const uint32_t failures = failures_among(twists);
    if ((faults_.most != 0 && failures > faults_.most) || twists.size() > MOST_TWISTS ||
        std::ranges::count(twists, Chance::spurious, &Twist::kind) > MOST_SPURIOUS ||
        (known_.size() >= MOST_VARIANTS && twists.size() > 1)) {
        levels_[failures].bound = NO_BOUND;
        return;
    }
    levels_[failures].without_search++;
    known_.insert(twists);
    fresh_.insert(std::move(twists));
}

void TwistSearch::put_back(Variant variant, bool was_fresh) {
    Group& group = groups_[std::min(variant.failures, 2U)];
    if (variant.search->is_done() || (variant.steps > STEPS_OF_A_VARIANT && !group.put_off.empty()))
        return end(variant);
    if (was_fresh && group.open.size() >= MOST_OPEN) {
        levels_[variant.failures].without_search++;
        group.put_off.insert(std::move(variant.twists));
        return;
    }
    group.open.push_back(std::move(variant));
}

void TwistSearch::end(const Variant& variant) {
    int64_t& bound = levels_[variant.failures].bound;
    bound = std::min(bound, bound_of(variant.search->coverage()));
}

// What holds of so many failures is what holds of the least searched variant with no more.
Coverage TwistSearch::coverage() const {
    if (levels_.size() == 1 && all_.chance_kinds == 0) {
        Coverage coverage = of_plain_;
        coverage.schedules = all_.schedules;
        return coverage;
    }
    std::map<uint32_t, int64_t> bounds;
    for (const auto& [failures, level] : levels_)
        bounds[failures] = level.without_search != 0 ? NO_BOUND : level.bound;
    const auto take_in = [&](const Variant& variant) {
        int64_t& bound = bounds[variant.failures];
        bound = std::min(bound, bound_of(variant.search->coverage()));
    };
    for (const Group& group : groups_)
        std::ranges::for_each(group.open, take_in);
    if (current_)
        take_in(*current_);

    Coverage coverage = all_;
    int64_t least = IN_FULL;
    for (const auto& [failures, bound] : bounds) {
        least = std::min(least, bound);
        if (least == NO_BOUND)
            return coverage;
        coverage.failures = failures;
        if (least == IN_FULL)
            coverage.failures_in_full = failures;
        else
            coverage.preemptions = static_cast<uint32_t>(least);
    }
    // No run within that bound has a chance left, so it holds of any number of failures.
    coverage.failures.reset();
    coverage.is_complete = least == IN_FULL;
    return coverage;
}

} // namespace exploration
