// Enumeration (USB 2.0, 9.1.2): asking a new device what it is, and finding it a driver.

#include "kernel/drivers/bus.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/sched/sleep.h"

namespace usb {
namespace {

constexpr Duration ADDRESS_RECOVERY = milliseconds(10); // USB 2.0, 9.2.6.3 asks for 2
constexpr uint16_t SMALLEST_PACKET = 8;
constexpr uint16_t LONGEST_STRING = 255;

// Null unless the device sends at least `bytes` of it. It lasts until the next control transfer.
template <typename Descriptor>
const Descriptor* read_descriptor(Device& device, DescriptorType type,
                                  uint16_t bytes = sizeof(Descriptor)) {
    const Transfer transfer = control_transfer(device, get_descriptor(type, bytes));
    const auto* descriptor = reinterpret_cast<const Descriptor*>(device.memory().reply);
    const bool whole = transfer.ok() && transfer.bytes == bytes && descriptor->type == type;
    return whole ? descriptor : nullptr;
}

// Windows reads the start of a slow device's descriptor before it sets the address, and some
// devices have met no other order. Those eight bytes also hold the size of its packets.
bool read_first_packet(Device& device) {
    if (!address_device(device, Address::none_yet))
        return false;
    const auto* start =
        read_descriptor<DeviceDescriptor>(device, DescriptorType::device, SMALLEST_PACKET);
    if (start == nullptr || start->control_packet_bytes < SMALLEST_PACKET)
        return false;
    if (device.speed == Speed::full)
        device.pipes[CONTROL_PIPE].endpoint.packet_bytes = start->control_packet_bytes;
    return true;
}

bool give_address(Device& device) {
    const bool is_slow = device.speed == Speed::low || device.speed == Speed::full;
    return open_device(device) && (!is_slow || read_first_packet(device)) &&
           address_device(device, Address::its_own);
}

// A device need not have a name. String 0 lists its languages (USB 2.0, 9.6.7).
void read_description(Device& device, uint8_t string) {
    const uint8_t* reply = device.memory().reply;
    if (string == 0 ||
        control_transfer(device, get_descriptor(DescriptorType::string, LONGEST_STRING)).bytes < 4)
        return;
    Request request = get_descriptor(DescriptorType::string, LONGEST_STRING, string);
    request.index = reply[2] | reply[3] << 8;
    const size_t received = control_transfer(device, request).bytes;
    const size_t length = min<size_t>(received, reply[0]);
    if (length > 2)
        copy_device_text(device.description, {reply + 2, length - 2}, 2);
}

bool identify(Device& device) {
    const auto* descriptor = read_descriptor<DeviceDescriptor>(device, DescriptorType::device);
    if (descriptor == nullptr)
        return false;
    device.vendor = descriptor->vendor;
    device.product = descriptor->product;
    bus_probe("usb", device.name, device.vendor, device.product);
    read_description(device, descriptor->product_string);
    return true;
}

// The first configuration, with its interfaces and endpoints. Empty if it cannot be read.
Span<const uint8_t> read_configuration(Device& device) {
    constexpr DescriptorType TYPE = DescriptorType::configuration;
    const auto* header = read_descriptor<ConfigurationDescriptor>(device, TYPE);
    if (header == nullptr)
        return {};
    const Transfer transfer = control_transfer(device, get_descriptor(TYPE, header->total_length));
    return {device.memory().reply, transfer.bytes};
}

// For the first interface that has one.
const Driver* find_driver(const Device& device, Span<const uint8_t> descriptors,
                          Interface& interface) {
    const Driver* const drivers[] = {&HUB_DRIVER, &KEYBOARD_DRIVER, &STORAGE_DRIVER};
    while (next_interface(descriptors, interface)) {
        for (const Driver* driver : drivers) {
            const bool allowed = driver != &STORAGE_DRIVER || device.controller().options.disks;
            if (allowed && driver->matches(interface))
                return driver;
        }
    }
    return nullptr;
}

bool open_pipes(Device& device, const Interface& interface, TransferType type) {
    return open_pipe(device, interface.find(type, DIRECTION_IN)) &&
           (type != TransferType::bulk || open_pipe(device, interface.find(type, 0)));
}

} // namespace

const char* enumerate(Device& device) {
    if (!give_address(device))
        return "the device takes no address";
    sleep_for(ADDRESS_RECOVERY);
    if (!identify(device))
        return "the device does not say what it is";
    const Span<const uint8_t> descriptors = read_configuration(device);
    if (descriptors.size() < sizeof(ConfigurationDescriptor))
        return "the device has no configuration";

    Interface interface;
    const Driver* driver = find_driver(device, descriptors, interface);
    if (driver == nullptr)
        return nullptr;
    // The controller must accept the endpoints before the device is told to use them (4.3.5).
    if (!open_pipes(device, interface, driver->pipes))
        return "the device has no usable endpoints";
    const uint8_t value =
        reinterpret_cast<const ConfigurationDescriptor*>(descriptors.data())->value;
    if (!control_transfer(device, {FOR_DEVICE, SET_CONFIGURATION, value}).ok())
        return "the device refuses its configuration";

    device.interface = interface.number;
    device.driver = driver;
    const char* fault = driver->attach(device);
    if (fault != nullptr)
        device.driver = nullptr;
    else
        bus_attach(driver->name, device.name);
    return fault;
}

} // namespace usb
