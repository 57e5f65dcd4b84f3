// Everything that portable code may ask of the machine. arch/ implements it, and calls back
// through arch/entry.h. The inlined part (interrupt flag, clock, per-CPU data, callers) is in
// <arch/inline.h>; the address space's layout is in <arch/layout.h>.
#pragma once

#include <arch/inline.h>
#include <arch/layout.h>

#include "kernel/base/kprintf.h"
#include "kernel/lib/types.h"

namespace arch {

// ---- Start-up and shutdown ----

// Finds the CPUs and interrupt controllers, and calibrates the clocks. Needs the page allocator.
void init_platform(uint32_t most_cpus);

// How many CPUs the firmware lists as usable, up to MAX_CPUS.
uint32_t cpus_present();

// Starts the next CPU that has not been tried, as `id`, in secondary_main() on the given stack.
// If it does not answer in time, says so on the console and returns false: `id` is still free.
bool start_cpu(CpuId id, VirtAddr stack_top);

// For a bug report: the CPU, the memory map and the firmware's tables, as far as Darter reads them.
void describe_machine(Printer print);

// These return only if the machine would not do it.
void power_off();
void reboot();

[[noreturn]] void halt_forever();

// ---- Time ----

uint64_t timestamp_hz();

// Add this to that CPU's timestamp() to get the boot CPU's at the same moment.
int64_t timestamp_offset(CpuId cpu);

// ---- Interrupts ----

// An interrupt's number. kernel/interrupt.cpp hands out those from FIRST_VECTOR to LAST_VECTOR.
enum class Vector : uint8_t {};
constexpr uint8_t FIRST_VECTOR = 0x30;
constexpr uint8_t LAST_VECTOR = 0x6f;

// Interrupts this CPU once, in place of any earlier request. A delay beyond the timer's range
// fires early.
void timer_arm(Duration delay, Vector vector);
void timer_stop();

void send_ipi(CpuId target, Vector vector);

// Keeps all but NMIs waiting in this CPU's controller, whether interrupts are on or off.
void hold_back_interrupts(bool held);

// Sends every other started CPU an interrupt that it cannot mask.
void send_nmi_to_others();

// Sends a legacy (ISA) interrupt line to the boot CPU. False if the machine cannot.
bool route_isa_interrupt(uint8_t line, Vector vector);

// What a PCI device must write, and where, to interrupt the boot CPU.
struct InterruptMessage {
    uint64_t address;
    uint32_t data;
};
InterruptMessage interrupt_message(Vector vector);

// Sends the boot CPU an NMI, once, after the delay. False if the machine cannot.
bool nmi_after(Duration delay);

// ---- Threads ----

// A thread that is off its CPU. Its registers are on its stack.
struct Context {
    uintptr_t stack_pointer = 0;
};

// Switching to the result enters `start`, with a null return address and frame pointer.
Context make_context(VirtAddr stack_top, void (*start)());

// Call with interrupts off. Returns when something switches back to `from`. A trap from user mode
// will land on `stack_top`, which is the top of `to`'s stack.
void switch_context(Context& from, const Context& to, VirtAddr stack_top);

// Where a thread that is off its CPU will go on, for a backtrace.
struct SavedFrame {
    uintptr_t pc; // within the call that switched away
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
};
SavedFrame saved_frame(const Context& context);

// ---- Memory ----

// The kernel sees all the RAM that it uses at a fixed offset.
inline void* to_virtual(PhysAddr address) {
    return to_pointer(DIRECT_MAP + static_cast<uintptr_t>(address.value));
}

// For a pointer that to_virtual() gave.
inline PhysAddr to_physical(const volatile void* pointer) {
    return {address_of(pointer) - DIRECT_MAP};
}

// Maps a device's registers, uncached and for good. Null if there is no room, or RAM is there.
volatile void* map_device(PhysAddr start, size_t bytes);

// The hardware's tables for one address space. Every one shares the kernel's half. The caller
// does the locking and the TLB invalidation.
struct PageTable {
    PhysAddr root;
};

struct Translation {
    PhysAddr page; // null if nothing is mapped
    Access access;
};

PageTable kernel_page_table();
PageTable page_table_create();            // a null root if memory is short
void page_table_destroy(PageTable table); // frees the tables, not the pages that they map
void page_table_activate(PageTable table);

// Maps or remaps one page; a null `to.page` unmaps it. Makes any missing table on the way, also
// when it unmaps, and returns false if memory for one is short.
[[nodiscard]] bool page_table_set(PageTable table, VirtAddr address, Translation to);
Translation page_table_get(PageTable table, VirtAddr address);

// Makes this CPU forget its translations for [start, end).
void tlb_invalidate(VirtAddr start, VirtAddr end);

// ---- I/O ports ----

uint8_t port_read8(uint16_t port);
uint16_t port_read16(uint16_t port);
uint32_t port_read32(uint16_t port);
void port_write8(uint16_t port, uint8_t value);
void port_write16(uint16_t port, uint16_t value);
void port_write32(uint16_t port, uint32_t value);

// ---- Traps ----

// The registers of the code that a trap interrupted. Its layout is the architecture's business.
struct TrapFrame;

// What portable code may know of a trap.
struct Trap {
    enum class Kind : uint8_t { page_fault, double_fault, nmi, other };

    Kind kind;
    const char* name; // "page fault", "invalid opcode"
    bool from_user;
    uintptr_t pc;
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    VirtAddr address; // of the last page fault
    Access access;    // what that page fault attempted
};

// ---- User mode ----

// What a program's ELF header must say in e_machine.
uint16_t elf_machine();

// A program's registers, kept outside a trap frame.
struct UserContext {
    uintptr_t words[22] = {};
};

// `first` and `second` go in the registers that take a function's arguments, if there are such.
UserContext make_user_context(VirtAddr pc, VirtAddr stack, uintptr_t first, uintptr_t second);
// The same registers, but the system call in progress returns 0.
UserContext forked_user_context(const TrapFrame& frame);
void set_user_context(TrapFrame& frame, const UserContext& context);

// The registers that only user mode uses. A thread never changes CPU, so they can stay there until
// another thread is about to enter user mode.
struct UserState {
    UserState();

    alignas(16) uint8_t floating_point[512] = {};
    bool uses_fxsave;
    VirtAddr thread_pointer; // to its thread-local variables
};

// Call both with interrupts off. After the second, the CPU has nobody's state, so the one that it
// had can be read, changed or freed.
void user_state_load(UserState& state);
void user_state_put_away();

// Call with interrupts off. The thread's next trap starts afresh from the top of its stack.
[[noreturn]] void enter_user(const UserContext& context);

} // namespace arch
