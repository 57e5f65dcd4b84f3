// The `lock-order` check for cycles. It notes each time that one lock is taken under another, and
// looks for cycles when the boot ends. A try never waits and a token's waiter lets its tokens go,
// so neither can close a cycle.
//
// A declared lock is usually built on an inner lock, which is held as the declared one is taken,
// and taken again to release it. That looks like both orders, but a waiter lets the inner lock go.
// Such a lock is called scaffolding here: it is no order, and keeps no other thread from waiting
// too.
#include <algorithm>
#include <deque>
#include <set>

#include <fmt/core.h>

#include "host-tools/analysis/cycles.h"
#include "host-tools/analysis/findings.h"
#include "host-tools/analysis/instances.h"
#include "host-tools/trace/places.h"

namespace analysis {
namespace {

// For one pair of locks. Examples differ in their outer locks, and any one may be the dangerous
// one.
constexpr size_t MOST_EXAMPLES = 64;

struct Example {
    size_t number; // in order of time
    Arc arc;
    trace::Event held;
    trace::Event taken;
    Hindsight hindsight;
    bool proven;
    const Usage* from_usage;
    const Usage* to_usage;
};

struct Pair {
    const Example* first = nullptr;
    uint64_t count = 0;
    bool in_finding = false;
    std::vector<const Example*> examples;
    bool overflowed = false;
};

using ClassPair = std::tuple<LockKind, std::string_view, LockKind, std::string_view>;

constexpr auto IN_ORDER = [](const Guard& one, const Guard& other) {
    return one.address != other.address
               ? one.address < other.address
               : std::pair{one.kind, one.shared} < std::pair{other.kind, other.shared};
};

// Both are as tidy() leaves them.
bool is_among(const std::vector<Guard>& some, const std::vector<Guard>& all) {
    return some.size() <= all.size() &&
           std::includes(all.begin(), all.end(), some.begin(), some.end(), IN_ORDER);
}

void tidy(std::vector<Guard>& guards) {
    std::sort(guards.begin(), guards.end(), IN_ORDER);
    guards.erase(std::unique(guards.begin(), guards.end()), guards.end());
}

class LockOrder : public Check {
public:
    using Check::Check;

    void on_step(const Step& step) override {
        if (step.action == Action::lock_init)
            locks_.initialise(step.address);
        if (step.action != Action::acquire && step.action != Action::release)
            return;
        const std::span<const Held> held = tracker().locks().held(step);
        look_for_scaffolding(step, held);
        if (step.action != Action::acquire || !traits_of(step.kind).can_deadlock() || step.tried)
            return;
        // A lock that lets its holder in again does not make it wait.
        const auto is_this = [&](const Held& entry) {
            return entry.hold.lock.address == step.address;
        };
        if (traits_of(step.kind).declared() &&
            (std::ranges::any_of(held, is_this) || is_signal(tracker().locks().usage(step))))
            return;
        arc_.guards.clear();
        for (const Held& outer : held) {
            if (outer.guards(step) && traits_of(outer.hold.lock.kind).can_deadlock() &&
                !outer.recursive && !is_this(outer))
                note(outer, step);
        }
    }

    // An order seen on one CPU is a fact whatever another lost, unless that was a lock's `_init`.
    void on_blackout(const Blackout& blackout) override {
        locks_.doubt();
        roles_in_doubt_ = true;
        for (auto example = examples_.rbegin();
             example != examples_.rend() && example->taken.timestamp > blackout.since; ++example)
            example->proven = example->proven && blackout.cpu && is_permanent(example->arc);
    }

    void on_sight(const Sight& sight) override {
        locks_.doubt();
        if (!sight.run_over && !examples_.empty() && !tracker().sees_locks())
            roles_in_doubt_ = true;
    }

    void on_boot_end(const trace::BootEnd& /*end*/) override {
        std::set<Signature> reported;
        const bool all_proven = search(true, reported);
        const bool all_possible = search(false, reported);
        if (!all_proven || !all_possible)
            report().check_notes.emplace_back(
                "The lock order is too tangled to search in full: there may be more cycles.");
        report_edges();
        locks_ = {};
        examples_.clear();
        pairs_.clear();
        scaffolding_.clear();
        roles_in_doubt_ = false;
    }

private:
    // Cycles of the same classes, closed by the same functions, are one finding.
    using Signature = std::set<std::tuple<std::string_view, std::string_view, std::string_view>>;

    bool is_permanent(const Arc& arc) const {
        return locks_[arc.from].permanent && locks_[arc.to].permanent;
    }

