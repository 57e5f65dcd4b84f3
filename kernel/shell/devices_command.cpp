#include "kernel/shell/devices_command.h"

#include "kernel/drivers/block.h"
#include "kernel/drivers/pci.h"
#include "kernel/drivers/usb/usb.h"
#include "kernel/shell/command.h"

namespace {

constexpr Duration PATIENCE = milliseconds(15000);

const char* describe_class(const PciDevice& device) {
    // PCI Local Bus 3.0, appendix D
    constexpr const char* BASE_CLASSES[] = {
        "other",  "storage", "network", "display", "multimedia", "memory",     "bridge",
        "serial", "system",  "input",   "dock",    "processor",  "serial bus", "wireless"};
    if (device.class_code() == PCI_CLASS_XHCI)
        return "USB (xHCI)";
    if (device.is_usb())
        return "USB (not xHCI: no driver)";
    const Span<const char* const> names{BASE_CLASSES};
    return names[device.base_class < names.size() ? device.base_class : 0];
}

bool list_devices(Arguments /*arguments*/) {
    print_devices(kprintf);
    return true;
}
SHELL_COMMAND(list_devices, "devices", "", 0, 0, "list PCI devices, USB devices and disks");

} // namespace

void print_devices(Printer print) {
    if (!disks_wait_until_settled(PATIENCE))
        print("devices: the search for USB devices is still going on\n");
    for (const PciDevice& device : pci_devices()) {
        print("pci %-8s %04x:%04x  %s\n", device.name, device.vendor, device.product,
              describe_class(device));
    }
    usb_list(print);
    for (const Disk& disk : disks()) {
        const unsigned long long sectors = disk.sectors;
        print("%-12s %llu MiB, %llu sectors of %u bytes  %s%s\n", disk.name,
              sectors * disk.sector_bytes / MIB, sectors, disk.sector_bytes, disk.model,
              disk_present(disk) ? "" : " (unplugged)");
    }
}
