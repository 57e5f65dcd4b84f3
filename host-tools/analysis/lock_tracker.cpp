#include "host-tools/analysis/lock_tracker.h"

#include <algorithm>

namespace analysis {
namespace {

// The newest entry that the step releases, lets go or retakes.
std::vector<Held>::iterator find_held(std::vector<Held>& held, const Step& step) {
    const auto found = std::find_if(held.rbegin(), held.rend(), [&](const Held& entry) {
        return entry.hold.lock.address == step.address && entry.reference == step.reference;
    });
    return found == held.rend() ? held.end() : std::prev(found.base());
}

std::vector<Waiting>::iterator find_wait(std::vector<Waiting>& waits, const Step& step) {
    return std::find_if(waits.begin(), waits.end(), [&](const Waiting& waiting) {
        return waiting.wait.lock.address == step.address &&
               waiting.wait.began.thread->id == step.thread();
    });
}

Wait wait_from(const Step& step) {
    Wait wait;
    wait.lock = step.lock();
    wait.start = wait.end = step.time();
    wait.began = *step.event;
    return wait;
}

} // namespace

bool exclude(std::span<const Guard> some, std::span<const Guard> others) {
    for (const Guard& one : some) {
        for (const Guard& other : others) {
            if (one.address == other.address && !(one.shared && other.shared))
                return true;
        }
    }
    return false;
}

std::span<const Guard> Hindsight::guards() const {
    if (hidden == nullptr)
        return {};
    return {hidden->revealed.data() + released_before, hidden->revealed.size() - released_before};
}

void LockTracker::begin_boot() {
    usages_.clear();
    usage_at_.clear();
}

void LockTracker::apply(const Step& step, const Sight& sight) {
    // With half of a lock's events off, holds would never seem to end.
    const bool followed =
        step.is_of_lock() && step.thread() != 0 && sight.may_see(topic_of(step.kind));
    Usage* usage = followed && step.action != Action::lock_init ? usage_of(step) : nullptr;
    switch (step.action) {
    case Action::lock_init:
        usage_at_.erase(step.address);
        break;
    case Action::contend:
        if (followed) {
            begin_wait(step);
        } else {
            Wait wait = wait_from(step);
            wait.cut = Cut::unseen;
            observer_.on_wait(wait);
        }
        break;
    case Action::acquire:
        if (usage != nullptr)
            judge_taking(step, *usage);
        if (followed)
            end_wait(step, *step.event);
        if (followed && !is_signal(usage))
            begin_hold(step).hold.acquired = *step.event;
        break;
    case Action::retake:
        if (followed)
            retake(step);
        break;
    case Action::release:
    case Action::letgo:
        if (usage != nullptr)
            judge_release(step, *usage);
        if (followed && !is_signal(usage))
            end_hold(step);
        break;
    case Action::timeout:
        for (auto& [wait, covered] : waits_)
            wait.timed_out |= wait.usage != nullptr && wait.began.thread->id == step.other_thread;
        break;
    case Action::create:
        holders_.try_emplace(step.other_thread, Holder{step.other_cpu, {}, nullptr});
        break;
    case Action::exit:
        judge_exit(step);
        if (step.thread() != 0 && holder_of(step).hidden != nullptr)
            holder_of(step).hidden->complete = true;
        break;
    case Action::join:
        if (const auto found = holders_.find(step.other_thread);
            found != holders_.end() && found->second.held.empty())
            holders_.erase(found);
        break;
    default:
        break;
    }
}

LockTracker::Holder& LockTracker::holder_of(const Step& step) {
    const auto [found, is_new] = holders_.try_emplace(step.thread());
    if (is_new)
        found->second = {step.event->cpu, {}, std::make_shared<HiddenHolds>()};
    return found->second;
}

std::span<const Held> LockTracker::held(const Step& step) const {
    const auto found = holders_.find(step.thread());
    if (found == holders_.end())
        return {};
    return {found->second.held.data(), found->second.held.size()};
}

Hindsight LockTracker::hindsight(const Step& step) {
    const Holder& holder = holder_of(step);
    return {holder.hidden, holder.hidden != nullptr ? holder.hidden->revealed.size() : 0};
}

bool LockTracker::sleeps_for_lock(uint32_t thread) const {
    return std::ranges::any_of(waits_, [&](const Waiting& waiting) {
        const Wait& wait = waiting.wait;
        return wait.began.thread->id == thread && traits_of(wait.lock.kind).waiter_sleeps() &&
               !wait.timed_out && !is_signal(wait.usage);
    });
}

Held& LockTracker::begin_hold(const Step& step) {
    std::vector<Held>& held = holder_of(step).held;
    const bool recursive = std::any_of(held.begin(), held.end(), [&](const Held& entry) {
        return entry.hold.lock.address == step.address;
    });
    Held& entry = held.emplace_back();
    entry.reference = step.reference;
    entry.permanent = step.permanent;
    entry.recursive = recursive;
    entry.hold.lock = step.lock();
    entry.hold.start = step.time();
    entry.hold.began = *step.event;
    entry.hold.shared = step.shared;
    entry.hold.in_handler = step.interrupts == Interrupts::handler;
    entry.hold.usage = usage_of(step);
    for (size_t i = 0; entry.hold.usage != nullptr && i + 1 < held.size(); i++)
        entry.hold.taken_under.push_back(held[i].hold.lock.address);
    return entry;
}

void LockTracker::retake(const Step& step) {
    std::vector<Held>& held = holder_of(step).held;
    const auto found = find_held(held, step);
    if (found == held.end()) {
        end_wait(step, std::nullopt);
        begin_hold(step);
        return;
    }
    end_wait(step, found->hold.acquired);
    found->active = true;
    found->hold.start = step.time();
    found->hold.began = *step.event;
}

void LockTracker::end_hold(const Step& step) {
    Holder& holder = holder_of(step);
    const auto found = find_held(holder.held, step);
    if (found == holder.held.end()) {
        // Nothing says how it was held. Exclusively is the guess that can invent no finding.
        if (holder.hidden != nullptr)
            holder.hidden->revealed.push_back({step.address, step.kind, false, usage_of(step)});
        return;
    }

    Hold& hold = found->hold;
    hold.end = step.time();
    hold.ended = *step.event;
    hold.let_go = step.action == Action::letgo;
    if (found->active && !found->recursive)
        emit(hold);
    if (!hold.let_go) {
        holder.held.erase(found);
        return;
    }
    hold.earlier_ticks += hold.end - hold.start;
    hold.ended.reset();
    hold.let_go = false;
    found->active = false;
}

void LockTracker::emit(const Hold& hold) {
    for (auto& [wait, covered] : waits_) {
        if (wait.lock.address != hold.lock.address || hold.end < wait.start ||
            wait.began.thread->id == hold.began.thread->id)
            continue;
        const uint64_t overlap = hold.end - std::max(hold.start, wait.start);
        const uint32_t thread = hold.began.thread->id;
        const auto known =
            std::ranges::find(wait.holders, thread, &std::pair<uint32_t, uint64_t>::first);
        (known != wait.holders.end() ? *known : wait.holders.emplace_back(thread, 0)).second +=
            overlap;
        if (!wait.holder || overlap > covered) {
            covered = overlap;
            wait.holder = hold.acquired.value_or(hold.began);
            wait.holder_start = hold.start;
        }
    }
    observer_.on_hold(hold);
}

void LockTracker::begin_wait(const Step& step) {
    const auto found = find_wait(waits_, step);
    if (found != waits_.end()) {
        found->wait.contentions++;
        return;
    }
    waits_.push_back({wait_from(step)});
    waits_.back().wait.usage = usage_of(step);
}

void LockTracker::end_wait(const Step& step, const std::optional<trace::Event>& acquired) {
    const auto found = find_wait(waits_, step);
    if (found == waits_.end())
        return;
    found->wait.end = step.time();
    found->wait.ended = *step.event;
    found->wait.acquired = acquired;
    observer_.on_wait(found->wait);
    waits_.erase(found);
}

// Holds go first, so that a wait that is cut with them still learns of its holder.
template <typename Matches>
void LockTracker::cut_matching(uint64_t time, Cut cut, Matches matches) {
    const auto cut_short = [&](Interval& interval) {
        interval.end = std::max(interval.start, time);
        interval.cut = cut;
    };
    for (auto& [id, holder] : holders_) {
        for (Held& entry : holder.held) {
            if (entry.active && !entry.recursive && matches(entry.hold)) {
                cut_short(entry.hold);
                emit(entry.hold);
            }
        }
        std::erase_if(holder.held, [&](const Held& entry) { return matches(entry.hold); });
    }
    for (Waiting& waiting : waits_) {
        if (matches(waiting.wait)) {
            cut_short(waiting.wait);
            observer_.on_wait(waiting.wait);
        }
    }
    std::erase_if(waits_, [&](const Waiting& waiting) { return matches(waiting.wait); });
}

void LockTracker::forget(uint32_t cpu, uint64_t time) {
    cut_matching(time, Cut::unseen,
                 [&](const auto& interval) { return interval.began.cpu == cpu; });
    std::erase_if(holders_, [&](const auto& entry) { return entry.second.cpu == cpu; });
    doubt_usages();
}

void LockTracker::forget(LockKind kind, uint64_t time, bool now_on) {
    cut_matching(time, Cut::unseen,
                 [&](const auto& interval) { return interval.lock.kind == kind; });
    if (traits_of(kind).declared())
        doubt_usages();
    // Once releases go unseen, the list so far can never be completed.
    for (auto& [id, holder] : holders_) {
        if (!now_on || holder.hidden == nullptr)
            holder.hidden = std::make_shared<HiddenHolds>();
    }
}

void LockTracker::stop(uint64_t time) {
    // A thread that is stuck has had no chance to show what it holds.
    for (const Waiting& waiting : waits_) {
        if (const auto stuck = holders_.find(waiting.wait.began.thread->id);
            stuck != holders_.end())
            stuck->second.hidden = nullptr;
    }
    cut_matching(time, Cut::trace_end, [](const auto& /*interval*/) { return true; });
}

void LockTracker::finish(bool whole) {
    for (auto& [id, holder] : holders_) {
        if (whole && holder.hidden != nullptr)
            holder.hidden->complete = true;
    }
    holders_.clear();
}

} // namespace analysis
