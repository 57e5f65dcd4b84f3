#include "arch/x86/iommu.h"

#include "arch/x86/hardware.h"
#include "kernel/base/kprintf.h"

namespace arch {
namespace {

// In rising order of what the user must be told.
enum class Found : uint8_t { off, turned_off, still_on };

constexpr unsigned MOST_POLLS = 100'000; // of a microsecond or so; there is no clock yet

// A register that reads as all ones is not there.
uint32_t read_bits(const volatile void* unit, size_t offset, uint32_t mask) {
    const uint32_t value = mmio_read32(unit, offset);
    return value != UINT32_MAX ? value & mask : 0;
}

// Writes `command`, and waits for the bits of `status` that show the feature to clear.
Found switch_off(volatile void* unit, size_t control, uint32_t command, size_t status,
                 uint32_t bits) {
    if (read_bits(unit, status, bits) == 0)
        return Found::off;
    mmio_write32(unit, control, command);
    for (unsigned poll = 0; poll < MOST_POLLS; poll++, short_delay()) {
        if (read_bits(unit, status, bits) == 0)
            return Found::turned_off;
    }
    return Found::still_on;
}

// Intel's Virtualization Technology for Directed I/O, "Register Descriptions".
Found switch_off_intels(volatile void* unit) {
    constexpr size_t CAPABILITIES = 0x08;
    constexpr uint32_t HAS_PROTECTED_MEMORY = 3U << 5;
    constexpr size_t COMMAND = 0x18;
    constexpr size_t STATUS = 0x1c;
    constexpr uint32_t LASTING_BITS = 0x96ffffff;         // the others are one-time orders
    constexpr uint32_t FEATURES[] = {1U << 31, 1U << 25}; // remapping of DMA, and of interrupts
    constexpr size_t PROTECTION = 0x64;
    constexpr uint32_t PROTECTION_ACTIVE = 1U << 0;

    // The command register cannot be read, and takes one change at a time.
    Found found = Found::off;
    for (const uint32_t feature : FEATURES) {
        const uint32_t command = read_bits(unit, STATUS, LASTING_BITS & ~feature);
        found = max(found, switch_off(unit, COMMAND, command, STATUS, feature));
    }
    if (read_bits(unit, CAPABILITIES, HAS_PROTECTED_MEMORY) != 0)
        found = max(found, switch_off(unit, PROTECTION, 0, PROTECTION, PROTECTION_ACTIVE));
    return found;
}

// AMD's I/O Virtualization Technology, "IOMMU Control Register".
Found switch_off_amds(volatile void* unit) {
    constexpr size_t CONTROL = 0x18;
    constexpr uint32_t ENABLED = 1U << 0;
    return switch_off(unit, CONTROL, read_bits(unit, CONTROL, ~ENABLED), CONTROL, ENABLED);
}

bool is_intels_unit(Bytes entry) {
    return field<uint16_t>(entry, 0) == 0;
}

// One unit may be listed in each of three forms.
bool is_amds_unit(Bytes entry) {
    return entry[0] == 0x10 || entry[0] == 0x11 || entry[0] == 0x40;
}

// The DMAR and IVRS tables are laid out alike, as far as we read them.
Found switch_off_all(Bytes table, bool (*is_unit)(Bytes), Found (*switch_off_one)(volatile void*)) {
    constexpr size_t FIRST_ENTRY = 48;
    constexpr size_t LENGTH = 2;
    constexpr size_t ADDRESS = 8;
    Found found = Found::off;
    for (Bytes rest = slice(table, FIRST_ENTRY); field<uint16_t>(rest, LENGTH) != 0;
         rest = slice(rest, field<uint16_t>(rest, LENGTH))) {
        const PhysAddr address{field<uint64_t>(rest, ADDRESS)};
        if (volatile void* unit =
                is_unit(rest) && address ? map_device(address, PAGE_BYTES) : nullptr)
            found = max(found, switch_off_one(unit));
    }
    return found;
}

} // namespace

void iommu_turn_off(const acpi::Tables& tables) {
    const Found found = max(switch_off_all(tables.dmar, is_intels_unit, switch_off_intels),
                            switch_off_all(tables.ivrs, is_amds_unit, switch_off_amds));
    if (found == Found::turned_off)
        kprintf("iommu: the firmware left DMA protection on; it is off until the next boot\n");
    if (found == Found::still_on)
        kprintf("iommu: DMA protection will not turn off, so USB cannot work. In the firmware's\n"
                "       setup, turn off VT-d, AMD-Vi, IOMMU or Kernel DMA Protection.\n");
}

} // namespace arch
