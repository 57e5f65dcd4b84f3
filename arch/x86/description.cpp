#include "arch/x86/description.h"

#include "arch/x86/hardware.h"

namespace arch {
namespace {

using Number = unsigned long long;

// In the form of acpidump, which acpixtract turns back into files for iasl.
void dump_table(Printer print, Bytes table) {
    constexpr size_t PER_LINE = 16;
    if (table.empty())
        return;
    print("\n%.4s @ 0x0000000000000000\n", reinterpret_cast<const char*>(table.data()));
    for (size_t offset = 0; offset < table.size(); offset += PER_LINE) {
        print("    %04zX:", offset);
        for (const uint8_t byte : slice(table, offset, PER_LINE))
            print(" %02X", byte);
        print("\n");
    }
}

} // namespace

void describe_cpu(Printer print) {
    const CpuidResult name[] = {cpuid(0x80000002), cpuid(0x80000003), cpuid(0x80000004)};
    print("cpu: %.48s\n", reinterpret_cast<const char*>(name));
    // Leaf 3 would be the Pentium III's serial number.
    constexpr uint32_t LEAVES[] = {0, 1, 6, 0x15, 0x16, 0x80000001, 0x80000007, 0x80000021};
    for (const uint32_t leaf : LEAVES) {
        const CpuidResult words = cpuid(leaf);
        print("cpuid %08x: %08x %08x %08x %08x\n", leaf, words.eax, words.ebx, words.ecx,
              words.edx);
    }
}

void describe_firmware(Printer print, const LoaderInfo& loader, const acpi::Tables& tables) {
    for (const MemoryRange& range : loader.ram.ranges())
        print("memory: %#llx to %#llx\n", Number{range.start.value}, Number{range.end.value});
    const DisplayMode& display = loader.display;
    print("display: %u by %u, %u bits, at %#llx\n", display.width, display.height,
          display.bits_per_pixel, Number{display.address.value});
    const Bytes whole[] = {tables.madt, tables.fadt, tables.hpet_table, tables.dmar, tables.ivrs};
    for (const Bytes table : whole)
        dump_table(print, table);
}

} // namespace arch