    // A lock that was held as a declared one was taken is its scaffolding if the thread, still
    // holding the declared one, takes it again, or releases it in the very function that took that.
    void look_for_scaffolding(const Step& step, std::span<const Held> held) {
        for (const Held& entry : held) {
            if (traits_of(step.kind).of_program() || !entry.hold.was_taken_under(step.address))
                continue;
            const trace::Caller* taker = entry.hold.began.caller1;
            const trace::Caller* caller = step.event->caller1;
            const bool found =
                step.action == Action::acquire
                    ? std::ranges::count(held, step.address,
                                         [](const Held& one) { return one.hold.lock.address; }) == 0
                    : !traits_of(step.kind).declared() && taker != nullptr && caller != nullptr &&
                          taker->function == caller->function;
            if (found)
                scaffolding_.emplace(locks_.number_of(entry.hold.lock, entry.permanent),
                                     step.address);
        }
    }

    // Only now is it known whether the two were locks, and whether one was part of the other.
    bool is_an_order(const Example& example) const {
        return is_lock(example.from_usage) && is_lock(example.to_usage) &&
               !scaffolding_.contains({example.arc.to, locks_[example.arc.from].lock.address});
    }

    // A missing event may have shown that a semaphore was a signal, or made a lock seem a gate.
    bool rests_on_roles(const Example& example) const {
        return traits_of(locks_[example.arc.from].lock.kind).has_permits() ||
               traits_of(locks_[example.arc.to].lock.kind).has_permits() ||
               std::ranges::any_of(example.arc.guards,
                                   [](const Guard& guard) { return !is_lock(guard.usage); });
    }

    bool is_proven(const Example& example) const {
        return example.proven && example.hindsight.complete() &&
               !(roles_in_doubt_ && rests_on_roles(example));
    }

    void report_edges() {
        std::map<ClassPair, Pair> classes;
        for (const auto& [ends, pair] : pairs_) {
            if (!is_an_order(*pair.first))
                continue;
            const Lock& from = locks_[ends.first].lock;
            const Lock& to = locks_[ends.second].lock;
            Pair& sum = classes[{from.kind, from.name, to.kind, to.name}];
            if (sum.first == nullptr || pair.first->number < sum.first->number)
                sum.first = pair.first;
            sum.count += pair.count;
            sum.in_finding |= pair.in_finding;
        }
        for (const auto& [names, sum] : classes) {
            const Example& first = *sum.first;
            report().order.push_back({locks_[first.arc.from].lock, locks_[first.arc.to].lock,
                                      moment(first.held), moment(first.taken), sum.count,
                                      sum.in_finding});
        }
    }

    void gather_guards(const Step& step) {
        for (const Held& entry : tracker().locks().held(step)) {
            if (entry.guards(step))
                add_guard(arc_, entry.guard());
        }
        tidy(arc_.guards);
    }

    void note(const Held& outer, const Step& step) {
        arc_.from = locks_.number_of(outer.hold.lock, outer.permanent);
        arc_.to = locks_.number_of(step.lock(), step.permanent);
        arc_.held_shared = outer.hold.shared;
        arc_.wanted_shared = step.shared;
        if (arc_.guards.empty()) // all the arcs of one step have the same
            gather_guards(step);
        const Hindsight hindsight = tracker().locks().hindsight(step);
        const bool proven =
            tracker().sees_locks() && (is_permanent(arc_) || !tracker().in_blackout());

        Pair& pair = pairs_[{arc_.from, arc_.to}];
        pair.count++;
        const auto says_as_much = [&](const Example* known) {
            return (known->proven || !proven) && is_among(known->arc.guards, arc_.guards) &&
                   (!known->arc.wanted_shared || step.shared) &&
                   (known->hindsight.hidden == nullptr || known->hindsight == hindsight);
        };
        if (std::any_of(pair.examples.rbegin(), pair.examples.rend(), says_as_much))
            return;
        if (pair.examples.size() == MOST_EXAMPLES) {
            pair.overflowed = true;
            pair.examples.pop_back();
        }
        examples_.push_back({examples_.size(), arc_, outer.hold.began, *step.event, hindsight,
                             proven, outer.hold.usage, tracker().locks().usage(step)});
        if (pair.first == nullptr)
            pair.first = &examples_.back();
        pair.examples.push_back(&examples_.back());
    }

    // A thread that sleeps for a lock has let its tokens go, so they keep nobody out.
    void add_guard(Arc& arc, const Guard& guard) const {
        if (!traits_of(guard.kind).let_go_on_blocking() ||
            !traits_of(locks_[arc.to].lock.kind).waiter_sleeps())
            arc.guards.push_back(guard);
    }

