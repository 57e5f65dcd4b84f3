#include "arch/x86/amd.h"

#include "arch/x86/hardware.h"

namespace arch {
namespace {

// "AuthenticAMD" and "HygonGenuine", whose CPUs are AMD's design, begin so.
constexpr uint32_t AMD = 0x68747541;
constexpr uint32_t HYGON = 0x6f677948;
constexpr uint32_t UNDER_HYPERVISOR = 1U << 31;

struct Model {
    uint32_t family;
    uint32_t number;
};

Model decode(uint32_t signature) {
    const Model base{signature >> 8 & 0xf, signature >> 4 & 0xf};
    if (base.family != 0xf)
        return base;
    return {base.family + (signature >> 20 & 0xff), base.number | (signature >> 12 & 0xf0)};
}

void change_msr(uint32_t msr, uint64_t clear, uint64_t set) {
    const uint64_t old = read_msr(msr);
    if (const uint64_t wanted = (old & ~clear) | set; wanted != old)
        write_msr(msr, wanted);
}

// Once all cores have halted, these CPUs can go into the state C1E, which stops the APIC's timer.
// That is our only timer, so no sleep would ever end.
void forbid_c1e(Model model) {
    constexpr uint32_t MSR_INTERRUPT_PENDING = 0xc0010055;
    constexpr uint64_t SMI_OR_C1E_ON_HALT = 3U << 27;
    constexpr uint32_t REVISION_F = 0x40;
    if ((model.family == 0xf && model.number >= REVISION_F) || model.family == 0x10 ||
        model.family == 0x11)
        change_msr(MSR_INTERRUPT_PENDING, SMI_OR_C1E_ON_HALT, 0);
}

// An event's LFENCE must keep its RDTSC from running early. It always does on families 0Fh and 11h,
// which lack this register, and on the newest CPUs, which say so.
void make_lfence_wait(Model model) {
    constexpr uint32_t MSR_DECODE_CONFIGURATION = 0xc0011029;
    constexpr uint64_t LFENCE_WAITS = 1U << 1;
    constexpr uint32_t LFENCE_ALWAYS_WAITS = 1U << 2;
    if (model.family >= 0x10 && model.family != 0x11 &&
        (cpuid(0x80000021).eax & LFENCE_ALWAYS_WAITS) == 0)
        change_msr(MSR_DECODE_CONFIGURATION, 0, LFENCE_WAITS);
}

} // namespace

void amd_init_cpu() {
    const uint32_t vendor = cpuid(0).ebx;
    const CpuidResult features = cpuid(1);
    // A hypervisor has made both settings itself, and may not imitate the registers.
    if ((vendor != AMD && vendor != HYGON) || (features.ecx & UNDER_HYPERVISOR) != 0)
        return;
    forbid_c1e(decode(features.eax));
    make_lfence_wait(decode(features.eax));
}

} // namespace arch
