// The x86_64 descriptor tables. GS gets its base from an MSR, and a gate can name a stack to switch
// to (Intel SDM vol. 3, 3.4.4 and 6.14.5).

#include "arch/x86/descriptors.h"

#include "arch/x86/hardware.h"
#include "arch/x86/trap_frame.h"

namespace arch {
namespace {

constexpr uint32_t MSR_FS_BASE = 0xc0000100;
constexpr uint32_t MSR_GS_BASE = 0xc0000101;

// Each has an interrupt stack: the first has number 1, since 0 means none.
constexpr uint8_t EMERGENCY_VECTORS[] = {DOUBLE_FAULT_VECTOR, NMI_VECTOR};
constexpr size_t EMERGENCY_COUNT = sizeof(EMERGENCY_VECTORS);

struct CpuTables {
    uint64_t gdt[GDT_SLOTS]; // first, so that current_gdt() finds the rest
    TaskState task;
    CpuLocal* local;
    EmergencyStack stacks[EMERGENCY_COUNT];
};

CpuTables cpu_tables[MAX_CPUS];
uint64_t idt[2 * VECTOR_COUNT];

void fill_idt() {
    for (size_t vector = 0; vector < VECTOR_COUNT; vector++) {
        idt[2 * vector] = interrupt_gate(vector);
        idt[2 * vector + 1] = trap_stub(vector) >> 32;
    }
    for (size_t i = 0; i < EMERGENCY_COUNT; i++)
        idt[size_t{2} * EMERGENCY_VECTORS[i]] |= (i + 1) << 32;
}

} // namespace

void descriptors_load(CpuId cpu) {
    if (cpu == BOOT_CPU)
        fill_idt();
    CpuTables& tables = cpu_tables[number(cpu)];
    tables.local = &cpu_local_init(cpu);
    tables.task.io_map = sizeof(TaskState); // past the end: user mode may use no port
    for (size_t i = 0; i < EMERGENCY_COUNT; i++)
        tables.task.interrupt_stacks[i] = tables.stacks[i].top();

    set_flat_segments(tables.gdt, SegmentSize::bits64);
    tables.gdt[slot(TASK_STATE)] = task_state_segment(tables.task);
    tables.gdt[slot(TASK_STATE) + 1] = address_of(&tables.task).value >> 32;
    load_tables(tables.gdt, idt);
    recover_local();
}

void set_kernel_stack(VirtAddr top) {
    cpu_tables[number(local()->id)].task.kernel_stack = top.value;
}

void set_thread_pointer(VirtAddr address) {
    write_msr(MSR_FS_BASE, address.value);
}

void recover_local() {
    write_msr(MSR_GS_BASE, address_of(to_pointer<CpuTables>(current_gdt())->local).value);
}

} // namespace arch
