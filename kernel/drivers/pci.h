// The PCI bus, as the firmware configured it: the kernel assigns no addresses or bus numbers.
// Nothing here allocates or sleeps, so it works early in boot, though not in an interrupt handler.
// Sections are those of the PCI Local Bus Specification 3.0.
#pragma once

#include "arch/arch.h"
#include "kernel/lib/span.h"

// One function of a card or chip.
struct PciDevice {
    char name[8]; // "00:14.0"
    uint8_t bus;
    uint8_t slot;
    uint8_t function;
    uint16_t vendor;
    uint16_t product;
    uint8_t base_class;
    uint8_t subclass;
    uint8_t interface;
    uint8_t bus_behind;      // 0 unless this is a bridge
    const PciDevice* bridge; // the one that leads here; null on a root bus

    uint32_t class_code() const { return base_class << 16 | subclass << 8 | interface; }
    bool is_usb() const { return base_class == 0x0c && subclass == 0x03; } // appendix D
};

// Appendix D
constexpr uint32_t PCI_CLASS_EHCI = 0x0c0320;
constexpr uint32_t PCI_CLASS_XHCI = 0x0c0330;

// Every function, in order of address. The first call scans the buses.
Span<const PciDevice> pci_devices();

// Configuration space. `offset` is a multiple of the width.
uint8_t pci_read8(const PciDevice& device, uint8_t offset);
uint16_t pci_read16(const PciDevice& device, uint8_t offset);
uint32_t pci_read32(const PciDevice& device, uint8_t offset);
void pci_write16(const PciDevice& device, uint8_t offset, uint16_t value);
void pci_write32(const PciDevice& device, uint8_t offset, uint32_t value);

// What a base address register points to (6.2.5.1).
struct PciBar {
    enum class Kind : uint8_t { unused, ports, memory };

    Kind kind = Kind::unused; // also if the firmware gave it no address
    uint64_t address = 0;     // a port number, or a physical address
    uint64_t bytes = 0;
};

constexpr unsigned PCI_BARS = 6;

// The device is deaf while this measures the region, so ask before using it.
PciBar pci_bar(const PciDevice& device, unsigned index);

// Bits of the command register (6.2.2).
enum class PciAccess : uint16_t { ports = 1 << 0, memory = 1 << 1, dma = 1 << 2 };

// Allows it in the device, and in every bridge on the way there.
void pci_enable(const PciDevice& device, PciAccess access);

enum class PciCapability : uint8_t { power = 0x01, msi = 0x05, msi_x = 0x11 };

// The capability's offset in configuration space, or 0 if the device lacks it (6.7).
uint8_t pci_find_capability(const PciDevice& device, PciCapability wanted);

// Wakes a device that the firmware left powered down. Needs the clock.
void pci_power_on(const PciDevice& device);

// A legacy interrupt pin cannot be routed without ACPI's bytecode, so the alternative is to poll.
enum class PciInterrupt : uint8_t { none, msi, msi_x };

// Sends the device's first interrupt to `vector`. Memory access must be enabled.
PciInterrupt pci_route_interrupt(const PciDevice& device, arch::Vector vector);
