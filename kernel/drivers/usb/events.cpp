// From the controller's events to the threads that wait for them. Only the interrupt handler wakes
// a thread for an event. A poller just raises the signals, so that a muted one hides no wakeup.

#include "arch/clock.h"
#include "kernel/base/kprintf.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/sched/sleep.h"
#include "ktr/event.h"
#include "ktr/mute.h"

KTR_EVENT(bus, interrupt, "REQ=%u SLOT=%u WHAT=%s CODE=%u", uint32_t, uint8_t, const char*,
          uint8_t);

namespace usb {
namespace {

constexpr Duration SHORTEST_NAP = microseconds(125); // one microframe

Device* device_of(const Controller& controller, const Trb& event) {
    return event.slot() <= MAX_DEVICES ? controller.by_slot[event.slot()] : nullptr;
}

// Null for an event that comes too late: its transfer was cancelled.
Pipe* pipe_of(Device& device, const Trb& event) {
    const PhysAddr trb{event.parameter};
    for (Pipe& pipe : device.pipes) {
        if (pipe.busy && pipe.index() == event.endpoint() &&
            (trb == pipe.first_trb || trb == pipe.data_trb || trb == pipe.last_trb))
            return &pipe;
    }
    return nullptr;
}

Signal* note_transfer(Controller& controller, const Trb& event) {
    Device* device = device_of(controller, event);
    Pipe* pipe = device != nullptr ? pipe_of(*device, event) : nullptr;
    const Completion code = event.completion();
    if (pipe == nullptr ||
        (code >= Completion::stopped && code <= Completion::stopped_short_packet))
        return nullptr;

    const PhysAddr trb{event.parameter};
    if (trb == pipe->data_trb)
        pipe->result.bytes = pipe->bytes_asked - min<size_t>(event.bytes_left(), pipe->bytes_asked);
    const bool ok = code == Completion::success || code == Completion::short_packet;
    if (ok && trb != pipe->last_trb)
        return nullptr; // a control transfer's status stage is still to come
    pipe->result.completion = ok ? Completion::success : code;
    pipe->busy = false;
    return pipe->signal;
}

Signal* note_command(Controller& controller, const Trb& event) {
    if (PhysAddr{event.parameter} != controller.command_trb ||
        event.completion() == Completion::command_ring_stopped)
        return nullptr;
    controller.command_result = event;
    return &controller.command_done;
}

// Records what the event says. Returns the signal that it raises, if any.
Signal* note_event(Controller& controller, const Trb& event) {
    Signal* signal = &controller.port_news; // whose waiter also checks the controller's health
    if (event.type() == TrbType::transfer_event)
        signal = note_transfer(controller, event);
    else if (event.type() == TrbType::command_event)
        signal = note_command(controller, event);
    if (signal != nullptr)
        signal->raised = true;
    return signal;
}

void poll(Controller& controller, EventRing& ring) {
    bool any = false;
    for (Trb event; ring.pop(event); any = true)
        note_event(controller, event);
    if (any)
        ring.acknowledge();
    controller.quiet_ring_works |= any && &ring == &controller.events[QUIET_EVENTS];
}

const char* subject_of(const Trb& event) {
    switch (event.type()) {
    case TrbType::transfer_event:
        return "transfer";
    case TrbType::command_event:
        return "command";
    case TrbType::port_event:
        return "port";
    default:
        return "controller";
    }
}

uint32_t request_of(const Controller& controller, const Trb& event) {
    const Device* device = device_of(controller, event);
    return device != nullptr ? device->request : 0;
}

// The transfer that a panic found in progress may end on either ring.
bool spin_for_signal(Controller& controller, Signal& signal, Duration timeout) {
    const bool raised = spin_until(timeout, [&] {
        poll(controller, controller.events[MAIN_EVENTS]);
        if (!controller.polled())
            poll(controller, controller.events[QUIET_EVENTS]);
        return signal.raised;
    });
    signal.raised = false;
    return raised;
}

void raise(Signal& signal) {
    signal.raised = true;
    wakeup(&signal);
}

} // namespace

void controller_interrupt(void* argument) {
    Controller& controller = *static_cast<Controller*>(argument);
    const SpinGuard guard{controller.lock};
    // A message-signalled interrupt clears the interrupter's own pending bit (5.5.2.1).
    controller.operational.write(USBSTS, USBSTS_INTERRUPT);
    EventRing& ring = controller.events[MAIN_EVENTS];
    for (Trb event; ring.pop(event);) {
        KTR_LOG(bus_interrupt, request_of(controller, event), event.slot(), subject_of(event),
                static_cast<uint8_t>(event.completion()));
        if (const Signal* signal = note_event(controller, event))
            wakeup(signal);
    }
    ring.acknowledge();
}

void start_polling(Controller& controller) {
    const SpinGuard guard{controller.lock};
    controller.operational.change(USBCMD, USBCMD_INTERRUPTS, 0);
    controller.interrupt = PciInterrupt::none;
    raise(controller.key_news); // the keyboards' thread may be waiting for an interrupt
}

Interrupter choose_interrupter(Controller& controller, const Signal& signal) {
    if (controller.polled() || !(signal.quiet || trace_muted()))
        return MAIN_EVENTS;
    // Nobody reads this ring between transfers, so it may hold the end of a cancelled one.
    poll(controller, controller.events[QUIET_EVENTS]);
    return QUIET_EVENTS;
}

bool wait_for(Controller& controller, Signal& signal, Duration timeout) {
    if (controller.taken_over)
        return spin_for_signal(controller, signal, timeout);
    const Deadline deadline{timeout};
    const SpinGuard guard{controller.lock};
    const bool polling = controller.polled() || signal.quiet || trace_muted();
    EventRing& ring = controller.events[controller.polled() ? MAIN_EVENTS : QUIET_EVENTS];
    uint64_t nap = polling ? SHORTEST_NAP.microseconds : FOREVER.microseconds;
    for (;;) {
        if (polling)
            poll(controller, ring);
        if (signal.raised || deadline.passed())
            break;
        const uint64_t left = deadline.remaining().microseconds;
        ssleep(&signal, controller.lock, "usb", microseconds(min(nap, left)));
        if (polling)
            nap = min(2 * nap, signal.longest_nap.microseconds);
    }
    const bool raised = signal.raised;
    signal.raised = false;
    return raised;
}

// The loads are relaxed: every other CPU has stopped.
bool take_over(Controller& controller) {
    controller.taken_over = controller.lock.holder.load(relaxed) == 0 &&
                            controller.command_lock.owner.load(relaxed) == nullptr;
    return controller.taken_over;
}

void mark_unplugged(Device& device) {
    const SpinGuard guard{device.controller().lock};
    device.unplugged.store(true, relaxed); // the lock orders it against the start of a transfer
    for (Pipe& pipe : device.pipes) {
        if (pipe.busy)
            raise(*pipe.signal);
        pipe.busy = false;
    }
}

void fail_controller(Controller& controller, const char* reason) {
    if (controller.failed.exchange(true, relaxed)) // the lock below orders it for port_news
        return;
    kprintf("%s: %s\n", controller.name, reason);
    if (controller.operational.base != nullptr)
        controller.operational.write(USBCMD, 0);
    if (controller.taken_over)
        return; // there is nobody to wake
    const SpinGuard guard{controller.lock};
    raise(controller.port_news);
}

void check_health(Controller& controller) {
    constexpr uint32_t FATAL = USBSTS_HALTED | USBSTS_SYSTEM_ERROR | USBSTS_INTERNAL_ERROR;
    if ((controller.operational.read(USBSTS) & FATAL) != 0)
        fail_controller(controller, "the controller has stopped");
}

} // namespace usb
