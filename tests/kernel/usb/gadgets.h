// Models of USB devices. Like the controller's model, they share no constant or structure with the
// driver, so that a wrong one on either side shows.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace model {

using Bytes = std::vector<uint8_t>;

// Records a broken rule of a specification, unless `holds`.
void require(bool holds, const char* rule);
std::vector<std::string> take_violations();

enum Rate : unsigned { FULL = 1, LOW = 2, HIGH = 3, SUPER = 4 };

struct Setup {
    uint8_t type, request;
    uint16_t value, index, length;
};

struct Reply {
    enum Handshake { ACK, NAK, STALL } handshake = ACK;
    Bytes data{};
};

// Its endpoints are 0x81 and, if they are bulk, 0x02.
class Gadget {
public:
    Gadget(Rate speed, Bytes class_code, bool bulk);
    virtual ~Gadget() = default;

    Reply control(const Setup& setup);
    virtual Reply in(size_t /*most*/) { return {Reply::NAK}; }
    virtual Reply out(const Bytes& /*data*/) { return {Reply::STALL}; }

    Rate rate;
    unsigned control_packet;
    Bytes configuration;
    bool configured = false;
    bool deaf = false;                   // it never answers SET_ADDRESS
    bool wants_descriptor_first = false; // it takes no address until that has been read
    uint64_t recovery_ms = 10;           // how long it is deaf after a reset
    uint64_t recovered_at = 0;           // by clock_now()
    bool halted[2] = {};                 // OUT, then IN
    bool was_described = false;          // since its reset
    unsigned packets_counted[2] = {};    // stands for the data toggle

protected:
    virtual Reply class_request(const Setup& setup) = 0;

private:
    Reply descriptor(const Setup& setup) const;
};

// A port, on a hub or on the controller.
struct Socket {
    void plug(std::shared_ptr<Gadget> plugged);
    void reset(bool warm);
    bool changed() const { return connection_changed || reset_changed || link_changed; }
    bool connected() const { return gadget && powered && !link_stuck; }

    std::shared_ptr<Gadget> gadget;
    bool powered = false;
    bool enabled = false;
    bool link_stuck = false; // in SS.Inactive
    bool connection_changed = false;
    bool reset_changed = false;
    bool link_changed = false;
};

class Hub : public Gadget {
public:
    explicit Hub(Rate speed) : Gadget{speed, {9, 0, 0}, false} {}
    Reply in(size_t most) override;

    static constexpr unsigned THINK_TIME = 2;
    std::vector<Socket> sockets{4};
    int depth = -1;
    std::set<unsigned> busy_buffers; // of its translator, as CLEAR_TT_BUFFER names them

private:
    Reply class_request(const Setup& setup) override;
    Reply port_request(const Setup& setup, Socket& socket) const;
};

class Keyboard : public Gadget {
public:
    explicit Keyboard(Rate speed) : Gadget{speed, {3, 1, 1}, false} {}
    Reply in(size_t most) override;

    std::deque<Bytes> reports;

private:
    Reply class_request(const Setup& setup) override;

    bool boot_protocol_ = false;
};

class Stick : public Gadget {
public:
    enum Fault {
        NONE,
        STALL_DATA,
        STALL_STATUS,
        EMPTY_PACKET,
        PHASE_ERROR,
        WRONG_TAG,
        SILENCE,
        HALF_THE_DATA,
        MEDIUM_ERROR,
        NEW_MEDIUM,
        WRITE_PROTECTED,
    };

    explicit Stick(Rate speed) : Gadget{speed, {8, 6, 0x50}, true} {}
    Reply in(size_t most) override;
    Reply out(const Bytes& data) override;

    uint64_t sectors = 1 << 16;
    uint32_t sector_bytes = 512;
    std::map<uint64_t, Bytes> contents;
    std::deque<Fault> faults; // one for each of the next reads and writes
    unsigned not_ready = 0;   // for that many TEST UNIT READYs
    unsigned no_medium = 0;   // likewise
    enum Cache { WRITE_BACK, WRITE_THROUGH, NO_CACHE_PAGE, NO_MODE_SENSE } cache = WRITE_BACK;
    Fault flush_fault = NONE;
    std::set<uint8_t> miscounts; // the commands after which its residue is nonsense
    std::string signature = "USBS";
    enum UnitCount { TELLS, STALLS, IS_SILENT, MUST_BE_ASKED } unit_count = TELLS;
    std::string units = "d"; // d is the disk, c a CD, and e an empty slot
    bool ignores_reset = false;
    unsigned flushes = 0;

private:
    enum Phase { COMMAND, DATA, STATUS, NEEDS_RESET };

    Reply class_request(const Setup& setup) override;
    void start_command(const Bytes& wrapper);
    void execute(const uint8_t* command);
    void read_or_write(uint64_t first, uint64_t count);
    void sense_mode(const uint8_t* command);
    void fail(uint8_t key, uint8_t code);
    Reply status();

    Phase phase_ = COMMAND;
    Fault fault_ = NONE;
    uint32_t tag_ = 0, expected_ = 0, moved_ = 0;
    uint8_t operation_ = 0;
    char unit_ = 'd';
    bool reading_ = false, failed_ = false;
    uint64_t first_sector_ = 0;
    Bytes data_;
    Bytes sense_ = Bytes(18);
};

} // namespace model
