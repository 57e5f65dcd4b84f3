// The i386 descriptor tables. GS names a segment that starts at the CPU's CpuLocal. The only way to
// take a trap on a fresh stack is a hardware task switch, so the double fault and the NMI each have
// a task (Intel SDM vol. 3, 6.12.2).

#include "arch/x86/descriptors.h"

#include "arch/entry.h"
#include "arch/x86/trap_frame.h"

namespace arch {
namespace {

constexpr uint32_t FLAGS_ALL_CLEAR = 2; // bit 1 is always set

struct EmergencyTask {
    alignas(128) TaskState state; // it must not cross a page boundary
    EmergencyStack stack;
};

struct CpuTables {
    uint64_t gdt[GDT_SLOTS];
    alignas(128) TaskState task;
    EmergencyTask double_fault;
    EmergencyTask nmi;
};

CpuTables cpu_tables[MAX_CPUS];
uint64_t idt[VECTOR_COUNT];

uint64_t task_gate(uint16_t selector) {
    return uint64_t{selector} << 16 | uint64_t{TYPE_TASK_GATE} << 40;
}

void fill_idt() {
    for (size_t vector = 0; vector < VECTOR_COUNT; vector++)
        idt[vector] = interrupt_gate(vector);
    idt[DOUBLE_FAULT_VECTOR] = task_gate(DOUBLE_FAULT_TASK);
    idt[NMI_VECTOR] = task_gate(NMI_TASK);
}

// The task switch saved the interrupted registers in the CPU's ordinary task.
template <uint8_t Number>
[[noreturn]] void emergency_entry() {
    const TaskState& saved = cpu_tables[number(local()->id)].task;
    TrapFrame frame{};
    frame.vector = Number;
    frame.ip = saved.ip;
    frame.cs = saved.cs;
    frame.bp = saved.bp;
    Trap trap = describe_trap(frame);
    trap.stack_pointer = saved.sp;
    fatal_trap(trap);
}

uint64_t prepare_task(EmergencyTask& task, void (*entry)()) {
    TaskState& state = task.state;
    state.cr3 = static_cast<uint32_t>(kernel_page_table().root.value);
    state.ip = reinterpret_cast<uintptr_t>(entry);
    state.flags = FLAGS_ALL_CLEAR;
    state.sp = task.stack.top() - sizeof(uintptr_t); // a null return address
    state.cs = KERNEL_CODE;
    state.ds = state.es = state.ss = KERNEL_DATA;
    state.gs = PER_CPU_DATA;
    state.io_map = sizeof(TaskState);
    return task_state_segment(state);
}

} // namespace

void descriptors_load(CpuId cpu) {
    if (cpu == BOOT_CPU)
        fill_idt();
    CpuTables& tables = cpu_tables[number(cpu)];
    tables.task.kernel_stack_segment = KERNEL_DATA;
    tables.task.io_map = sizeof(TaskState); // past the end: user mode may use no port

    set_flat_segments(tables.gdt, SegmentSize::bits32);
    tables.gdt[slot(TASK_STATE)] = task_state_segment(tables.task);
    tables.gdt[slot(PER_CPU_DATA)] =
        flat_segment(TYPE_DATA, SegmentSize::bits32, address_of(&cpu_local_init(cpu)).value);
    tables.gdt[slot(DOUBLE_FAULT_TASK)] =
        prepare_task(tables.double_fault, emergency_entry<DOUBLE_FAULT_VECTOR>);
    tables.gdt[slot(NMI_TASK)] = prepare_task(tables.nmi, emergency_entry<NMI_VECTOR>);
    load_tables(tables.gdt, idt);
    recover_local();
}

void set_kernel_stack(VirtAddr top) {
    cpu_tables[number(local()->id)].task.kernel_stack = top.value;
}

// The CPU reads the descriptor when trap_return() loads GS.
void set_thread_pointer(VirtAddr address) {
    cpu_tables[number(local()->id)].gdt[slot(THREAD_DATA)] =
        flat_segment(TYPE_DATA | TYPE_FOR_USER, SegmentSize::bits32, address.value);
}

void recover_local() {
    asm volatile("mov %0, %%gs" : : "r"(uint32_t{PER_CPU_DATA}) : "memory");
}

} // namespace arch
