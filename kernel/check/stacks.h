// The threads' stacks in a checked kernel. They are larger, since instrumented frames are, and
// their memory is set aside at boot, so that the explorer can make threads quickly. Above each lie
// the checker's notes on its thread.
#pragma once

#include "arch/clock.h"
#include "kernel/check/loop.h"
#include "kernel/interrupt.h"
#include "kernel/sched/thread.h"

namespace check {

constexpr size_t SLOT_BYTES = CHECKED_STACK_SLOT_BYTES;
constexpr size_t SLOT_PAGES = SLOT_BYTES / PAGE_BYTES;
constexpr size_t MOST_SLOTS = MAX_KERNEL_STACKS / 2;
// The start of a slot is not mapped. The memory that would lie there is the slot's shadow.
constexpr size_t GUARD_BYTES = 2 * PAGE_BYTES;

namespace explore {
struct Actor;
}

struct alignas(16) Notes {
    Thread* thread;        // null until it is started
    explore::Actor* actor; // null unless the explorer runs it
    bool awaits_turn;
    int faultless_guards; // see kernel/base/faultless.h
    uintptr_t program_pc; // of its last report, if it is a thread of the checked process

    // Other threads may know of the stack's variables from this address up.
    uintptr_t shared_from;

    // What it last told perturb(), whether or not that was a place to switch.
    SwitchPoint point;
    const void* object;

    // How often it has gone round a loop that waits. The other two are for free_run.cpp.
    uint32_t waiting_rounds;
    uint32_t seen_progress;
    bool keeps_cpu;

    Loop loop;

    // On its own CPU: whether it has asked for a spinlock, and another CPU holds that.
    bool awaits_spinlock() const {
        if (point != SwitchPoint::take_spinlock)
            return false;
        const uint64_t holder = value_at(object, sizeof(uint32_t));
        return holder != 0 && holder != number(current_cpu()) + 1;
    }
};

inline bool on_a_stack(uintptr_t address) {
    return address - arch::KERNEL_STACKS.value < MOST_SLOTS * SLOT_BYTES;
}

inline Notes& notes_at(uintptr_t stack_address) {
    return to_pointer<Notes>({align_down(stack_address, SLOT_BYTES) + SLOT_BYTES})[-1];
}

inline Notes& notes_of(const Thread& thread) {
    return notes_at(thread.stack.bottom.value);
}

// A CPU's interrupt handlers have notes of their own, whichever stack they run on.
inline Notes handler_notes[MAX_CPUS];

inline Notes& my_notes() {
    return in_interrupt() ? handler_notes[number(current_cpu())] : notes_of(current_thread());
}

// Others may know of every variable that the current thread has now.
inline void share_my_stack() {
    const uintptr_t here = address_of(this_frame()).value;
    if (on_a_stack(here))
        notes_at(here).shared_from = min(notes_at(here).shared_from, here);
}

void stacks_init();

// The memory of a slot: first its shadow (see shadow.h), and then the stack's pages.
PhysAddr slot_memory(size_t slot);
// No slot from this one up has ever had a thread.
size_t slots_used();

// Calls `visit` for each thread that has been started and has not ended.
template <typename Visit>
void for_each_live_thread(Visit visit) {
    for (size_t slot = 0; slot < slots_used(); slot++) {
        Notes& notes = notes_at(arch::KERNEL_STACKS.value + slot * SLOT_BYTES);
        if (notes.thread != nullptr)
            visit(*notes.thread, notes);
    }
}

} // namespace check
