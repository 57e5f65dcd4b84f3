// Whose code an address is in. The linker script lays the kernel's functions out in this order:
//
//     services   the scheduler, threads, the locks' insides, the console, the trace...
//     memory     kernel/mm, and kernel/proc
//     the rest   file systems, drivers, workloads
//     checked    the kernel's files that --checked names
//     own        a lab's harness, and from user_text_start the user's files
//
// A user program's code is its author's own too.
//
// What a service does with locks of its own is no part of the code under test: it is no place to
// switch threads, and it orders nothing. Otherwise one kprintf() would hide a race. The memory code
// is a service too, unless some of the kernel is checked, since the kernel does rely on its locks.
#pragma once

#include "arch/arch.h"

extern "C" {
extern const char service_text_start[], memory_text_start[], process_text_start[],
    memory_text_end[];
extern const char checked_text_start[], own_text_start[], user_text_start[], checked_text_end[];
// The kernel's variables are [checked_data_start, bss_start) and [checked_bss_start, bss_end), but
// for those that no code under test can depend on. Each range starts with the checked files'.
extern const char checked_data_start[], checked_data_end[], bss_start[];
extern const char checked_bss_start[], checked_bss_end[], bss_end[];
extern const char kernel_start[], kernel_end[];
}

namespace check {

using Frame = arch::FrameRecord;

[[gnu::always_inline]] inline const Frame* this_frame() {
    return static_cast<const Frame*>(__builtin_frame_address(0));
}

inline bool lies_in(uintptr_t address, const char* start, const char* end) {
    return address >= address_of(start).value && address < address_of(end).value;
}

inline bool is_program(uintptr_t pc) {
    return pc != 0 && pc < arch::USER_END.value;
}

inline bool is_checked(uintptr_t pc) {
    return is_program(pc) || lies_in(pc, checked_text_start, checked_text_end);
}

inline bool is_own(uintptr_t pc) {
    return is_program(pc) || lies_in(pc, own_text_start, checked_text_end);
}

inline bool is_service(uintptr_t pc) {
    const bool kernel_is_checked = address_of(checked_text_start) != address_of(own_text_start);
    return lies_in(pc, service_text_start, kernel_is_checked ? memory_text_start : memory_text_end);
}

// The return address into the code under test that is nearest to `frame`, the user's own if any.
inline uintptr_t place_under_test(const Frame* frame) {
    constexpr int DEEPEST = 6;
    uintptr_t nearest = 0;
    for (int depth = 0; frame != nullptr && depth < DEEPEST; depth++, frame = frame->caller) {
        if (is_own(frame->return_address))
            return frame->return_address;
        if (nearest == 0 && !is_service(frame->return_address))
            nearest = frame->return_address;
    }
    return nearest;
}

} // namespace check
