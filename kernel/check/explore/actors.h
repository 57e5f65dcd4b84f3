// The actors of one schedule, and which of them can take the next step.
#pragma once

#include "kernel/check/explore/mailbox.h"
#include "kernel/check/stacks.h"

namespace check::explore {

using namespace exploration;

struct Actor {
    Thread* thread; // null for a CPU's interrupts
    Notes* notes;
    const void* object;
    uint32_t pc;
    uint32_t steps;
    int32_t rank;
    uint32_t patience; // rounds that it is to make though it seems only to wait
    CpuId cpu;
    SwitchPoint point; // what it does next
    bool keeps_cpu;
    bool interrupts_off;
    bool waits_in_loop;
    bool is_committed; // it is past holding back: see wake_last_resort()
    bool has_ended;

    uint32_t number() const;
    bool is_timed_sleeper() const {
        return thread != nullptr && thread->state == Thread::State::sleeping &&
               thread->wake_time != NEVER;
    }
    // Whether it waits for its lock here, and not in the lock's own code.
    bool can_be_held_back() const;
    bool is_killed() const;
};

struct Cpu {
    const Actor* keeper;      // the thread that has stopped where it cannot be preempted
    uint64_t pending_vectors; // from arch::FIRST_VECTOR
    bool in_handler;
};

inline Mailbox* mailbox;
inline Actor actors[MOST_ACTORS];
inline uint32_t thread_count;
inline Cpu cpus[MAX_CPUS];

inline uint32_t Actor::number() const {
    return static_cast<uint32_t>(this - actors);
}

inline Actor& interrupts_of(CpuId cpu) {
    return actors[MOST_THREADS + ::number(cpu)];
}

// The step after which code that is not checked last had cause to look again.
inline uint32_t last_real_step;

// Those that can take the next step. If none can, the run is over, one way or another.
const ActorSet& enabled_actors();

// ---- choice.cpp ----

// The actor whose step is under way.
inline Actor* chosen;
// The chosen actor has called yield() or cpu_relax(), and would rather that another ran.
inline bool gives_way;
// The explorer's clock.
inline uint64_t now;

void begin_choosing();
void choose();

// ---- chances.cpp ----

// Whether the schedule has a twist for a chance that the run has not come to.
bool has_twists_left();

// ---- baton.cpp ----

// Stops the other CPUs. In a search this is where each schedule starts, so it returns many times.
void take_machine();
// Lets another CPU run, and returns when this one may again.
void pass_baton(CpuId to);
// Each CPU must forget its translations before it next runs.
void invalidate_everywhere();
// In a search, for the host to judge the schedule and start the next.
[[noreturn]] void hand_over(Ending ending);
void release_machine();

// ---- explorer.cpp ----

// Does whatever this CPU must for the chosen actors, until `self` is chosen. That may be null.
void await_turn(const Actor* self);
// For a schedule that cannot be run to its end.
[[noreturn]] void give_up(Ending ending);

} // namespace check::explore
