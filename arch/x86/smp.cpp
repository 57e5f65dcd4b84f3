// CPUs start one at a time, by INIT and two start-up interrupts (Intel SDM vol. 3, 9.4.4). A new
// CPU runs no portable code until the boot CPU has measured its clock and accepted it, so one that
// is too slow can be reset without harm.

#include "arch/x86/smp.h"

#include "arch/clock.h"
#include "arch/entry.h"
#include "arch/x86/amd.h"
#include "arch/x86/boot.h"
#include "arch/x86/descriptors.h"
#include "arch/x86/hardware.h"
#include "arch/x86/kernel_map.h"
#include "arch/x86/local_apic.h"
#include "arch/x86/timestamp_offset.h"
#include "kernel/base/kprintf.h"
#include "kernel/lib/atomic.h"

// For boot.asm.
extern "C" {
extern const uint8_t trampoline_start[], trampoline_end[];
arch::StartRecord secondary_start;
}

namespace arch {
namespace {

constexpr Duration RESET_TIME = milliseconds(10);
constexpr Duration STARTUP_GAP = microseconds(200);
constexpr Duration ANSWER_TIMEOUT = milliseconds(5000); // an emulator's host may be very busy

// A round takes a microsecond on a PC, but can take a host's time slice on an emulator.
constexpr uint32_t FEWEST_ROUNDS = 3;
constexpr uint32_t MOST_ROUNDS = 64;
constexpr Duration ENOUGH_MEASURING = microseconds(500);

// The new CPU copies each `question` to `answered`. Release stores pair with acquire loads: that of
// `answered` publishes `timestamp`, and that of ACCEPTED publishes the CPU's entry in `started`.
struct Handshake {
    static constexpr uint32_t HELLO = 1;
    static constexpr uint32_t ACCEPTED = UINT32_MAX;

    CpuId id;
    Atomic<uint32_t> question;
    Atomic<uint32_t> answered;
    uint64_t timestamp;
};

struct StartedCpu {
    ApicId apic_id;
    int64_t timestamp_offset;
};

const acpi::Interrupts* listed_cpus;
uint32_t reset_count; // the first so many of the listed CPUs have had their INIT
uint32_t tried_count = 1;
Handshake handshake{};
StartedCpu started[MAX_CPUS];
Atomic<uint32_t> started_count{1}; // its release store publishes an entry of `started`

[[noreturn]] void secondary_entry() {
    descriptors_load(handshake.id);
    caching_init();
    amd_init_cpu();
    local_apic_enable();
    for (uint32_t last = 0; last != Handshake::ACCEPTED; cpu_relax()) {
        const uint32_t question = handshake.question.load(acquire);
        if (question == last)
            continue;
        handshake.timestamp = ordered_timestamp();
        handshake.answered.store(question, release);
        last = question;
    }
    secondary_main();
}

bool ask(uint32_t question, Duration timeout = ANSWER_TIMEOUT) {
    const Deadline deadline{timeout};
    handshake.question.store(question, release);
    while (handshake.answered.load(acquire) != question) {
        if (deadline.passed())
            return handshake.answered.load(acquire) == question;
        cpu_relax();
    }
    return true;
}

bool wake(ApicId target) {
    // Under -icount, QEMU charges a CPU's reset with all the time up to the machine's next timer.
    local_apic_timer_hurry();
    local_apic_send_startup(target, real_mode_page());
    if (ask(Handshake::HELLO, STARTUP_GAP))
        return true;
    local_apic_send_startup(target, real_mode_page()); // a CPU that is running ignores it
    return ask(Handshake::HELLO);
}

bool measure_offset(int64_t& offset) {
    OffsetBounds bounds;
    const Deadline enough{ENOUGH_MEASURING};
    for (uint32_t round = 1; round <= MOST_ROUNDS; round++) {
        const uint64_t asked = ordered_timestamp();
        if (!ask(Handshake::HELLO + round))
            return false;
        bounds.add_round(asked, handshake.timestamp, ordered_timestamp());
        if (round >= FEWEST_ROUNDS && bounds.offset() == 0 && enough.passed())
            break;
    }
    offset = bounds.offset();
    return true;
}

bool install_trampoline() {
    const auto bytes =
        static_cast<size_t>(address_of(trampoline_end) - address_of(trampoline_start));
    void* page =
        real_mode_page() ? map_window(real_mode_page(), bytes, Caching::write_back) : nullptr;
    if (page != nullptr)
        memcpy(page, trampoline_start, bytes);
    return page != nullptr;
}

} // namespace

void smp_init(const acpi::Interrupts& listed, uint32_t limit) {
    listed_cpus = &listed;
    started[0].apic_id = ApicId{listed.apic_ids[0]};
    if (listed.cpu_count > 1 && !install_trampoline()) {
        kprintf("smp: no free page below 1 MiB, so no other CPU can start\n");
        tried_count = listed.cpu_count;
        return;
    }
    for (reset_count = 1; reset_count < min(limit, listed.cpu_count); reset_count++)
        local_apic_send_init(ApicId{listed.apic_ids[reset_count]});
}

uint32_t cpus_present() {
    return listed_cpus->cpu_count;
}

bool start_cpu(CpuId id, VirtAddr stack_top) {
    if (tried_count == listed_cpus->cpu_count)
        return false;
    const ApicId target{listed_cpus->apic_ids[tried_count++]};
    if (tried_count > reset_count) {
        local_apic_send_init(target);
        spin_for(RESET_TIME);
    }
    secondary_start = {static_cast<uintptr_t>(kernel_page_table().root.value), stack_top.value,
                       secondary_entry};
    handshake.id = id;
    // Relaxed: the interrupt that starts the CPU comes after these stores.
    handshake.question.store(0, relaxed);
    handshake.answered.store(0, relaxed);

    StartedCpu& cpu = started[number(id)];
    if (!wake(target) || !measure_offset(cpu.timestamp_offset)) {
        local_apic_send_init(target); // or it might wake later, on another CPU's stack
        spin_for(RESET_TIME);
        kprintf("smp: the CPU with APIC id %u did not start\n", static_cast<uint32_t>(target));
        return false;
    }
    cpu.apic_id = target;
    started_count.store(number(id) + 1, release);
    // It must have seen this before the handshake is used again, and it has just shown that it
    // runs.
    while (!ask(Handshake::ACCEPTED))
        kprintf("smp: waiting for CPU %u\n", number(id));
    return true;
}

int64_t timestamp_offset(CpuId cpu) {
    return started[number(cpu)].timestamp_offset;
}

void send_ipi(CpuId target, Vector vector) {
    local_apic_send(started[number(target)].apic_id, vector);
}

// One by one: a broadcast would also reach CPUs that are still the firmware's.
void send_nmi_to_others() {
    const uint32_t count = started_count.load(acquire);
    for (uint32_t cpu = 0; cpu < count; cpu++) {
        if (CpuId{cpu} != local()->id)
            local_apic_send_nmi(started[cpu].apic_id);
    }
}

} // namespace arch
