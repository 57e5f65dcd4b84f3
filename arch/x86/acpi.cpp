// Walks from the root pointer to each table, and reads the FADT.

#include "arch/x86/acpi.h"

#include "arch/x86/kernel_map.h"
#include "kernel/base/kprintf.h"

namespace arch::acpi {
namespace {

constexpr size_t HEADER_BYTES = 36; // 5.2.6
constexpr size_t LARGEST_TABLE = 4 * MIB;

// The RSDP (5.2.5.3).
constexpr size_t ROOT_REVISION = 15;
constexpr size_t ROOT_RSDT = 16;
constexpr size_t ROOT_XSDT = 24;
constexpr size_t OLD_ROOT_BYTES = 20;
constexpr size_t NEW_ROOT_BYTES = 36;

// The FADT (table 5.9). Old ones are shorter, and the missing fields read as zero.
constexpr size_t FADT_DSDT = 40;
constexpr size_t FADT_SMI_COMMAND = 48;
constexpr size_t FADT_ACPI_ENABLE = 52;
constexpr size_t FADT_PM1A_CONTROL = 64;
constexpr size_t FADT_PM1B_CONTROL = 68;
constexpr size_t FADT_TIMER = 76;
constexpr size_t FADT_FLAGS = 112;
constexpr size_t FADT_RESET = 116;
constexpr size_t FADT_RESET_VALUE = 128;
constexpr size_t FADT_X_DSDT = 140;
constexpr size_t FADT_X_PM1A_CONTROL = 172;
constexpr size_t FADT_X_PM1B_CONTROL = 184;
constexpr size_t FADT_X_TIMER = 208;
constexpr size_t FADT_SLEEP_CONTROL = 244;
constexpr uint32_t FLAG_CAN_RESET = 1U << 10;
constexpr uint32_t FLAG_HARDWARE_REDUCED = 1U << 20;

constexpr size_t HPET_ADDRESS = 40; // IA-PC HPET specification, 3.2.4

void check_sum(Bytes bytes, const char* name) {
    uint8_t sum = 0;
    for (const uint8_t byte : bytes)
        sum += byte;
    // Firmware that patches a table often forgets the sum, and the parsers trust no length anyway.
    if (sum != 0)
        kprintf("acpi: bad checksum in the %s table; using it anyway\n", name);
}

Bytes map_bytes(PhysAddr address, size_t length) {
    const uint8_t* bytes = address ? map_firmware(address, length) : nullptr;
    return {bytes, bytes != nullptr ? length : 0};
}

// Empty unless the table at `address` has that signature and a sane length.
Bytes map_table(PhysAddr address, const char* signature) {
    const Bytes header = map_bytes(address, HEADER_BYTES);
    if (!starts_with(header, signature))
        return {};
    const size_t length = field<uint32_t>(header, 4);
    if (length < HEADER_BYTES || length > LARGEST_TABLE) {
        kprintf("acpi: bad length in the %s table; ignoring it\n", signature);
        return {};
    }
    const Bytes table = map_bytes(address, length);
    check_sum(table, signature);
    return table;
}

// The XSDT or the RSDT: the addresses of all the other tables (5.2.7 and 5.2.8).
class Directory {
public:
    explicit Directory(Bytes root) {
        if (!starts_with(root, "RSD PTR "))
            return;
        const bool is_new = field<uint8_t>(root, ROOT_REVISION) >= 2;
        check_sum(slice(root, 0, is_new ? NEW_ROOT_BYTES : OLD_ROOT_BYTES), "RSDP");
        if (is_new)
            entries_ = slice(map_table({field<uint64_t>(root, ROOT_XSDT)}, "XSDT"), HEADER_BYTES);
        wide_ = !entries_.empty();
        if (!wide_)
            entries_ = slice(map_table({field<uint32_t>(root, ROOT_RSDT)}, "RSDT"), HEADER_BYTES);
    }

    size_t size() const { return entries_.size() / (wide_ ? 8 : 4); }

    PhysAddr operator[](size_t index) const {
        return {wide_ ? field<uint64_t>(entries_, 8 * index)
                      : field<uint32_t>(entries_, 4 * index)};
    }

    Bytes find(const char* signature) const {
        Bytes table;
        for (size_t index = 0; index < size() && table.empty(); index++)
            table = map_table((*this)[index], signature);
        return table;
    }

private:
    Bytes entries_;
    bool wide_ = false;
};

Register register_at(Bytes table, size_t offset) {
    return {field<Register::Space>(table, offset), field<uint64_t>(table, offset + 4)};
}

// The newer, wider field wins if it can be used (5.2.9).
Register either_register(Bytes fadt, size_t wide_offset, size_t port_offset) {
    const Register wide = register_at(fadt, wide_offset);
    const bool usable = wide.space == Register::Space::memory ||
                        (wide.space == Register::Space::port && wide.address <= UINT16_MAX);
    return wide && usable ? wide
                          : Register{Register::Space::port, field<uint32_t>(fadt, port_offset)};
}

void parse_fadt(Bytes fadt, Tables& tables) {
    Power& power = tables.power;
    const auto flags = field<uint32_t>(fadt, FADT_FLAGS);
    if ((flags & FLAG_CAN_RESET) != 0) {
        power.reset = register_at(fadt, FADT_RESET);
        power.reset_value = field<uint8_t>(fadt, FADT_RESET_VALUE);
    }
    if ((flags & FLAG_HARDWARE_REDUCED) != 0) {
        power.sleep_control = register_at(fadt, FADT_SLEEP_CONTROL);
        return;
    }
    power.control[0] = either_register(fadt, FADT_X_PM1A_CONTROL, FADT_PM1A_CONTROL);
    power.control[1] = either_register(fadt, FADT_X_PM1B_CONTROL, FADT_PM1B_CONTROL);
    power.smi_port = field<uint16_t>(fadt, FADT_SMI_COMMAND);
    power.enable_command = field<uint8_t>(fadt, FADT_ACPI_ENABLE);
    tables.timer = either_register(fadt, FADT_X_TIMER, FADT_TIMER);
}

Bytes map_dsdt(Bytes fadt) {
    const Bytes table = map_table({field<uint64_t>(fadt, FADT_X_DSDT)}, "DSDT");
    return table.empty() ? map_table({field<uint32_t>(fadt, FADT_DSDT)}, "DSDT") : table;
}

} // namespace

Tables read_tables(Bytes root, BootApic boot) {
    const Directory directory{root};
    Tables tables;
    tables.madt = directory.find("APIC");
    tables.hpet_table = directory.find("HPET");
    tables.fadt = directory.find("FACP");
    tables.dmar = directory.find("DMAR");
    tables.ivrs = directory.find("IVRS");
    if (tables.madt.empty())
        kprintf("acpi: no table of CPUs; using one CPU\n");

    tables.interrupts = parse_madt(tables.madt, boot);
    tables.hpet = {register_at(tables.hpet_table, HPET_ADDRESS).address};
    parse_fadt(tables.fadt, tables);
    find_sleep_type(map_dsdt(tables.fadt), tables.power);
    for (size_t index = 0; index < directory.size() && !tables.power.can_power_off; index++)
        find_sleep_type(map_table(directory[index], "SSDT"), tables.power);
    return tables;
}

} // namespace arch::acpi
