#include "kernel/drivers/usb/usb.h"

#include "arch/clock.h"
#include "kernel/base/kprintf.h"
#include "kernel/drivers/block.h"
#include "kernel/drivers/bus.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/drivers/usb/port.h"
#include "kernel/lib/format.h"
#include "kernel/lib/string.h"
#include "kernel/options.h"
#include "kernel/sched/sleep.h"
#include "kernel/sched/thread.h"

namespace usb {
namespace {

constexpr size_t MAX_CONTROLLERS = 8;

// Nothing says when the last device has shown itself: a stick may need a second after its reset.
// So the first search ends after a quiet spell, and lasts longer while there is no disk.
constexpr Duration QUIET_SPELL = milliseconds(200);
constexpr Duration WAIT_FOR_A_DISK = milliseconds(1500);
constexpr Duration LONGEST_SEARCH = milliseconds(10000);

Controller* controllers[MAX_CONTROLLERS]; // fixed once usb_start() returns
size_t controller_count;

void search(Controller& controller) {
    power_root_ports(controller);
    update_tree(controller, Look::first);
    const Deadline patience{WAIT_FOR_A_DISK};
    for (const Deadline end{LONGEST_SEARCH}; !end.passed();) {
        if (wait_for(controller, controller.port_news, QUIET_SPELL))
            update_tree(controller, Look::again);
        else if (patience.passed() || !disks().empty())
            return;
    }
}

void port_thread(void* argument) {
    Controller& controller = *static_cast<Controller*>(argument);
    if (const char* fault = start_controller(controller)) {
        fail_controller(controller, fault);
        disks_search_end();
        return;
    }
    bus_attach("xhci", controller.pci->name);
    search(controller);
    disks_search_end(controller.options.disks);

    while (!controller.dead()) {
        if (wait_for(controller, controller.port_news, FOREVER))
            update_tree(controller, Look::again);
    }
    update_tree(controller, Look::again);
    bus_detach("xhci", controller.pci->name);
}

[[noreturn]] void keyboard_thread(void* argument) {
    Controller& controller = *static_cast<Controller*>(argument);
    for (;;)
        (void)wait_for(controller, controller.key_news, serve_keyboards(controller));
}

// The threads run where the interrupt arrives, which saves an IPI for each event.
bool add_controller(const PciDevice& pci, ControllerOptions options) {
    void* memory = controller_count < MAX_CONTROLLERS ? allocate_dma(sizeof(Controller)) : nullptr;
    if (memory == nullptr)
        return false;
    auto* controller = new (memory) Controller;
    controller->pci = &pci;
    controller->options = options;
    format_text(controller->name, "usb%zu", controller_count);
    controllers[controller_count++] = controller;

    char name[Thread::NAME_BYTES];
    format_text(name, "%s-keys", controller->name);
    if (thread_spawn(name, keyboard_thread, controller,
                     {.cpu = BOOT_CPU, .priority = PRIORITY_HIGH, .daemon = true}) == nullptr)
        return false;
    disks_search_begin();
    if (thread_spawn(controller->name, port_thread, controller,
                     {.cpu = BOOT_CPU, .daemon = true}) != nullptr)
        return true;
    disks_search_end();
    return false;
}

const char* describe(const Controller& controller) {
    constexpr const char* INTERRUPTS[] = {"polled", "MSI", "MSI-X"};
    return controller.dead() ? "failed" : INTERRUPTS[static_cast<size_t>(controller.interrupt)];
}

const char* describe(Speed speed) {
    constexpr const char* NAMES[] = {"?", "full", "low", "high", "super"};
    return NAMES[static_cast<size_t>(min(speed, Speed::super))];
}

void list_devices(Printer print, const Controller& controller, const Device* hub) {
    for (const Device& device : controller.devices) {
        if (!device.in_use || device.port.hub != hub)
            continue;
        const Disk* disk = device.storage.disk;
        const char* driver = device.driver != nullptr ? device.driver->name : "-";
        print("%-12s %04x:%04x  %-8s  slot %u, %s speed  %s\n", device.name, device.vendor,
              device.product, disk != nullptr ? disk->name : driver, device.slot,
              describe(device.speed), device.description);
        list_devices(print, controller, &device);
    }
}

} // namespace
} // namespace usb

// Safe mode keeps the keyboard, since under UEFI a PC may have no other way in.
void usb_start() {
    const BootOptions& boot = boot_options();
    if (same_text(boot.usb, "off"))
        return;
    const usb::ControllerOptions options{.interrupts = !boot.safe && !same_text(boot.usb, "polled"),
                                         .disks = !boot.safe};
    bool has_any = false;
    for (const PciDevice& pci : pci_devices()) {
        has_any |= pci.is_usb();
        if (pci.class_code() == PCI_CLASS_XHCI && !usb::add_controller(pci, options))
            kprintf("usb: no room for the controller at %s\n", pci.name);
    }
    if (has_any && usb::controller_count == 0) {
        kprintf("usb: this PC has only older USB controllers than xHCI, and Darter drives none.\n"
                "     No trace can be saved on the stick, and a USB keyboard may not answer.\n");
        kprintf("     A PS/2 keyboard, the serial port, `ktr show` and `ktr output text` work.\n");
    }
}

bool usb_has_keyboard() {
    for (usb::Controller* controller : Span{usb::controllers, usb::controller_count}) {
        const MutexGuard guard{controller->keyboard_lock};
        if (!controller->keyboards.empty())
            return true;
    }
    return false;
}

bool usb_has_controller() {
    return usb::controller_count != 0;
}

void usb_list(Printer print) {
    for (usb::Controller* controller : Span{usb::controllers, usb::controller_count}) {
        const MutexGuard guard{controller->tree_lock};
        print("%-12s xHCI at %s, %u ports, %s\n", controller->name, controller->pci->name,
              controller->root_ports, usb::describe(*controller));
        usb::list_devices(print, *controller, nullptr);
    }
}
