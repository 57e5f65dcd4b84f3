// A USB device, and the pipes that lead to its endpoints. A pipe carries one transfer at a time,
// for one thread at a time. Only the controller's own thread makes and removes devices.
#pragma once

#include "kernel/drivers/usb/protocol.h"
#include "kernel/drivers/usb/ring.h"
#include "kernel/lib/atomic.h"
#include "kernel/lib/list.h"
#include "kernel/sync/mutex.h"

struct Disk;

namespace usb {

struct Controller;
struct Device;

// Something that one thread waits for: see wait_for(). The controller's lock guards it.
struct Signal {
    Duration longest_nap = milliseconds(8); // between two looks, when no interrupt will come
    bool raised = false;
    bool quiet = false; // it is awaited as a muted thread would: see controller.h
};

// A socket. It is on the controller itself if `hub` is null.
struct Port {
    Controller* controller = nullptr;
    Device* hub = nullptr;
    uint8_t number = 0; // from 1

    bool operator==(const Port&) const = default;
};

struct Transfer {
    Completion completion = Completion::none;
    size_t bytes = 0;

    bool ok() const { return completion == Completion::success; }
};

struct Pipe {
    Device* device = nullptr;
    Endpoint endpoint;
    RequestRing ring;
    Signal done;
    Signal* signal = &done; // what the end of a transfer raises

    // The transfer in progress. The controller's lock guards these.
    bool busy = false;
    PhysAddr first_trb, data_trb, last_trb;
    size_t bytes_asked = 0;
    Transfer result;

    // The controller's number for the endpoint (4.5.1).
    uint8_t index() const {
        const bool odd = endpoint.is_in() || endpoint.type == TransferType::control;
        return 2 * field(endpoint.address, 3, 0) + (odd ? 1 : 0);
    }
};

// A device has a control pipe, and at most one more in each direction.
enum PipeNumber : uint8_t { CONTROL_PIPE, IN_PIPE, OUT_PIPE, PIPES };

// What the controller reads and writes for one device. No part crosses a page (6.1).
struct DeviceMemory {
    static constexpr size_t LARGEST_CONTEXT = 64;

    alignas(PAGE_BYTES) uint8_t output_context[32 * LARGEST_CONTEXT];
    uint8_t reply[1024];   // for the control pipe
    uint8_t message[1024]; // for the others
    uint8_t input_context[33 * LARGEST_CONTEXT];
    Trb rings[PIPES][32];
};

// Drives one class of interface.
struct Driver {
    const char* name;
    TransferType pipes; // interrupt, for IN_PIPE alone; or bulk, for IN_PIPE and OUT_PIPE
    bool (*matches)(const Interface& interface);
    // Once those pipes are open. Returns null, or a string literal that says what went wrong.
    const char* (*attach)(Device& device);
    // After a successful attach. Once it returns, no other thread uses the device.
    void (*detach)(Device& device);
};

extern const Driver HUB_DRIVER, KEYBOARD_DRIVER, STORAGE_DRIVER;

struct HubState {
    uint8_t ports = 0; // 0 unless the device is a hub
    uint8_t think_time = 0;
};

struct KeyboardState {
    static constexpr size_t REPORT_BYTES = 8;
    uint8_t report[REPORT_BYTES] = {}; // the last one
    uint8_t repeating = 0;             // the key that went down last, until it comes up
    uint64_t next_repeat = 0;          // by clock_now()
};

struct StorageState {
    Disk* disk = nullptr;
    uint32_t sector_bytes = 0;
    uint8_t unit = 0;
    bool has_write_cache = false;
    uint32_t last_tag = 0;
    // Its habits: see bulk_only.cpp.
    uint32_t signature = 0;
    bool has_been_read = false;
    bool miscounts = false;
    // The data of the last command.
    uint32_t data_bytes = 0;
    bool data_in = false;
};

// DMA memory is never freed, so it passes to the next device in the same row of the table.
struct DeviceBuffers {
    DeviceMemory* memory = nullptr;
    uint8_t* sectors = nullptr; // see bulk_only.h
};

struct Device : Pinned {
    bool in_use = false;
    Port port;
    Speed speed = Speed::full;
    uint8_t slot = 0;   // the controller's number for it
    char name[28] = {}; // "usb0-2.1" is on port 1 of the hub on port 2
    char description[32] = {};
    uint16_t vendor = 0;
    uint16_t product = 0;
    Atomic<bool> unplugged;

    DeviceBuffers buffers;
    Pipe pipes[PIPES];
    Mutex control_lock{"usb control"}; // a hub's control pipe also serves the devices behind it

    const Driver* driver = nullptr;
    uint8_t interface = 0;
    uint8_t errors = 0;     // in a row, on a hub's or a keyboard's interrupt pipe
    uint32_t request = 0;   // the disk request that it is serving, for the trace
    uint32_t transfers = 0; // that have started, counted from a disk's last command
    HubState hub;
    KeyboardState keyboard;
    ListLink<Device> keyboard_link;
    StorageState storage;

    Controller& controller() const { return *port.controller; }
    DeviceMemory& memory() const { return *buffers.memory; }
    bool is_superspeed() const { return speed >= Speed::super; }
    // How many hubs lie between it and the controller.
    unsigned depth() const { return port.hub != nullptr ? port.hub->depth() + 1 : 0; }
    // A hint: a transfer that starts just too late fails anyway.
    bool gone() const { return unplugged.load(relaxed); }
};

// ---- enumerate.cpp ----

// Takes a device that has just been reset to the point where its driver runs, if it has one.
// Returns null, or a string literal that says what went wrong.
const char* enumerate(Device& device);

// ---- context.cpp: telling the controller about the device ----

// Gives the device a slot and a control pipe.
[[nodiscard]] bool open_device(Device& device);
void close_device(Device& device);

// Tells the controller of the control pipe. After `none_yet` it leads to address 0, where every
// device starts, and this must be called again.
enum class Address : uint8_t { none_yet, its_own };
[[nodiscard]] bool address_device(Device& device, Address address);

// Opens IN_PIPE or OUT_PIPE, as the endpoint's direction says. False for a null endpoint.
[[nodiscard]] bool open_pipe(Device& device, const Endpoint* endpoint);

// Tells the controller what Device::hub says.
[[nodiscard]] bool declare_hub(Device& device);

// Makes the controller forget whatever is queued on the pipe, and any error.
void cancel_transfer(Pipe& pipe);

// Restarts the numbering of packets, as the device does when its halt is cleared.
[[nodiscard]] bool reopen_pipe(Pipe& pipe);

// ---- transfer.cpp ----
// A buffer is DMA memory within one 64 KiB block. A short transfer counts as a success.

// What the device sends lands in memory().reply. No request of ours sends data.
Transfer control_transfer(Device& device, Request request);

Transfer bulk_transfer(Pipe& pipe, Span<uint8_t> buffer, Duration timeout);

// Makes one transfer as a muted thread would. Goes over to polling if its end does not show there.
void test_quiet_events(Device& device);

// After a stall: makes both ends of the pipe start afresh.
[[nodiscard]] bool clear_halt(Pipe& pipe);

// Asks the device's interrupt endpoint for news. The answer may take for ever; it lands in
// memory().message, and raises `signal`.
[[nodiscard]] bool start_listening(Device& device, Signal& signal);

// If the answer has come, passes it to `handle` and asks again. False if the endpoint has failed
// too often, and will say no more.
bool take_news(Device& device, void (*handle)(Device& device, Span<const uint8_t> news));

} // namespace usb
