// The places where the kernel calls the checker and the explorer, which are in kernel/check/. That
// folder is linked only into a kernel with checked code. In any other these functions do not exist:
// they are weak, so their addresses are null, and CHECK_HOOK does nothing and gives false.
#pragma once

#include "kernel/base/chance.h"
#include "kernel/base/switch_point.h"
#include "kernel/lib/span.h"
#include "kernel/lib/types.h"

namespace arch {
struct Trap;
}
struct KernelStack;
struct ProgramReport;
struct Slab;
struct Thread;
struct Zone;

namespace check_hooks {

// ---- Start-up, and the shell's commands ----
[[gnu::weak]] void booting();
[[gnu::weak]] void memory_ready();
[[gnu::weak]] void trace_ready();
[[gnu::weak]] void workload_begins();
[[gnu::weak]] void workload_ended(const char* name, const void* function, bool worked);
[[gnu::weak]] void shutting_down(bool failed);
[[gnu::weak]] void crashing(const char* heading, const char* reason, bool in_emergency);

// ---- Memory ----
[[gnu::weak]] void zone_made(Zone& zone, size_t item_bytes);
[[gnu::weak]] void item_allocated(Zone& zone, void* item);
[[gnu::weak]] void item_freeing(void* item);
[[gnu::weak]] void item_freed(Zone& zone, Slab& slab);
[[gnu::weak]] void page_allocated(PhysAddr page);
[[gnu::weak]] void page_freed(PhysAddr page);
[[gnu::weak]] void page_refused(PhysAddr page, const char* function);
[[gnu::weak]] bool delays_reuse();
// True if the checker has given the stack its memory. It may move both ends.
[[gnu::weak]] bool furnish_stack(KernelStack& stack);

// ---- Threads ----
[[gnu::weak]] void thread_starting(Thread& thread);
[[gnu::weak]] void thread_left(Thread& thread);
[[gnu::weak]] void thread_arrived();
[[gnu::weak]] void interrupts_going_off();
[[gnu::weak]] void yielding();
[[gnu::weak]] void priority_set(const Thread& thread);
// The checker may put a handler of its own in front. `slot` counts from arch::FIRST_VECTOR.
[[gnu::weak]] void handler_registering(size_t slot, void (*&function)(void*), void*& argument);
// An order between threads that the kernel makes with atomics of its own, at that address.
[[gnu::weak]] void releases(const void* address);
[[gnu::weak]] void acquires(const void* address);

// ---- User programs. But for the first, these run in one of the program's threads ----
[[gnu::weak]] void program_loaded();
// Gives the bits of ReportAnswer.
[[gnu::weak]] int program_reports(const ProgramReport& report);
[[gnu::weak]] bool program_is_checked();
[[gnu::weak]] void program_faults(const arch::Trap& trap, const char* what);
[[gnu::weak]] void program_ends();

// ---- While the explorer runs the machine. Each gives true if it has dealt with the matter ----
[[gnu::weak]] bool exploring();
[[gnu::weak]] bool searching(); // and not replaying, so nobody is reading the console
[[gnu::weak]] bool switch_point(SwitchPoint point, const void* object, const void* frame);
[[gnu::weak]] bool relaxing();
[[gnu::weak]] bool read_clock(uint64_t& ticks);
[[gnu::weak]] bool send_ipi(CpuId target, uint8_t vector);
[[gnu::weak]] bool call_cpus(void (*function)(void*), void* argument);

// ---- Chances: see chance.h ----
// Gives the outcome. `twists` has a string literal for each but the usual one, to tell it in a
// story.
[[gnu::weak]] uint32_t chance(Chance kind, Span<const char* const> twists);
[[gnu::weak]] size_t waiter_to_wake(size_t waiters);
[[gnu::weak]] bool zalloc_fails();
[[gnu::weak]] bool page_alloc_fails();
[[gnu::weak]] void forbid_faults(bool begins);
[[gnu::weak]] void disk_requested(const char* operation, uint64_t sector);

} // namespace check_hooks

#define CHECK_HOOK(name, ...)                                                                      \
    (check_hooks::name != nullptr ? check_hooks::name(__VA_ARGS__)                                 \
                                  : decltype(check_hooks::name(__VA_ARGS__))())

// In a checked file, such a function stays a call of its own, and is not instrumented.
#ifdef DARTER_CHECKED
#define INLINE_UNCHECKED                                                                           \
    __attribute__((disable_sanitizer_instrumentation, no_sanitize("kernel-address", "undefined")))
#else
#define INLINE_UNCHECKED [[gnu::always_inline]]
#endif
