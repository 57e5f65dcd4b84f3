// What the parts of the checker share. docs/checked.md says what it finds, and docs/checker.md how.
#pragma once

#include "kernel/check/code.h"
#include "kernel/interrupt.h"
#include "kernel/lib/atomic.h"
#include "ktr/arguments.h"
#include "ktr/mute.h"

// For data that the explorer must not put back between two schedules.
#define NOT_RESTORED [[gnu::section(".bss.not_restored")]]

namespace check {

// From the trace's start until the kernel shuts down or crashes.
inline bool checking;

// The threads that carry the trace out are not checked, since their events go nowhere.
inline bool is_watching() {
    return checking && !trace_muted();
}

inline const char* order_name(int order) {
    constexpr const char* NAMES[] = {"relaxed", "consume", "acquire",
                                     "release", "acq_rel", "seq_cst"};
    return NAMES[min<unsigned>(order, seq_cst)];
}

// ---- bounds.cpp ----

// What the memory at `pointer` belongs to, for an event.
ktr::Place place_of(const void* pointer, size_t bytes);
// Stops the kernel unless all of the bytes are in bounds. `pc` is that of the access.
void require_in_bounds(const void* pointer, size_t bytes, bool writes, uintptr_t pc);

// ---- heap.cpp ----

// Null unless the address is in a page of a zone.
const Zone* zone_at(uintptr_t address);
bool in_direct_map(uintptr_t address);

// ---- leaks.cpp ----

void track_block(const void* block);
void untrack_block(const void* block);
// Logs each tracked block that nothing points to.
void find_leaks();

// ---- free_run.cpp: while the real scheduler decides ----

struct Intent;
// Sleeps if the trace has fallen far behind.
void keep_pace_with_drain();
void reach_freely(const Intent& intent);
// Stops the kernel if no thread can ever go on.
void look_for_stuck_threads();
// The current thread has gone round once more in its wait for a spinlock.
void note_spinning();
// The code at `pc` asks for the time.
void note_clock_read(uintptr_t pc);

// ---- handlers.cpp: the same, for the user's interrupt handlers ----

void note_ipi(CpuId target, uint8_t vector);
// Whether one of them is running, or may yet run though no thread does anything more.
bool own_handler_may_run();

// ---- program_events.cpp ----

void log_program_event(const ProgramReport& report);
// `how` is a string literal, and `at` a return address in the program.
void log_program_end(const char* how, const char* text, int64_t value, uintptr_t at);

// ---- session.cpp ----

inline bool in_workload; // or in a checked program
inline bool has_failed;  // and an event has said how
// Logs where each thread is stuck, and stops the kernel.
[[noreturn]] void stop_as_stuck();

} // namespace check
