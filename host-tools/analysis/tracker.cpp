#include "host-tools/analysis/tracker.h"

#include <algorithm>

namespace analysis {

void Tracker::begin_boot(const trace::Boot& boot) {
    boot_ = boot;
    cpus_.assign(boot.cpus, {});
    dark_cpus_ = 0;
    now_ = 0;
    sight_ = {};
    asked_for_ = {};
    locks_.begin_boot();
    applied_ = {};
    changes_.clear();
    for (Observer* observer : observers_)
        observer->on_boot(boot);
}

Tracker::Cpu& Tracker::cpu_at(uint32_t number) {
    if (number >= cpus_.size())
        cpus_.resize(number + 1);
    return cpus_[number];
}

void Tracker::step(const Step& step) {
    apply_changes(step.time());
    now_ = std::max(now_, step.time());

    Cpu& cpu = cpu_at(step.event->cpu);
    if ((step.thread() == 0 && step.action != Action::none) ||
        step.action == Action::unknown_lock) {
        // What some unknown thread did, or what was done to some unknown lock, is as good as lost.
        darken(step.event->cpu);
    } else if (cpu.dark) {
        // A thread may have been started here, and may have run, since the gap was announced.
        forget(step.event->cpu);
        cpu.dark = false;
        dark_cpus_--;
    }
    cpu.last_time = step.time();

    for (Observer* observer : observers_)
        observer->on_step(step);
    locks_.apply(step, sight_);
    if (sight_.may_see(Topic::scheduling))
        threads_.apply(step, step.action == Action::sleep && is_for_lock(step));
}

// Anyone may give "mutex" as the reason for a sleep, so what counts is that the thread has
// contended for a lock. The reason is the last resort, for when the trace could not have shown
// that.
bool Tracker::is_for_lock(const Step& sleep) {
    if (locks_.sleeps_for_lock(sleep.thread()))
        return true;
    const trace::Caller* through = sleep.event->caller2; // tsleep, ssleep or mtxsleep, if by those
    if (sleep.thread() == 0 || (through != nullptr && through->function.ends_with("sleep")))
        return false;
    return std::ranges::any_of(ktr::LOCK_KINDS, [&](LockKind kind) {
        const char* reason = traits_of(kind).sleep_reason;
        return reason != nullptr && sleep.name == reason &&
               (!sight_.sees(topic_of(kind)) || locks_.hindsight(sleep).hidden != nullptr);
    });
}

// Most programs declare no lock, and one that turns on the built-in classes by name has all that it
// needs. So the declared class is missed only once somebody has asked for it.
bool Tracker::sees_locks(bool (*matters)(const ktr::LockTraits&)) const {
    return std::ranges::all_of(ktr::LOCK_KINDS, [&](LockKind kind) {
        const ktr::LockTraits& traits = traits_of(kind);
        return (traits.declared() && !is_asked_for(topic_of(kind))) ||
               sight_.sees(topic_of(kind)) || (matters != nullptr && !matters(traits));
    });
}

void Tracker::gap(const trace::Gap& gap) {
    for (Observer* observer : observers_)
        observer->on_gap(gap);
    darken(gap.cpu);
}

void Tracker::darken(uint32_t cpu) {
    if (cpu_at(cpu).dark)
        return;
    cpus_[cpu].dark = true;
    dark_cpus_++;
    forget(cpu);
    announce({cpu, cpus_[cpu].last_time});
}

void Tracker::forget(uint32_t cpu) {
    locks_.forget(cpu, cpus_[cpu].last_time);
    threads_.forget(cpu, cpus_[cpu].last_time);
}

void Tracker::announce(const Blackout& blackout) {
    for (Observer* observer : observers_)
        observer->on_blackout(blackout);
}

void Tracker::change_sight(uint32_t generation, uint64_t since, const Sight& sight) {
    changes_.push_back({generation, since, sight});
}

void Tracker::apply_changes(uint64_t until) {
    for (; !changes_.empty() && changes_.front().since <= until; changes_.pop_front())
        apply(changes_.front());
}

void Tracker::apply(const Change& change) {
    // If a change is missing or comes late, steps have been judged under the wrong switches.
    const bool skipped = applied_.generation != 0 && change.generation != applied_.generation + 1;
    const bool misjudged = skipped || (change.since < now_ && change.sight != sight_);
    if (misjudged)
        announce({std::nullopt, skipped ? applied_.since : change.since});
    const Sight before = sight_;
    const uint64_t time = std::max(now_, change.since);
    applied_ = change;
    if (!misjudged && change.sight == before)
        return;

    sight_ = change.sight;
    for (const LockKind kind : ktr::LOCK_KINDS) {
        const Topic topic = topic_of(kind);
        if (traits_of(kind).declared() &&
            (sight_.sees(topic) || sight_[topic] == Sight::State::partly_on))
            asked_for_.at(static_cast<size_t>(topic)) = true;
    }
    if (sight_.run_over && !misjudged) {
        locks_.stop(time);
        threads_.forget_all(time, Cut::trace_end);
    } else {
        forget_changed(before, time, misjudged);
    }
    for (Observer* observer : observers_)
        observer->on_sight(sight_);
}

void Tracker::forget_changed(const Sight& before, uint64_t time, bool misjudged) {
    const auto changed = [&](Topic topic) {
        return misjudged || before.may_see(topic) != sight_.may_see(topic);
    };
    for (const LockKind kind : ktr::LOCK_KINDS) {
        if (changed(topic_of(kind)) && sight_[topic_of(kind)] != Sight::State::compiled_out)
            locks_.forget(kind, time, !misjudged && sight_.sees(topic_of(kind)));
    }
    if (changed(Topic::scheduling))
        threads_.forget_all(time, Cut::unseen);
}

void Tracker::end_boot(const trace::BootEnd& end, uint64_t whole_until) {
    apply_changes(UINT64_MAX);
    const bool whole = end.ending != ktr::Ending::none;
    for (uint32_t cpu = 0; !whole && cpu < cpus_.size(); cpu++)
        announce({cpu, std::max(cpus_[cpu].last_time, whole_until)});
    locks_.stop(now_);
    locks_.finish(whole && end.ending != ktr::Ending::closed);
    threads_.forget_all(now_, Cut::trace_end);
    for (Observer* observer : observers_)
        observer->on_boot_end(end);
}

void Tracker::on_hold(const Hold& hold) {
    for (Observer* observer : observers_)
        observer->on_hold(hold);
}

void Tracker::on_wait(const Wait& wait) {
    for (Observer* observer : observers_)
        observer->on_wait(wait);
}

void Tracker::on_state(const StateSpan& span) {
    for (Observer* observer : observers_)
        observer->on_state(span);
}

} // namespace analysis
