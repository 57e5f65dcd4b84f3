// Transfers (4.11.2). A buffer never crosses a 64 KiB boundary, so one TRB always describes it.

#include "kernel/base/kprintf.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/sched/sleep.h"
#include "ktr/event.h"

KTR_EVENT(bus, dma, "REQ=%u SLOT=%u DIR=%s PA=%llx SIZE=%zu", uint32_t, uint8_t, const char*,
          PhysAddr, size_t);

namespace usb {
namespace {

// Flags of a transfer TRB (6.4.1)
constexpr uint32_t EVENT_IF_SHORT = 1 << 2;
constexpr uint32_t EVENT_AT_END = 1 << 5;
constexpr uint32_t DATA_IN_TRB = 1 << 6;
constexpr uint32_t STAGE_IS_IN = 1 << 16;
constexpr uint32_t SETUP_HAS_DATA_IN = 3 << 16;

constexpr Duration CONTROL_TIMEOUT = milliseconds(5000); // USB 2.0, 9.2.6.1
constexpr uint8_t MOST_ERRORS = 8;
constexpr Duration PAUSE_AFTER_ERROR = milliseconds(50);

// A transfer TRB's status word.
uint32_t trb_status(size_t bytes, Interrupter target) {
    return static_cast<uint32_t>(bytes) | uint32_t{target} << 22;
}

PhysAddr queue_dma(Pipe& pipe, Span<uint8_t> buffer, Interrupter target, uint32_t control) {
    const PhysAddr address = arch::to_physical(buffer.data());
    const bool in = pipe.index() % 2 == 1;
    KTR_LOG(bus_dma, pipe.device->request, pipe.device->slot, in ? "in" : "out", address,
            buffer.size());
    return pipe.ring.push({address.value, trb_status(buffer.size(), target), control});
}

// The setup stage, a data stage if the request has one, and a status stage in the other direction.
void queue_stages(Pipe& pipe, Request request, Span<uint8_t> reply, Interrupter target) {
    const bool has_data = !reply.empty();
    pipe.first_trb = pipe.ring.push(
        {__builtin_bit_cast(uint64_t, request), trb_status(sizeof(request), target),
         trb_control(TrbType::setup_stage) | DATA_IN_TRB | (has_data ? SETUP_HAS_DATA_IN : 0)});
    const uint32_t data = trb_control(TrbType::data_stage) | STAGE_IS_IN | EVENT_IF_SHORT;
    pipe.data_trb = has_data ? queue_dma(pipe, reply, target, data) : PhysAddr{};
    pipe.last_trb = pipe.ring.push(
        {0, trb_status(0, target),
         trb_control(TrbType::status_stage) | EVENT_AT_END | (has_data ? 0 : STAGE_IS_IN)});
}

// `request` is for the control pipe. False if the device has gone.
bool start_transfer(Pipe& pipe, Span<uint8_t> buffer, Request request = {}) {
    Device& device = *pipe.device;
    Controller& controller = device.controller();
    const SpinGuard guard{controller.lock};
    if (device.gone() || controller.dead())
        return false;

    const Interrupter target = choose_interrupter(controller, *pipe.signal);
    if (pipe.endpoint.type == TransferType::control) {
        queue_stages(pipe, request, buffer, target);
    } else {
        const uint32_t control = trb_control(TrbType::normal) | EVENT_AT_END;
        pipe.first_trb = pipe.data_trb = pipe.last_trb = queue_dma(pipe, buffer, target, control);
    }
    device.transfers++;
    pipe.busy = true;
    pipe.done.raised = false;
    pipe.bytes_asked = buffer.size();
    pipe.result = {Completion::none, buffer.size()};
    controller.doorbells.write(doorbell(device.slot), pipe.index());
    return true;
}

// Leaves the controller's end of the pipe ready for another transfer, whatever became of this one.
Transfer finish_transfer(Pipe& pipe, Duration timeout) {
    Controller& controller = pipe.device->controller();
    const bool ended = wait_for(controller, pipe.done, timeout);
    if (ended && pipe.result.ok())
        return pipe.result;
    check_health(controller);
    if (!pipe.device->gone())
        cancel_transfer(pipe);
    return {ended ? pipe.result.completion : Completion::none, 0};
}

bool listen(Device& device) {
    Pipe& pipe = device.pipes[IN_PIPE];
    const Span<uint8_t> message{device.memory().message};
    return start_transfer(pipe, message.first(min<size_t>(pipe.endpoint.packet_bytes, KIB)));
}

bool is_busy(const Pipe& pipe) {
    const SpinGuard guard{pipe.device->controller().lock};
    return pipe.busy;
}

} // namespace

Transfer control_transfer(Device& device, Request request) {
    const MutexGuard guard{device.control_lock};
    Pipe& pipe = device.pipes[CONTROL_PIPE];
    const Span<uint8_t> reply{device.memory().reply};
    request.length = min<size_t>(request.length, reply.size());
    if (!start_transfer(pipe, reply.first(request.length), request))
        return {};
    return finish_transfer(pipe, CONTROL_TIMEOUT);
}

Transfer bulk_transfer(Pipe& pipe, Span<uint8_t> buffer, Duration timeout) {
    return start_transfer(pipe, buffer) ? finish_transfer(pipe, timeout) : Transfer{};
}

void test_quiet_events(Device& device) {
    Controller& controller = device.controller();
    if (controller.polled() || controller.quiet_ring_works)
        return;
    Signal& done = device.pipes[CONTROL_PIPE].done;
    done.quiet = true;
    control_transfer(device, get_descriptor(DescriptorType::device, sizeof(DeviceDescriptor)));
    done.quiet = false;
    if (controller.quiet_ring_works || device.gone())
        return;
    start_polling(controller);
    kprintf("%s: the controller's second event ring does not work; polling instead\n",
            controller.name);
}

bool clear_halt(Pipe& pipe) {
    const Request request{FOR_ENDPOINT, CLEAR_FEATURE, ENDPOINT_HALT, pipe.endpoint.address};
    if (pipe.device->gone())
        return false;
    cancel_transfer(pipe);
    return reopen_pipe(pipe) && control_transfer(*pipe.device, request).ok();
}

bool start_listening(Device& device, Signal& signal) {
    device.pipes[IN_PIPE].signal = &signal;
    return listen(device);
}

bool take_news(Device& device, void (*handle)(Device& device, Span<const uint8_t> news)) {
    Pipe& pipe = device.pipes[IN_PIPE];
    if (device.errors == MOST_ERRORS || device.gone())
        return false;
    if (is_busy(pipe))
        return true;

    if (pipe.result.ok()) {
        device.errors = 0;
        handle(device, {device.memory().message, pipe.result.bytes});
    } else if (++device.errors == MOST_ERRORS) {
        kprintf("%s: the %s keeps failing; plug it in again\n", device.name, device.driver->name);
        return false;
    } else {
        sleep_for(PAUSE_AFTER_ERROR); // most errors are the first sign of an unplugging
        (void)clear_halt(pipe);       // if this fails, so will the next transfer
    }
    return listen(device);
}

} // namespace usb
