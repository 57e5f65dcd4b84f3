// The kernel's half of `darter explore`, as the rest of the checker sees it. While it is on, one
// actor runs at a time, on its own real CPU, and stops at each place to switch for the next choice.
// Real interrupts are held back and the clock is the explorer's own, so nothing else decides.
#pragma once

#include "kernel/check/loop.h"

struct Thread;

namespace check::explore {

inline bool is_on;
inline bool is_searching; // for the host, schedule after schedule; otherwise it replays one

inline bool is_replaying() {
    return is_on && !is_searching;
}

// Set whenever the kernel does more than a checked access, as it may then block or wake someone.
inline bool may_have_changed;

// Returns when the current actor is chosen to do this.
void reach(const Intent& intent);
// `frame` is that of the hook that cpu_relax() has called.
void relax(const Frame* frame);

// For a checked program. `twist` is a string literal, which tells of every outcome but the usual.
uint32_t take_programs_chance(Chance kind, uint32_t outcomes, const char* twist);
// Time passes only for code under test that watches it, and faster the longer it does.
void watch_clock();
void note_unchecked_process();

void add_thread(Thread& thread);
void thread_arrived();

// The commands are over. In a replay, it returns with the real scheduler in charge again.
void finish(bool failed);
// Returns only in a replay.
void crash(const char* heading, const char* reason, bool in_emergency);

// A write is logged before it is made, so its value is put in the event at the thread's next call
// of the checker. Nothing can have read the event by then, since the drain does not run.
inline const void* unfinished_write;
void expect_written_value(const void* address, size_t bytes);
void finish_write();

inline void note_written_value() {
    if (unfinished_write != nullptr)
        finish_write();
}

} // namespace check::explore
