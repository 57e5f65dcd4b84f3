// What the host and the kernel tell each other during a search. The host has the guest's memory
// mapped, and reads this same structure, so it has no pointer and looks alike to every compiler.
//
// An *actor* is a thread of the test, or the interrupts of one CPU. A *step* is all that an actor
// does from one place to switch to the next. A *schedule* is the order of the steps.
#pragma once

#include "kernel/base/switch_point.h"
#include "kernel/check/explore/twists.h"

namespace exploration {

// Threads are numbered as they start, and 0 is the shell. The interrupts of CPU N follow them all.
constexpr uint32_t MOST_THREADS = 224;
constexpr uint32_t MOST_ACTORS = MOST_THREADS + 32;
constexpr uint32_t MOST_STEPS = 100'000;
constexpr uint32_t MOST_DEMOTIONS = 32;
constexpr uint32_t USUAL_SLICE = 256;

// The kernel writes two bytes here to hand over. QEMU holds the second until the host has read the
// first, so the guest uses no time meanwhile. The very first four are the mailbox's address.
constexpr uint16_t DOORBELL_PORT = 0xe9;

struct ActorSet {
    static constexpr uint32_t WORDS = MOST_ACTORS / 32;
    uint32_t words[WORDS];

    bool has(uint32_t actor) const { return (words[actor / 32] >> actor % 32 & 1) != 0; }
    void add(uint32_t actor) { words[actor / 32] |= 1U << actor % 32; }
    void remove(uint32_t actor) { words[actor / 32] &= ~(1U << actor % 32); }
    void remove(const ActorSet& others) {
        for (uint32_t word = 0; word < WORDS; word++)
            words[word] &= ~others.words[word];
    }
    bool empty() const { return next(0) == MOST_ACTORS; }
    bool operator==(const ActorSet&) const = default;

    // The lowest member from `actor` up, or MOST_ACTORS.
    uint32_t next(uint32_t actor) const {
        for (; actor < MOST_ACTORS; actor = (actor | 31) + 1) {
            if (const uint32_t rest = words[actor / 32] >> actor % 32)
                return actor + __builtin_ctz(rest);
        }
        return MOST_ACTORS;
    }
};

struct Turn {
    uint32_t actor;
    uint32_t steps;
    bool operator==(const Turn&) const = default;
};

// Once the actor has taken so many steps, it gets this rank.
struct Demotion {
    uint32_t actor;
    uint32_t steps;
    int32_t rank;
};

// How to choose after the turns are used up: the enabled actor with the highest rank runs.
struct Policy {
    uint32_t is_lenient;   // a turn whose actor cannot run is passed over, and is no error
    uint32_t is_sticky;    // the actor that is running goes on while it can, whatever its rank
    uint32_t eager_timers; // a time-out competes by its rank, and does not wait until all sleep
    uint32_t slice;        // after each so many steps, the running actor gets the lowest rank
    ActorSet avoided;      // these come last, until a step touches what they are about to
    int32_t ranks[MOST_ACTORS];
    uint32_t demotion_count;
    Demotion demotions[MOST_DEMOTIONS];
    uint32_t most_steps; // after so many the run is given up
};

struct Step {
    enum Flag : uint8_t {
        KEEPS_CPU = 1,      // as the step begins, no other thread can have the actor's CPU
        INTERRUPTS_OFF = 2, // nor can an interrupt
        HELD_BACK = 4,      // the actor is enabled only while the lock that it takes is free
        TIMED = 8,          // it ends a sleep that had a time-out; `object` is the channel
        FREE_CHOICE = 16,   // the actor of the step before had given way, so this is no preemption
        ON_CHANNEL = 32,    // the actor has prepared a sleep, which this step may begin or cancel
        WAITED = 64,        // the actor's last step was one whole round of a loop that waits
        KILLED = 128,       // its program has exited, so it only ends
    };

    uint64_t object;
    uint32_t pc;          // the low half of the place in the code under test
    uint32_t first_event; // how many its CPU had logged before it
    uint32_t actor;
    SwitchPoint point;
    uint8_t cpu;
    uint8_t flags;
    uint8_t unused;
    ActorSet enabled; // those that could have been chosen
};

// For a schedule's text: it follows who did what kind of thing, and no address or line.
constexpr uint32_t fingerprint_after(uint32_t before, uint32_t actor, SwitchPoint point) {
    return (before * 8191 + actor * 32 + static_cast<uint32_t>(point)) % 65521;
}

enum class Ending : uint32_t { finished, crashed, misfit, too_many_steps, too_many_threads };

struct Outcome {
    // Each of these means that the steps tell less than all about the order of the threads.
    enum Flag : uint32_t {
        PRIORITIES = 1,         // not all threads had the usual priority
        UNCHECKED_LOOP = 2,     // code that is not checked waited in a loop
        FALSE_WAIT = 4,         // a loop that seemed to wait came to an end by itself
        KEEPER_WAITS = 8,       // a thread kept its CPU while it waited in a loop or for an IPI
        UNCHECKED_PROCESS = 16, // a second process ran beside the checked one
    };

    Ending ending;
    uint32_t flags;
    uint32_t step_count;
    uint32_t threads_left; // that had not ended when the commands did
    uint32_t has_failed;   // a command has
    uint32_t needs_boot;   // the CPU cannot go back from this crash
    char report[248];      // a crash's first line
};

// Physical memory that the host puts back before each schedule.
struct Range {
    uint64_t start;
    uint64_t end;
};

struct Mailbox {
    static constexpr uint32_t MOST_RANGES = 256;

    // The kernel writes these once.
    uint32_t range_count;
    uint32_t unused;
    Range ranges[MOST_RANGES];

    // The host writes these before each schedule.
    Policy policy;
    uint32_t turn_count;
    uint32_t fingerprint; // of the turns' steps, plus 1; or 0 not to check it
    Turn turns[MOST_STEPS];

    // The kernel writes these as it runs one.
    Outcome outcome;
    Step steps[MOST_STEPS];

    Chances chances;
};

static_assert(sizeof(Policy) % 8 == 0 && sizeof(Outcome) % 8 == 0 && sizeof(Step) % 8 == 0,
              "i386 aligns 64-bit fields to four bytes, and the host to eight");

// Runs the current actor while it can, and otherwise the oldest.
inline void set_usual_policy(Policy& policy) {
    policy = {};
    policy.is_sticky = 1;
    policy.slice = USUAL_SLICE;
    policy.most_steps = MOST_STEPS;
    for (uint32_t actor = 0; actor < MOST_ACTORS; actor++)
        policy.ranks[actor] = -static_cast<int32_t>(actor);
}

} // namespace exploration
