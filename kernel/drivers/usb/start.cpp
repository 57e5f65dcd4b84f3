// Bringing a controller up (4.2), from whatever state the firmware left it in.

#include "kernel/base/kprintf.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/interrupt.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "kernel/sched/sleep.h"

namespace usb {
namespace {

constexpr Duration HAND_OFF_TIMEOUT = milliseconds(1000); // 4.22.1
constexpr Duration HALT_TIMEOUT = milliseconds(1000);     // 5.4.1 allows 16 ms; some need more
constexpr Duration RESET_TIMEOUT = milliseconds(5000);

// The USB Legacy Support capability (7.1)
constexpr uint32_t LEGACY_SUPPORT = 1;
constexpr uint32_t BIOS_OWNED = 1 << 16;
constexpr uint32_t OS_OWNED = 1 << 24;
constexpr size_t LEGACY_CONTROL = 4;
constexpr uint32_t SMI_ENABLES = 0xe011;
constexpr uint32_t SMI_EVENTS = 7U << 29; // writing 1 clears each

// In the configuration space of Intel's 7, 8 and 9 Series chipsets.
constexpr uint16_t INTEL = 0x8086;
constexpr uint8_t USB2_ROUTING = 0xd0;
constexpr uint8_t USB2_ROUTABLE = 0xd4;
constexpr uint8_t SUPERSPEED_ENABLE = 0xd8;
constexpr uint8_t SUPERSPEED_CAPABLE = 0xdc;

constexpr uint32_t INTERRUPT_SPACING = 160; // in units of 250 ns (5.5.2.2)

// Until it is asked to stop, a BIOS drives the controller itself, to imitate a PS/2 keyboard.
void take_from_firmware(const Controller& controller, Registers legacy) {
    legacy.change(0, 0, OS_OWNED);
    if (!await_bits(legacy, 0, BIOS_OWNED, 0, HAND_OFF_TIMEOUT)) {
        kprintf("%s: the firmware does not let go; taking over anyway\n", controller.name);
        legacy.change(0, BIOS_OWNED, 0);
    }
    legacy.change(LEGACY_CONTROL, SMI_ENABLES, SMI_EVENTS);
}

// The offset of an extended capability (7), or 0.
size_t find_capability(Registers capabilities, size_t mapped_bytes, uint32_t id) {
    size_t step = 4 * size_t{field(capabilities.read(HCCPARAMS1), 31, 16)};
    for (size_t offset = step; step != 0 && offset + 8 <= mapped_bytes; offset += step) {
        const uint32_t header = capabilities.read(offset);
        if (field(header, 7, 0) == id)
            return offset;
        step = 4 * size_t{field(header, 15, 8)};
    }
    return 0;
}

// Intel's chipsets that also have an EHCI controller give it the sockets at first.
void take_ports_from_ehci(const PciDevice& xhci) {
    bool shares_ports = false;
    for (const PciDevice& other : pci_devices())
        shares_ports |= other.vendor == INTEL && other.class_code() == PCI_CLASS_EHCI;
    if (xhci.vendor != INTEL || !shares_ports)
        return;
    // In this order, so that a USB 3 device does not settle for USB 2.
    pci_write32(xhci, SUPERSPEED_ENABLE, pci_read32(xhci, SUPERSPEED_CAPABLE));
    pci_write32(xhci, USB2_ROUTING, pci_read32(xhci, USB2_ROUTABLE));
}

// False if the capability registers describe something that does not fit in the mapping.
bool find_registers(Controller& controller, Registers capabilities, size_t mapped_bytes) {
    const uint32_t operational = field(capabilities.read(CAPLENGTH), 7, 0);
    const uint32_t runtime = align_down(capabilities.read(RTSOFF), 32);
    const uint32_t doorbells = align_down(capabilities.read(DBOFF), 4);
    controller.root_ports = field(capabilities.read(HCSPARAMS1), 31, 24);
    if (operational == 0 || operational + portsc(controller.root_ports + 1) > mapped_bytes ||
        runtime > mapped_bytes - interrupter(INTERRUPTERS) ||
        doorbells > mapped_bytes - doorbell(1 + MAX_DEVICES))
        return false;
    controller.operational = capabilities.at(operational);
    controller.runtime = capabilities.at(runtime);
    controller.doorbells = capabilities.at(doorbells);
    const bool large = (capabilities.read(HCCPARAMS1) & HCCPARAMS1_LARGE_CONTEXTS) != 0;
    controller.context_bytes = large ? 64 : 32;
    return true;
}

bool reset(Registers operational) {
    if (!await_bits(operational, USBSTS, USBSTS_NOT_READY, 0, RESET_TIMEOUT))
        return false;
    operational.change(USBCMD, USBCMD_RUN | USBCMD_INTERRUPTS, 0);
    if (!await_bits(operational, USBSTS, USBSTS_HALTED, USBSTS_HALTED, HALT_TIMEOUT))
        return false;
    operational.change(USBCMD, 0, USBCMD_RESET);
    sleep_for(milliseconds(1)); // some of Intel's hang the machine if they are read sooner
    return await_bits(operational, USBCMD, USBCMD_RESET, 0, RESET_TIMEOUT) &&
           await_bits(operational, USBSTS, USBSTS_NOT_READY, 0, RESET_TIMEOUT);
}

// Pages that the controller asks for, to use as it likes (4.20).
bool give_scratchpads(Controller& controller, uint32_t parameters) {
    const size_t count = field(parameters, 25, 21) << 5 | field(parameters, 31, 27);
    if (count == 0)
        return true;
    auto* table = static_cast<uint64_t*>(allocate_dma(count * sizeof(uint64_t)));
    const void* pages = allocate_dma(count * PAGE_BYTES);
    if (table == nullptr || pages == nullptr)
        return false;
    for (size_t i = 0; i < count; i++)
        table[i] = arch::to_physical(pages).value + i * PAGE_BYTES;
    controller.memory->contexts[0] = arch::to_physical(table).value;
    return true;
}

bool give_memory(Controller& controller, Registers capabilities) {
    controller.memory = static_cast<ControllerMemory*>(allocate_dma(sizeof(ControllerMemory)));
    if (controller.memory == nullptr ||
        !give_scratchpads(controller, capabilities.read(HCSPARAMS2)))
        return false;
    const uint32_t slots = min<uint32_t>(field(capabilities.read(HCSPARAMS1), 7, 0), MAX_DEVICES);
    controller.operational.change(CONFIG, CONFIG_SLOTS, slots);
    controller.operational.write64(DCBAAP, arch::to_physical(controller.memory->contexts).value);
    restart_commands(controller);
    return true;
}

void set_up_events(Controller& controller, Registers capabilities) {
    const Registers main = controller.runtime.at(interrupter(MAIN_EVENTS));
    controller.events[MAIN_EVENTS].init(main, controller.memory->events[MAIN_EVENTS]);

    // With only one interrupter, polling is the only way to keep the trace's own writes quiet.
    const bool enough = field(capabilities.read(HCSPARAMS1), 18, 8) >= INTERRUPTERS;
    if (!enough || !controller.options.interrupts)
        return;
    controller.events[QUIET_EVENTS].init(controller.runtime.at(interrupter(QUIET_EVENTS)),
                                         controller.memory->events[QUIET_EVENTS]);
    const arch::Vector vector = interrupt_register("xhci", controller_interrupt, &controller);
    controller.interrupt = pci_route_interrupt(*controller.pci, vector);
    if (controller.polled())
        return;
    main.write(IMOD, INTERRUPT_SPACING);
    main.change(IMAN, 0, IMAN_ENABLE);
    controller.operational.change(USBCMD, 0, USBCMD_INTERRUPTS);
}

const char* run(Controller& controller, Registers capabilities) {
    if (!reset(controller.operational))
        return "the controller does not reset";
    if ((controller.operational.read(PAGESIZE) & PAGESIZE_4K) == 0)
        return "the controller cannot use 4 KiB pages";
    pci_enable(*controller.pci, PciAccess::dma);
    if (!give_memory(controller, capabilities))
        return "out of memory";
    set_up_events(controller, capabilities);
    controller.operational.change(USBCMD, 0, USBCMD_RUN);
    if (!await_bits(controller.operational, USBSTS, USBSTS_HALTED, 0, HALT_TIMEOUT))
        return "the controller does not start";
    return test_commands(controller) ? nullptr : "the controller ignores commands";
}

} // namespace

const char* start_controller(Controller& controller) {
    const PciDevice& pci = *controller.pci;
    pci_power_on(pci);
    const PciBar bar = pci_bar(pci, 0);
    if (bar.kind != PciBar::Kind::memory || bar.bytes < PAGE_BYTES)
        return "the firmware gave the controller no address";
    const size_t bytes = min<uint64_t>(bar.bytes, MIB);
    const Registers capabilities{
        static_cast<volatile uint8_t*>(arch::map_device({bar.address}, bytes))};
    if (capabilities.base == nullptr)
        return "the controller's registers cannot be mapped";
    pci_enable(pci, PciAccess::memory);
    if (!find_registers(controller, capabilities, bytes))
        return "the controller does not answer";

    if (const size_t legacy = find_capability(capabilities, bytes, LEGACY_SUPPORT))
        take_from_firmware(controller, capabilities.at(legacy));
    take_ports_from_ehci(pci);
    return run(controller, capabilities);
}

void* allocate_dma(size_t bytes) {
    bytes = align_up(bytes, PAGE_BYTES);
    const PhysAddr pages = page_alloc_contiguous(bytes / PAGE_BYTES);
    return pages ? memset(arch::to_virtual(pages), 0, bytes) : nullptr;
}

} // namespace usb
