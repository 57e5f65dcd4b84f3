// Rings (4.9). The driver and the controller talk through circular arrays of 16-byte transfer
// request blocks, or TRBs. Neither can see the other's position. Instead the writer flips a cycle
// bit on each lap, and the reader stops at the first TRB that still has the last lap's.
#pragma once

#include "kernel/drivers/usb/registers.h"
#include "kernel/lib/span.h"

namespace usb {

// 6.4.6
enum class TrbType : uint8_t {
    normal = 1,
    setup_stage = 2,
    data_stage = 3,
    status_stage = 4,
    link = 6,
    enable_slot = 9,
    disable_slot = 10,
    address_device = 11,
    configure_endpoint = 12,
    reset_endpoint = 14,
    stop_endpoint = 15,
    set_dequeue = 16,
    no_operation = 23,
    transfer_event = 32,
    command_event = 33,
    port_event = 34,
    controller_event = 37,
};

// 6.4.5. Any code not listed is an error of some kind.
enum class Completion : uint8_t {
    none = 0, // the controller gave no answer in time, or the device has gone
    success = 1,
    stall = 6,
    short_packet = 13,
    command_ring_stopped = 24,
    stopped = 26,
    stopped_short_packet = 28,
};

struct Trb {
    uint64_t parameter = 0;
    uint32_t status = 0;
    uint32_t control = 0;

    // The fields of an event (6.4.2).
    TrbType type() const { return static_cast<TrbType>(field(control, 15, 10)); }
    Completion completion() const { return static_cast<Completion>(field(status, 31, 24)); }
    uint32_t bytes_left() const { return field(status, 23, 0); }
    uint8_t slot() const { return field(control, 31, 24); }
    uint8_t endpoint() const { return field(control, 20, 16); }
};

// A TRB's control word, before any flags.
constexpr uint32_t trb_control(TrbType type, uint32_t slot = 0, uint32_t endpoint = 0) {
    return static_cast<uint32_t>(type) << 10 | endpoint << 16 | slot << 24;
}

// Commands or transfers, which the driver writes. It never has more than three TRBs outstanding, so
// the ring cannot fill.
class RequestRing {
public:
    void init(Span<Trb> zeroed);

    // Hands the TRB over, and returns the address by which an event will name it.
    PhysAddr push(Trb trb);

    // Where the next TRB will go, with its cycle bit: the form in which the controller is told
    // where to start reading.
    uint64_t position() const;

private:
    void publish(Trb trb);

    Span<Trb> trbs_;
    size_t next_ = 0;
    bool cycle_ = true;
};

// Events, which the controller writes. The ring belongs to one interrupter (4.9.4).
class EventRing {
public:
    struct alignas(64) Memory {
        Trb trbs[252];
        // A table of segments (6.5), with one row.
        uint64_t segment_address;
        uint64_t segment_size;
    };

    void init(Registers registers, Memory& zeroed);

    // False if there is no event.
    bool pop(Trb& event);

    // Gives the popped TRBs back, and lets the interrupter fire again.
    void acknowledge() const;

private:
    Registers registers_;
    Span<Trb> trbs_;
    size_t next_ = 0;
    bool cycle_ = true;
};

} // namespace usb
