// The tables through which a CPU finds its segments, its stacks and its trap handlers. Their
// formats differ, so each architecture fills them in its own descriptors.cpp.
#pragma once

#include <arch/machine.h>

#include "arch/arch.h"
#include "arch/x86/segments.h"
#include "kernel/lib/span.h"

namespace arch {

// Gives this CPU its tables, and makes local() work.
void descriptors_load(CpuId cpu);

// Where a trap from user mode will land on this CPU.
void set_kernel_stack(VirtAddr top);

// Makes local() work again, whatever the interrupted code was doing to GS.
void recover_local();

// Where FS points in user mode, or on i386 GS.
void set_thread_pointer(VirtAddr address);

// ---- For the two descriptors.cpp ----

constexpr size_t VECTOR_COUNT = 256;
constexpr size_t EMERGENCY_STACK_BYTES = 16 * KIB;

// For a double fault or an NMI, when the thread's own stack cannot be trusted.
struct alignas(16) EmergencyStack {
    uint8_t bytes[EMERGENCY_STACK_BYTES];

    uintptr_t top() const { return address_of(bytes).value + sizeof(bytes); }
};

// The type byte of a descriptor: present, privilege, and kind (Intel SDM vol. 3, 3.4.5 and 3.5).
constexpr uint8_t TYPE_CODE = 0x9b;
constexpr uint8_t TYPE_DATA = 0x93;
constexpr uint8_t TYPE_TASK_STATE = 0x89;
constexpr uint8_t TYPE_INTERRUPT_GATE = 0x8e;
constexpr uint8_t TYPE_TASK_GATE = 0x85;
constexpr uint8_t TYPE_FOR_USER = USER_PRIVILEGE << 5;

// Spans all memory from `base`, and counts in pages.
enum class SegmentSize : uint8_t { bits32 = 0xc, bits64 = 0xa };
uint64_t flat_segment(uint8_t type, SegmentSize size, uint32_t base = 0);

// On x86_64, each of these is the lower half of a descriptor.
uint64_t task_state_segment(const TaskState& task);
uint64_t interrupt_gate(size_t vector);

uintptr_t trap_stub(size_t vector);

// Fills in the code and data segments.
void set_flat_segments(Span<uint64_t> gdt, SegmentSize code_size);

// Loads both tables, the segment registers and the task register. FS and GS become null.
void load_tables(Span<const uint64_t> gdt, Span<const uint64_t> idt);

// The table that load_tables() gave this CPU.
VirtAddr current_gdt();

constexpr size_t slot(uint16_t selector) {
    return selector / sizeof(uint64_t);
}

} // namespace arch
