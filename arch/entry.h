// All that the architecture calls in the layers above it, apart from what kernel/base declares.
#pragma once

#include "arch/arch.h"
#include "arch/boot_info.h"

// ---- What the architecture borrows ----

// Before kernel_main(), if there is a display. `memory` is where that is mapped.
void screen_init(const DisplayMode& mode, void* memory);

// A page of zeros for a page table, or null if there is none.
[[nodiscard]] PhysAddr table_page_alloc();
void table_page_free(PhysAddr page);

// ---- The ways into portable code ----
//
// Each is called with interrupts off, arch::local() working, and a null frame pointer under the
// architecture's own frames.

// On the boot CPU, once. `info` stays valid for good. The console and panic() work before this.
[[noreturn]] void kernel_main(const BootInfo& info);

// On each further CPU, on the stack given to arch::start_cpu().
[[noreturn]] void secondary_main();

// Runs the handler for a device, the timer or an IPI.
void interrupt_dispatch(arch::Vector vector);

// After interrupt_dispatch(). It may switch to another thread before it returns, so the interrupt
// controller must have been acknowledged already.
void scheduler_interrupt_return();

// An exception or NMI that the kernel cannot survive. An NMI and a double fault arrive on a stack
// of their own.
[[noreturn]] void fatal_trap(const arch::Trap& trap);

// These three run in a process's thread, and return with interrupts off.

// Returns what the program gets as the call's result.
intptr_t system_call_dispatch(arch::TrapFrame& frame, uintptr_t number,
                              const uintptr_t (&words)[4]);

// An exception that the program caused. Returns if the instruction should be tried again.
void user_trap(const arch::Trap& trap);

// The last step before every return to user mode. A thread that has been killed exits here.
void user_return();
