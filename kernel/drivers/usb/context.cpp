// Contexts (6.2): the controller's records of a device and of each of its endpoints. The driver
// never writes them. It fills in an input context, and a command copies the parts that it flags.

#include "kernel/drivers/usb/controller.h"
#include "kernel/drivers/usb/port.h"
#include "kernel/lib/string.h"

namespace usb {
namespace {

// 6.2.5.1. Bit 0 is the slot context, and the others are endpoints by index.
struct InputFlags {
    uint32_t drop;
    uint32_t add;
};
constexpr uint32_t SLOT_FLAG = 1 << 0;

// 6.2.2
struct SlotContext {
    uint32_t route : 20, speed : 4, : 1, multi_translator : 1, is_hub : 1, last_endpoint : 5;
    uint32_t exit_latency : 16, root_port : 8, hub_ports : 8;
    uint32_t translator_slot : 8, translator_port : 8, think_time : 2, : 4, interrupter : 10;
    uint32_t address : 8, : 24;
};

// 6.2.3
struct EndpointContext {
    uint32_t state : 3, : 13, interval : 8, : 8;
    uint32_t : 1, retries : 2, type : 3, : 2, extra_packets : 8, packet_bytes : 16;
    uint64_t ring_position;
    uint32_t average_bytes : 16, bytes_per_interval : 16;
};
constexpr uint32_t STATE_HALTED = 2;
constexpr uint32_t TYPE_IN = 4; // added to the TransferType; a control endpoint has it too

// The contexts are an array, whose stride depends on the controller.
template <typename Context>
Context& context_at(const Device& device, uint8_t* array, size_t index) {
    return *reinterpret_cast<Context*>(array + index * device.controller().context_bytes);
}

// A high-speed hub translates for the slower devices below it, however far below they are. Returns
// its port that leads to the device, or one with no hub.
Port translator_of(const Device& device) {
    if (device.speed != Speed::low && device.speed != Speed::full)
        return {};
    for (Port port = device.port; port.hub != nullptr; port = port.hub->port) {
        if (port.hub->speed == Speed::high)
            return port;
    }
    return {};
}

// After a transfer that did not finish (4.6.8). The address is 0 until the device has taken one.
void release_translator(const Pipe& pipe) {
    const Device& device = *pipe.device;
    const auto& slot = context_at<SlotContext>(device, device.memory().output_context, 0);
    if (Device* hub = translator_of(device).hub)
        clear_translator(*hub, slot.address, pipe.endpoint);
}

void describe_slot(const Device& device, SlotContext& slot) {
    // The route has four bits for each hub on the way, the nearest to the controller lowest.
    Port port = device.port;
    for (; port.hub != nullptr; port = port.hub->port)
        slot.route = slot.route << 4 | min<uint32_t>(port.number, 15);
    slot.root_port = port.number;
    slot.speed = static_cast<uint32_t>(device.speed);
    if (const Port translator = translator_of(device); translator.hub != nullptr) {
        slot.translator_slot = translator.hub->slot;
        slot.translator_port = translator.number;
    }

    slot.is_hub = device.hub.ports != 0 ? 1 : 0;
    slot.hub_ports = device.hub.ports;
    slot.think_time = device.hub.think_time;
    for (const Pipe& pipe : device.pipes)
        slot.last_endpoint = max<uint32_t>(slot.last_endpoint, pipe.index());
}

// As a power of two of microframes. A slow device states it in frames of eight (6.2.3.6).
uint32_t polling_interval(Speed speed, uint32_t stated) {
    stated = max(stated, 1U);
    if (speed == Speed::low || speed == Speed::full)
        return 31 - __builtin_clz(stated * 8);
    return min(stated, 16U) - 1;
}

void describe_endpoint(const Pipe& pipe, EndpointContext& context) {
    const Endpoint& endpoint = pipe.endpoint;
    context.type = static_cast<uint32_t>(endpoint.type) + (pipe.index() % 2 == 1 ? TYPE_IN : 0);
    context.retries = 3;
    context.packet_bytes = endpoint.packet_bytes;
    context.extra_packets = endpoint.extra_packets;
    context.ring_position = pipe.ring.position();
    context.average_bytes = endpoint.type == TransferType::bulk ? 3 * KIB : 8; // 4.14.1.1
    if (endpoint.type == TransferType::interrupt) {
        context.interval = polling_interval(pipe.device->speed, endpoint.interval);
        context.bytes_per_interval = endpoint.packet_bytes * (endpoint.extra_packets + 1);
    }
}

uint32_t flag_of(const Pipe& pipe) {
    return 1U << pipe.index();
}

bool device_command(const Device& device, TrbType type, uint8_t endpoint = 0,
                    uint64_t parameter = 0, uint32_t options = 0) {
    const Trb command{parameter, 0, trb_control(type, device.slot, endpoint) | options};
    return run_command(device.controller(), command).completion() == Completion::success;
}

// Describes the device and that pipe, and has the controller take them in.
bool send_contexts(const Pipe& pipe, TrbType type, InputFlags flags, uint32_t options = 0) {
    const Device& device = *pipe.device;
    uint8_t* input = device.memory().input_context;
    memset(input, 0, sizeof(DeviceMemory::input_context));
    context_at<InputFlags>(device, input, 0) = flags;
    describe_slot(device, context_at<SlotContext>(device, input, 1));
    describe_endpoint(pipe, context_at<EndpointContext>(device, input, 1 + pipe.index()));
    return device_command(device, type, 0, arch::to_physical(input).value, options);
}

Pipe& make_pipe(Device& device, PipeNumber number, const Endpoint& endpoint) {
    Pipe& pipe = device.pipes[number];
    pipe.device = &device;
    pipe.endpoint = endpoint;
    pipe.ring.init(device.memory().rings[number]);
    return pipe;
}

// Only at full speed is this a guess, which the device's descriptor will correct (4.3).
uint16_t first_packet_bytes(const Device& device) {
    if (device.is_superspeed())
        return 512;
    return device.speed == Speed::low ? 8 : 64;
}

void assign_slot(Controller& controller, uint8_t slot, Device* device) {
    const SpinGuard guard{controller.lock};
    controller.by_slot[slot] = device;
    controller.memory->contexts[slot] =
        device != nullptr ? arch::to_physical(device->memory().output_context).value : 0;
}

} // namespace

bool open_device(Device& device) {
    const Trb event = run_command(device.controller(), {0, 0, trb_control(TrbType::enable_slot)});
    if (event.completion() != Completion::success || event.slot() == 0 ||
        event.slot() > MAX_DEVICES)
        return false;
    device.slot = event.slot();
    assign_slot(device.controller(), device.slot, &device);
    make_pipe(device, CONTROL_PIPE, {.packet_bytes = first_packet_bytes(device)});
    return true;
}

bool address_device(Device& device, Address address) {
    constexpr uint32_t BLOCK_SET_ADDRESS = 1 << 9; // 6.4.3.4
    const Pipe& pipe = device.pipes[CONTROL_PIPE];
    if (send_contexts(pipe, TrbType::address_device, {0, SLOT_FLAG | flag_of(pipe)},
                      address == Address::none_yet ? BLOCK_SET_ADDRESS : 0))
        return true;
    release_translator(pipe); // 4.6.5
    return false;
}

void close_device(Device& device) {
    if (device.slot == 0)
        return;
    // A slot may be disabled only once its endpoints are idle (4.6.4).
    for (const Pipe& pipe : device.pipes) {
        if (pipe.device != nullptr)
            device_command(device, TrbType::stop_endpoint, pipe.index());
    }
    device_command(device, TrbType::disable_slot);
    assign_slot(device.controller(), device.slot, nullptr);
}

bool open_pipe(Device& device, const Endpoint* endpoint) {
    if (endpoint == nullptr)
        return false;
    const Pipe& pipe = make_pipe(device, endpoint->is_in() ? IN_PIPE : OUT_PIPE, *endpoint);
    return send_contexts(pipe, TrbType::configure_endpoint, {0, SLOT_FLAG | flag_of(pipe)});
}

bool declare_hub(Device& device) {
    return send_contexts(device.pipes[CONTROL_PIPE], TrbType::configure_endpoint, {0, SLOT_FLAG});
}

void cancel_transfer(Pipe& pipe) {
    const Device& device = *pipe.device;
    const auto& context =
        context_at<EndpointContext>(device, device.memory().output_context, pipe.index());
    // An error halts the endpoint, perhaps just as we try to stop it (4.8.3).
    if (context.state == STATE_HALTED ||
        !device_command(device, TrbType::stop_endpoint, pipe.index()))
        device_command(device, TrbType::reset_endpoint, pipe.index());
    release_translator(pipe);
    device_command(device, TrbType::set_dequeue, pipe.index(), pipe.ring.position());

    const SpinGuard guard{device.controller().lock};
    pipe.busy = false;
}

// Reset Endpoint would do it only for a halted endpoint. Dropping and adding always does (4.6.8).
bool reopen_pipe(Pipe& pipe) {
    const InputFlags flags{flag_of(pipe), SLOT_FLAG | flag_of(pipe)};
    return send_contexts(pipe, TrbType::configure_endpoint, flags);
}

} // namespace usb