    // Returns whether the search was exhaustive.
    bool search(bool only_proven, std::set<Signature>& reported) {
        std::vector<const Example*> examples;
        std::vector<Arc> arcs;
        bool overflowed = false;
        for (const auto& [ends, pair] : pairs_) {
            for (const Example* example : pair.examples) {
                if (!is_an_order(*example) || (only_proven && !is_proven(*example)))
                    continue;
                examples.push_back(example);
                arcs.push_back(example->arc);
                for (const Guard& guard : example->hindsight.guards())
                    add_guard(arcs.back(), guard);
                std::erase_if(arcs.back().guards, [&](const Guard& guard) {
                    return is_signal(guard.usage) ||
                           scaffolding_.contains({example->arc.to, guard.address});
                });
            }
            overflowed = overflowed || pair.overflowed;
        }

        const Cycles cycles = find_cycles(locks_.size(), arcs);
        for (const std::vector<size_t>& places : cycles.found) {
            std::vector<const Example*> cycle;
            cycle.reserve(places.size());
            for (const size_t place : places)
                cycle.push_back(examples[place]);
            found(cycle, only_proven, reported);
        }
        return !cycles.gave_up && (only_proven || !overflowed || !has_any_cycle(std::move(arcs)));
    }

    // Examples that were not kept matter only if there is a cycle, outer locks aside.
    bool has_any_cycle(std::vector<Arc> arcs) const {
        for (Arc& arc : arcs)
            arc = {arc.from, arc.to, {}};
        return !find_cycles(locks_.size(), arcs).found.empty();
    }

    void found(std::vector<const Example*>& cycle, bool proven, std::set<Signature>& reported) {
        Signature signature;
        for (const Example* example : cycle) {
            const Arc& arc = example->arc;
            signature.emplace(locks_[arc.from].lock.name, locks_[arc.to].lock.name,
                              function_of(example->taken));
            pairs_[{arc.from, arc.to}].in_finding |= proven;
        }
        if (!reported.insert(signature).second)
            return;
        const auto earlier = [](const Example* one, const Example* other) {
            return one->taken.timestamp < other->taken.timestamp;
        };
        std::rotate(cycle.begin(), std::min_element(cycle.begin(), cycle.end(), earlier),
                    cycle.end());
        (proven ? report().findings : report().unproven).push_back(explain(cycle));
    }

    Finding explain(const std::vector<const Example*>& cycle) const {
        Finding finding;
        for (const Example* example : cycle)
            finding.subjects.emplace_back(locks_[example->arc.from].lock.name);
        const auto name = [&](size_t number) {
            const Lock& lock = locks_[number].lock;
            if (std::count(finding.subjects.begin(), finding.subjects.end(), lock.name) == 1)
                return describe(lock);
            const trace::KernelImage* kernel = tracker().boot().kernel;
            const std::string element = kernel ? trace::element_at(*kernel, lock.address) : "";
            return element.ends_with(']')
                       ? fmt::format("{} of {}", describe(lock), element)
                       : fmt::format("{} at {:#x}", describe(lock), lock.address);
        };

        const auto mode = [](bool shared) { return shared ? " (shared)" : ""; };

        std::vector<std::string> names;
        for (const Example* example : cycle) {
            names.push_back(name(example->arc.from));
            finding.lines.push_back(
                {"holds " + names.back() + mode(example->arc.held_shared), moment(example->held)});
            finding.lines.push_back(
                {"then takes " + name(example->arc.to) + mode(example->arc.wanted_shared),
                 moment(example->taken)});
        }
        finding.summary = listed(names) + " are taken in " +
                          (cycle.size() == 2 ? "both orders" : "orders that form a cycle");
        finding.advice = "If these run at once, each can hold one lock and wait for ever for the "
                         "next. Take them in one order everywhere.";
        return finding;
    }

    Instances locks_;
    std::deque<Example> examples_; // in order of time
    std::map<std::pair<size_t, size_t>, Pair> pairs_;
    // The number of a declared lock, and the address of a lock that it is built on.
    std::set<std::pair<size_t, uint64_t>> scaffolding_;
    bool roles_in_doubt_ = false;
    Arc arc_{}; // the one being noted
};

} // namespace

std::unique_ptr<Check> check_lock_order(Tracker& tracker, Report& report) {
    return std::make_unique<LockOrder>(tracker, report);
}

} // namespace analysis
