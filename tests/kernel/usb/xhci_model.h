// A strict model of an xHCI controller, with the traits of real ones that QEMU's lacks. It calls
// require() on whatever the specification demands of a driver. Numbers are the specification's.
#pragma once

#include "tests/kernel/usb/gadgets.h"

namespace model {

struct Traits {
    bool large_contexts = true;
    unsigned scratchpads = 35; // needs both halves of the field
    unsigned interrupters = 8;
    bool firmware_lets_go = true;
    bool resets = true;
    bool answers_commands = true;
    bool interrupt_arrives = true;
    enum Second { WORKS, STAYS_EMPTY, GOES_TO_THE_FIRST } second_ring = WORKS;
    bool on_the_bus = true; // otherwise every register reads as ones
};

class Xhci {
public:
    static constexpr size_t REGISTER_BYTES = 0x10000;

    uint32_t read(size_t offset);
    void write(size_t offset, uint32_t value);

    // Does all the work that is due. Returns whether it asks for an interrupt.
    bool step();

    void crash() { status_ |= 1 << 12 | 1; }
    size_t slots_in_use() const { return slots_.size(); }
    bool firmware_can_interrupt() const { return (legacy_control_ & 0xe011) != 0; }

    Traits traits;
    std::vector<Socket> sockets{4};

private:
    struct Trb {
        uint64_t parameter;
        uint32_t status, control;

        unsigned type() const { return control >> 10 & 63; }
    };
    struct Cursor {
        uint64_t address = 0;
        bool cycle = true;

        static Cursor at(uint64_t position) { return {position & ~15ULL, (position & 1) != 0}; }
        const Trb* peek();
    };
    enum State : uint32_t { RUNNING = 1, HALTED = 2, STOPPED = 3 };
    struct Endpoint {
        Cursor ring;
        State state = RUNNING;
        unsigned packet = 0;
        unsigned packets_counted = 0;
        bool rung = false;
        Reply reply; // of a control transfer, between its stages
    };
    struct Slot {
        std::shared_ptr<Gadget> gadget;
        std::shared_ptr<Gadget> translator;
        unsigned address = 0;
        bool is_hub = false;
        std::map<unsigned, Endpoint> endpoints;
    };
    struct Interrupter {
        uint64_t start = 0;
        unsigned size = 0, next = 0;
        bool cycle = true, busy = false;
    };

    uint64_t register64(size_t offset) {
        return registers_[offset] | uint64_t{registers_[offset + 4]} << 32;
    }
    uint32_t read_port(const Socket& socket) const;
    void write_port(Socket& socket, uint32_t value);
    void write_command(uint32_t value);
    void check_scratchpads();
    void write_interrupter(size_t offset);
    void post(unsigned target, Trb event);
    void announce_ports();

    uint32_t* context(uint64_t array, unsigned index) const;
    void set_state(unsigned slot, unsigned index, State state);
    unsigned slot_of(const Gadget* gadget) const;
    std::shared_ptr<Gadget> follow_route(const uint32_t* slot);
    void abandon_transaction(unsigned slot, unsigned index, bool in);
    void add_endpoint(unsigned slot, unsigned index, const uint32_t* words);
    void configure(unsigned slot, uint64_t input);
    unsigned address_device(unsigned slot, uint64_t input, bool blocked);
    unsigned endpoint_command(const Trb& command);
    unsigned execute(const Trb& command, unsigned& slot);
    void run_commands();

    Reply exchange(Gadget& gadget, Endpoint& endpoint, unsigned index, const Trb& trb);
    void run_transfers(unsigned slot, unsigned index);

    std::map<size_t, uint32_t> registers_{{0x80, 1}}; // the firmware has left it running
    uint32_t status_ = 0;
    uint32_t legacy_ = 1 << 16 | 1;
    uint32_t legacy_control_ = 0xe000e011;
    unsigned reads_until_ready_ = 0;
    Cursor commands_;
    bool commands_running_ = false;
    Interrupter interrupters_[2];
    std::map<unsigned, Slot> slots_;
    unsigned announced_ports_ = 0;
};

} // namespace model
