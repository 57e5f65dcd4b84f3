// Follows a trace in order of time, and tells its observers of holds, waits and thread states. It
// keeps only what is still open, so its memory does not grow with the trace. To stream:
//
//     Tracker tracker;
//     tracker.add(my_observer);
//     StepReader steps{tracker}; // a trace::Consumer: put it behind a TimeMerger, unfiltered
//
// After a gap it forgets what the lost events could have changed.
#pragma once

#include <deque>

#include "host-tools/analysis/lock_tracker.h"
#include "host-tools/analysis/thread_tracker.h"

namespace analysis {

class Tracker : private Observer {
public:
    void add(Observer& observer) { observers_.push_back(&observer); }

    void begin_boot(const trace::Boot& boot);
    void step(const Step& step);
    void gap(const trace::Gap& gap);
    // Takes effect at `since`. Generations count from 1, so one that is missing shows.
    void change_sight(uint32_t generation, uint64_t since, const Sight& sight);
    // `whole_until`: if the boot has no ending, events later than this may be missing.
    void end_boot(const trace::BootEnd& end, uint64_t whole_until);

    const trace::Boot& boot() const { return boot_; }
    const Sight& sight() const { return sight_; }
    // Whether every lock that could excuse a fault would show, of the kinds that matter.
    bool sees_locks(bool (*matters)(const ktr::LockTraits&) = nullptr) const;
    bool follows_declared_locks() const { return is_asked_for(topic_of(LockKind::sleeping)); }
    LockTracker& locks() { return locks_; }
    // Whether some CPU has had a gap and no event since, so that it may be losing events now.
    bool in_blackout() const { return dark_cpus_ != 0; }

private:
    bool is_asked_for(Topic topic) const { return asked_for_.at(static_cast<size_t>(topic)); }
    struct Cpu {
        uint64_t last_time = 0;
        bool dark = false;
    };

    struct Change {
        uint32_t generation;
        uint64_t since;
        Sight sight;
    };

    void on_hold(const Hold& hold) override;
    void on_wait(const Wait& wait) override;
    void on_state(const StateSpan& span) override;

    bool is_for_lock(const Step& sleep);
    Cpu& cpu_at(uint32_t number);
    void darken(uint32_t cpu);
    void apply_changes(uint64_t until);
    void forget(uint32_t cpu);
    void apply(const Change& change);
    void forget_changed(const Sight& before, uint64_t time, bool misjudged);
    void announce(const Blackout& blackout);

    std::vector<Observer*> observers_;
    LockTracker locks_{*this};
    ThreadTracker threads_{*this};
    trace::Boot boot_{};
    std::vector<Cpu> cpus_;
    uint32_t dark_cpus_ = 0;
    uint64_t now_ = 0;
    Sight sight_;
    std::array<bool, TOPICS> asked_for_{}; // of declared locks: some event has been on in this boot
    Change applied_{};
    std::deque<Change> changes_;
};

} // namespace analysis
