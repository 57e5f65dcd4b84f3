// What the kernel needs from the firmware's ACPI tables. Section numbers are those of ACPI 6.6.
// A fault in a table costs one line on the console, and whatever can still be read is used.
#pragma once

#include "arch/x86/bytes.h"

namespace arch::acpi {

// A register somewhere (5.2.3.2). A null address means that there is none.
struct Register {
    enum class Space : uint8_t { memory = 0, port = 1, pci = 2 };

    Space space = Space::port;
    uint64_t address = 0;

    explicit operator bool() const { return address != 0; }
};

struct IoApic {
    PhysAddr address;
    uint32_t first_input; // in the numbering that all I/O APICs share
};

// How an ISA interrupt line is wired to the I/O APICs.
struct IsaLine {
    uint32_t input;
    bool active_low;
    bool level_triggered;
};

// Which of the boot CPU's two local lines carries the chipset's NMI. The default is the custom.
struct NmiLine {
    uint8_t number = 1;
    bool active_low = false;
};

constexpr uint8_t ISA_LINES = 16;
constexpr size_t MAX_IO_APICS = 16;

// From the MADT (5.2.12).
struct Interrupts {
    uint32_t apic_ids[MAX_CPUS] = {}; // the boot CPU's comes first
    uint32_t cpu_count = 0;
    IoApic io_apics[MAX_IO_APICS] = {};
    uint32_t io_apic_count = 0;
    IsaLine isa_lines[ISA_LINES] = {};
    NmiLine nmi{};
};

// From the FADT (5.2.9), and the \_S5 object (7.4.2).
struct Power {
    Register control[2];    // PM1a and PM1b
    Register sleep_control; // in their place, on a "hardware-reduced" machine
    bool can_power_off = false;
    uint8_t sleep_type[2] = {};
    uint16_t smi_port = 0;
    uint8_t enable_command = 0;
    Register reset;
    uint8_t reset_value = 0;
};

struct Tables {
    Interrupts interrupts;
    Power power;
    Register timer; // the power-management timer (4.8.3.3)
    PhysAddr hpet;
    // Whole tables, or empty. None of these holds a serial number or a licence key.
    Bytes madt, fadt, hpet_table, dmar, ivrs;
};

// What the boot CPU's local APIC is called, and the highest id that it can address.
struct BootApic {
    uint32_t id;
    uint32_t highest_id;
};

// `root` is the RSDP. With none, the result is a PC with one CPU and the customary I/O APIC.
Tables read_tables(Bytes root, BootApic boot);

// Each takes a whole table, which may be empty.
Interrupts parse_madt(Bytes madt, BootApic boot);
void find_sleep_type(Bytes definitions, Power& power);

} // namespace arch::acpi
