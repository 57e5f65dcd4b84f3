// An xHCI controller. The driver puts commands and transfers on rings, and rings a doorbell; the
// controller answers each with an event, and the event raises a Signal that a thread waits for.
//
// Events normally arrive on a ring that interrupts. Those of a muted thread's transfers go to a
// second ring, which never interrupts and which that thread polls, so that writing the trace to a
// disk adds nothing to the trace. With no usable interrupt, every waiter polls the first ring.
#pragma once

#include "kernel/drivers/pci.h"
#include "kernel/drivers/usb/device.h"
#include "kernel/sync/mutex.h"
#include "kernel/sync/spinlock.h"

namespace usb {

constexpr size_t MAX_DEVICES = 32; // on one controller, hubs included

enum Interrupter : uint8_t { MAIN_EVENTS, QUIET_EVENTS, INTERRUPTERS };

// What the controller reads and writes for itself.
struct ControllerMemory {
    struct alignas(PAGE_BYTES) Events : EventRing::Memory {};

    Events events[INTERRUPTERS];
    Trb commands[64];
    uint64_t contexts[1 + MAX_DEVICES]; // by slot; the first leads to the scratchpads (6.1)
};

struct ControllerOptions {
    bool interrupts = true;
    bool disks = true;
};

struct Controller : Pinned {
    // Fixed once it has started.
    const PciDevice* pci = nullptr;
    char name[8] = {}; // "usb0"
    ControllerOptions options;
    Registers operational, runtime, doorbells;
    uint8_t root_ports = 0;
    size_t context_bytes = 0;
    ControllerMemory* memory = nullptr;

    Spinlock lock{"xhci"}; // guards this group, every Signal, and every transfer in progress
    PciInterrupt interrupt = PciInterrupt::none;
    EventRing events[INTERRUPTERS];
    bool quiet_ring_works = false; // an event has come on it
    Device* by_slot[1 + MAX_DEVICES] = {};
    PhysAddr command_trb;
    Trb command_result;
    Signal command_done;
    Signal port_news{milliseconds(250)};
    Signal key_news{milliseconds(16)};
    Atomic<bool> failed;
    bool taken_over = false; // by a panic, which is alone and cannot sleep

    Mutex command_lock{"xhci command"}; // one command at a time
    RequestRing commands;

    Mutex tree_lock{"usb tree"}; // held to change the table, and by other threads to read it
    Device devices[MAX_DEVICES];

    Mutex keyboard_lock{"usb keyboards"};
    List<Device, &Device::keyboard_link> keyboards;

    bool polled() const { return interrupt == PciInterrupt::none; }
    // A hint: whatever starts just too late runs into its time-out.
    bool dead() const { return failed.load(relaxed); }
};

// ---- start.cpp ----

// Takes the controller from the firmware, resets it and runs it. Returns null, or a string literal
// that says what went wrong.
const char* start_controller(Controller& controller);

// Zeroed pages below 4 GiB, which every controller can reach. Null if memory is short.
void* allocate_dma(size_t bytes);

// ---- events.cpp ----

// The handler, whose argument is the Controller.
void controller_interrupt(void* argument);

// Where the events of a transfer must go, if the calling thread is to wait for that signal. Call it
// with the lock held.
Interrupter choose_interrupter(Controller& controller, const Signal& signal);

// Turns the controller's interrupt off for good.
void start_polling(Controller& controller);

// Sleeps until the signal is raised, and lowers it. False if `timeout` comes first.
[[nodiscard]] bool wait_for(Controller& controller, Signal& signal, Duration timeout);

// For a panic. False if it stopped a thread that was changing the rings, or running a command.
[[nodiscard]] bool take_over(Controller& controller);

// Ends the device's transfers, present and future, with Completion::none.
void mark_unplugged(Device& device);

// Stops the controller for good, with one line on the console.
void fail_controller(Controller& controller, const char* reason);

// Fails the controller if its status register shows that it has given up.
void check_health(Controller& controller);

// ---- command.cpp ----

// Empties the command ring, which is not running, and points the controller at it.
void restart_commands(Controller& controller);

// Returns the command's completion event, or zeros if there was none in time.
Trb run_command(Controller& controller, Trb command);

// Runs a command that does nothing. Goes over to polling if its answer brings no interrupt.
[[nodiscard]] bool test_commands(Controller& controller);

// Polls a register until its bits under `mask` equal `wanted`.
[[nodiscard]] bool await_bits(Registers registers, size_t offset, uint32_t mask, uint32_t wanted,
                              Duration timeout);

} // namespace usb
