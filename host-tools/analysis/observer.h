// What a Tracker makes of a trace: lock holds, lock waits and thread states. Each is handed over
// once, when it ends, so they come roughly in order of their ends. Times are TSC ticks. Names and
// whatever an Event points to live as long as the trace's Reader.
#pragma once

#include <optional>

#include "host-tools/analysis/step.h"
#include "host-tools/analysis/usage.h"

namespace analysis {

// Why an interval has no proper end. It then ends at the last moment that it is known to cover.
enum class Cut : uint8_t {
    none,
    unseen,    // the event that ended it was lost, or is not traced
    trace_end, // it was still going on
};

struct Interval {
    uint64_t start = 0;
    uint64_t end = 0;
    trace::Event began{};              // its thread and CPU are those of a hold or a wait
    std::optional<trace::Event> ended; // empty if cut
    Cut cut = Cut::none;
};

// One unbroken stretch for which a thread, or a handler that interrupted it, held a lock. A token
// that is let go and retaken makes several. A recursive get makes none.
struct Hold : Interval {
    Lock lock;
    bool shared = false;
    bool in_handler = false;
    bool let_go = false;                  // it ended with a letgo, so another stretch follows
    std::optional<trace::Event> acquired; // the get, lock or try, if the trace has it
    uint64_t earlier_ticks = 0;           // of the stretches before this one, since `acquired`
    // Of a declared lock only. A Usage lives until the next boot.
    const Usage* usage = nullptr;
    std::vector<uint64_t> taken_under; // the addresses of the locks that its thread held then

    bool was_taken_under(uint64_t address) const {
        return std::ranges::find(taken_under, address) != taken_under.end();
    }
};

// From a contend event to the same thread's next acquisition or retake of that lock.
struct Wait : Interval {
    Lock lock;
    uint32_t contentions = 1; // a waiter can lose the lock to others again and again
    // The acquisition that it served. For a retake, that is the original get.
    std::optional<trace::Event> acquired;
    // The acquisition (failing that, the retake) of the hold that covered most of the wait, and
    // when that stretch began. Empty if the holder is not in the trace.
    std::optional<trace::Event> holder;
    uint64_t holder_start = 0;
    // Each thread that held the lock meanwhile, and for how many of the wait's ticks.
    std::vector<std::pair<uint32_t, uint64_t>> holders;
    // Of a declared lock only.
    const Usage* usage = nullptr;
    bool timed_out = false; // a timer ended a sleep in it, so its thread may have given up
};

enum class ThreadState : uint8_t { running, runnable, sleeping };

// A thread in one state. If it was woken or started, `began` is that sched_wakeup or sched_create,
// whose thread is the waker: the link to draw.
struct StateSpan : Interval {
    uint32_t thread = 0;
    const trace::Thread* named = nullptr; // null until the thread has logged something
    uint32_t cpu = 0;
    ThreadState state = ThreadState::running;
    // Sleeping: the WHY. Runnable: "preempted", "yield", "wakeup", "timeout" or "new".
    std::string_view reason;
    bool for_lock = false; // it sleeps until it can have a lock
};

// A stretch of time from which events are missing.
struct Blackout {
    std::optional<uint32_t> cpu; // empty: any, since it is not known which events were on
    uint64_t since = 0;
};

class Observer {
public:
    Observer() = default;
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;
    virtual ~Observer() = default;

    virtual void on_boot(const trace::Boot& /*boot*/) {}
    // Every event, before the tracker applies it.
    virtual void on_step(const Step& /*step*/) {}
    virtual void on_hold(const Hold& /*hold*/) {}
    virtual void on_wait(const Wait& /*wait*/) {}
    virtual void on_state(const StateSpan& /*span*/) {}

    virtual void on_gap(const trace::Gap& /*gap*/) {}
    // Other CPUs' steps from after `since` may have been passed on already.
    virtual void on_blackout(const Blackout& /*blackout*/) {}
    // Tracker::sight() has changed.
    virtual void on_sight(const Sight& /*sight*/) {}
    // After the boot's last interval.
    virtual void on_boot_end(const trace::BootEnd& /*end*/) {}
};

} // namespace analysis
