// Brings up the PC around the boot CPU, in the order that its parts depend on each other, and keeps
// the rates of its clocks.

#include "arch/x86/amd.h"
#include "arch/x86/boot.h"
#include "arch/x86/calibration.h"
#include "arch/x86/description.h"
#include "arch/x86/io_apic.h"
#include "arch/x86/iommu.h"
#include "arch/x86/power.h"
#include "arch/x86/smp.h"
#include "arch/x86/watchdog.h"

namespace arch {
namespace {

constexpr uint64_t MICROSECONDS_PER_SECOND = 1'000'000;
constexpr Duration LONGEST_DELAY = milliseconds(60'000); // keeps the arithmetic from overflowing

acpi::Tables tables;
ClockRates rates{GUESSED_TIMESTAMP_HZ, 0};

} // namespace

void init_platform(uint32_t most_cpus) {
    amd_init_cpu();
    silence_8259s();
    local_apic_probe();
    local_apic_enable();
    tables = acpi::read_tables(
        loader_info().acpi_root,
        {static_cast<uint32_t>(local_apic_id()), static_cast<uint32_t>(local_apic_highest_id())});
    iommu_turn_off(tables);
    local_apic_accept_nmi(tables.interrupts.nmi);
    io_apic_init(tables.interrupts);
    power_init(tables.power);
    smp_init(tables.interrupts, most_cpus);
    rates = calibrate_clocks(tables);
}

void describe_machine(Printer print) {
    describe_cpu(print);
    print("clocks: time stamps at %llu Hz, the APIC's timer at %llu Hz\n",
          static_cast<unsigned long long>(rates.timestamp_hz),
          static_cast<unsigned long long>(rates.timer_hz));
    describe_firmware(print, loader_info(), tables);
}

uint64_t timestamp_hz() {
    return rates.timestamp_hz;
}

void timer_arm(Duration delay, Vector vector) {
    const uint64_t wanted = min(delay.microseconds, LONGEST_DELAY.microseconds);
    // Rounding up also keeps the count from 0, which would stop the timer.
    const uint64_t count = wanted * rates.timer_hz / MICROSECONDS_PER_SECOND + 1;
    local_apic_timer_start(static_cast<uint32_t>(min<uint64_t>(count, UINT32_MAX)), vector);
}

bool nmi_after(Duration delay) {
    return hpet_nmi_after(tables.hpet, delay);
}

void timer_stop() {
    local_apic_timer_start_silently(0);
}

} // namespace arch
