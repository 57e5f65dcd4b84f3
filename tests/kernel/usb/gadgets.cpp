#include "tests/kernel/usb/gadgets.h"

#include <cstring>
#include <utility>

#include "arch/clock.h"

namespace model {
namespace {

std::vector<std::string> violations;

void append_little(Bytes& bytes, uint64_t value, int count) {
    for (int i = 0; i < count; i++)
        bytes.push_back(value >> 8 * i);
}

void append_big(Bytes& bytes, uint64_t value, int count) {
    while (count-- > 0)
        bytes.push_back(value >> 8 * count);
}

uint64_t big(const uint8_t* bytes, int count) {
    return count == 0 ? 0 : big(bytes, count - 1) << 8 | bytes[count - 1];
}

void append_endpoint(Bytes& bytes, uint8_t address, Rate rate, bool bulk) {
    const unsigned bulk_packet = rate == SUPER ? 1024 : rate == HIGH ? 512 : 64;
    bytes.insert(bytes.end(), {7, 5, address, static_cast<uint8_t>(bulk ? 2 : 3)});
    append_little(bytes, bulk ? bulk_packet : 8, 2);
    bytes.push_back(bulk ? 0 : 10);
    if (rate == SUPER)
        bytes.insert(bytes.end(), {6, 0x30, static_cast<uint8_t>(bulk ? 3 : 0), 0, 0, 0});
}

} // namespace

void require(bool holds, const char* rule) {
    if (!holds)
        violations.emplace_back(rule);
}

std::vector<std::string> take_violations() {
    return std::exchange(violations, {});
}

Gadget::Gadget(Rate speed, Bytes class_code, bool bulk)
    : rate{speed}, control_packet{speed == SUPER  ? 512U
                                  : speed == HIGH ? 64U
                                                  : 8U},
      configuration{9, 2, 0, 0, 1, 7, 0, 0x80, 50, 9, 4, 0, 0, static_cast<uint8_t>(bulk ? 2 : 1)} {
    class_code.push_back(0);
    configuration.insert(configuration.end(), class_code.begin(), class_code.end());
    append_endpoint(configuration, 0x81, rate, bulk);
    if (bulk)
        append_endpoint(configuration, 0x02, rate, bulk);
    configuration[2] = configuration.size();
}

Reply Gadget::descriptor(const Setup& setup) const {
    const auto packet = static_cast<uint8_t>(rate == SUPER ? 9 : control_packet);
    switch (setup.value) {
    case 0x100:
        return {Reply::ACK,
                {18, 1, 0, 2, 0, 0, 0, packet, 0x34, 0x12, 0x78, 0x56, 0, 1, 0, 2, 0, 1}};
    case 0x200:
        return {Reply::ACK, configuration};
    case 0x300: // at full speed it has no strings, so that a control pipe stalls too
        return {rate == FULL ? Reply::STALL : Reply::ACK, {4, 3, 0x09, 0x04}};
    case 0x302:
        require(setup.index == 0x409, "a string is asked for in a language of the device");
        return {Reply::ACK, {10, 3, 'T', 0, 'o', 0, 'y', 0, 0x1b, 0}};
    default:
        return {Reply::STALL};
    }
}

Reply Gadget::control(const Setup& setup) {
    if ((setup.type & 0x60) == 0x20) {
        require(configured, "a class request comes after SET_CONFIGURATION");
        return class_request(setup);
    }
    was_described |= setup.type == 0x80 && setup.request == 6;
    if (setup.type == 0x80 && setup.request == 6)
        return descriptor(setup);
    if (setup.type == 0 && setup.request == 9 && setup.value == 7) {
        configured = true;
        return {};
    }
    if (setup.type != 2 || setup.request != 1 || setup.value != 0)
        return {Reply::STALL};
    halted[setup.index >> 7] = false;
    packets_counted[setup.index >> 7] = 0;
    return {};
}

void Socket::plug(std::shared_ptr<Gadget> plugged) {
    gadget = std::move(plugged);
    enabled = false;
    (link_stuck ? link_changed : connection_changed) = true;
}

void Socket::reset(bool warm) {
    link_stuck &= !warm;
    enabled = connected();
    reset_changed = true;
    if (!enabled)
        return;
    gadget->configured = gadget->was_described = false;
    gadget->recovered_at = Deadline{milliseconds(gadget->recovery_ms)}.ticks();
}

Reply Hub::in(size_t /*most*/) {
    uint8_t changed = 0;
    for (size_t i = 0; i < sockets.size(); i++) {
        if (sockets[i].powered && sockets[i].changed())
            changed |= 2 << i;
    }
    return {changed != 0 ? Reply::ACK : Reply::NAK, {changed}};
}

Reply Hub::class_request(const Setup& setup) {
    const uint8_t kind = rate == SUPER ? 0x2a : 0x29;
    if (setup.type == 0xa0 && setup.request == 6 && setup.value == kind << 8)
        return {Reply::ACK, {9, kind, 4, THINK_TIME << 5, 0, 50, 0, 0, 0xff}};
    if (setup.type == 0xa0 && setup.request == 0)
        return {Reply::ACK, Bytes(4)};
    if (setup.type == 0x20 && setup.request == 12 && rate == SUPER) {
        depth = setup.value;
        return {};
    }
    if (setup.type == 0x23 && setup.request == 8) {
        require(rate == HIGH && setup.index == 1, "the request is for the hub's one translator");
        require((setup.value >> 11 & 1) == 0, "only control and bulk endpoints have buffers");
        busy_buffers.erase(setup.value);
        return {};
    }
    if ((setup.type & 0x1f) == 3)
        return port_request(setup, sockets.at(setup.index - 1));
    require(false, "a hub knows the request");
    return {Reply::STALL};
}

Reply Hub::port_request(const Setup& setup, Socket& socket) const {
    Reply reply;
    if (setup.request == 0) {
        unsigned state = (socket.connected() ? 1 : 0) | (socket.enabled ? 2 : 0);
        if (rate == SUPER) // here bit 9 is the power, not low speed
            state |= (socket.powered ? 0x200 : 0) | (socket.link_stuck ? 6 << 5 : 0);
        else if (socket.connected() && socket.gadget->rate != FULL)
            state |= socket.gadget->rate == LOW ? 0x200 : 0x400;
        append_little(reply.data, state, 2);
        append_little(reply.data,
                      (socket.connection_changed ? 1 : 0) | (socket.reset_changed ? 16 : 0) |
                          (socket.link_changed ? 64 : 0),
                      2);
    } else if (setup.request == 3 && setup.value == 8) {
        socket.powered = true;
    } else if (setup.request == 3 && (setup.value == 4 || (setup.value == 28 && rate == SUPER))) {
        socket.reset(setup.value == 28);
    } else if (setup.request == 1 && setup.value == 1 && rate != SUPER) {
        socket.enabled = false;
    } else if (setup.request == 1 && (setup.value == 16 || setup.value == 20)) {
        (setup.value == 16 ? socket.connection_changed : socket.reset_changed) = false;
    } else if (setup.request == 1 && setup.value == 25 && rate == SUPER) {
        socket.link_changed = false;
    } else {
        require(false, "a hub's port knows the request");
    }
    return reply;
}

Reply Keyboard::class_request(const Setup& setup) {
    if (setup.request != 0x0b)
        return {Reply::STALL}; // even to SET_IDLE, as some do
    boot_protocol_ = setup.value == 0;
    return {};
}

Reply Keyboard::in(size_t /*most*/) {
    require(boot_protocol_, "the keyboard is in the boot protocol");
    if (reports.empty())
        return {Reply::NAK};
    Reply reply{Reply::ACK, reports.front()};
    reports.pop_front();
    return reply;
}

Reply Stick::class_request(const Setup& setup) {
    if (setup.type == 0xa1 && setup.request == 0xfe && setup.length == 1) {
        if (unit_count == STALLS || unit_count == IS_SILENT)
            return {unit_count == STALLS ? Reply::STALL : Reply::NAK};
        unit_count = TELLS;
        return {Reply::ACK, {static_cast<uint8_t>(units.size() - 1)}};
    }
    if (setup.type != 0x21 || setup.request != 0xff || ignores_reset)
        return {Reply::NAK};
    phase_ = COMMAND;
    return {};
}

void Stick::fail(uint8_t key, uint8_t code) {
    failed_ = true;
    sense_[2] = key;
    sense_[12] = code;
}

void Stick::read_or_write(uint64_t first, uint64_t count) {
    require(first + count <= sectors, "the sectors exist");
    require(count * sector_bytes == expected_, "the wrapper's length is the command's");
    first_sector_ = first;
    for (uint64_t sector = first; reading_ && sector < first + count; sector++) {
        const Bytes stored = contents.count(sector) != 0 ? contents[sector] : Bytes(sector_bytes);
        data_.insert(data_.end(), stored.begin(), stored.end());
    }
    if (!faults.empty()) {
        fault_ = faults.front();
        faults.pop_front();
    }
    if (fault_ == MEDIUM_ERROR || fault_ == STALL_DATA)
        fail(3, 0x11);
    else if (fault_ == NEW_MEDIUM)
        fail(6, 0x28);
    else if (fault_ == WRITE_PROTECTED)
        fail(7, 0x27);
}

// A header, a block descriptor, a page with subpages, and then the caching page.
void Stick::sense_mode(const uint8_t* command) {
    require(command[2] == 0x3f && command[4] == 192, "MODE SENSE asks as Windows does");
    if (cache == NO_MODE_SENSE)
        return fail(5, 0x20);
    data_ = {0, 0, 0, 8, 8, 2, 4, 0, 0, 0, 2, 0, 0x48, 1, 0, 3, 8, 1, 4};
    if (cache != NO_CACHE_PAGE)
        data_.insert(data_.end(), {0x88, 2, static_cast<uint8_t>(cache == WRITE_BACK ? 5 : 1), 0});
    data_[0] = data_.size() - 1;
}

void Stick::execute(const uint8_t* command) {
    std::string identity = "--------Model   Stick           1.00";
    identity[0] = unit_ == 'c' ? 5 : 0;
    operation_ = command[0];
    require(unit_ == 'd' || operation_ <= 0x12, "only the disk's unit is used");
    if (unit_count == MUST_BE_ASKED)
        return fail(4, 0x44);
    switch (command[0]) {
    case 0x1a:
        return sense_mode(command);
    case 0x35:
        require(cache == WRITE_BACK, "only a stick that tells of a cache is asked to flush it");
        flushes++;
        if ((fault_ = flush_fault) == MEDIUM_ERROR)
            fail(3, 0x0c);
        break;
    case 0x00:
        if (unit_ == 'e' || (no_medium != 0 && no_medium-- != 0))
            fail(2, 0x3a);
        else if (not_ready != 0) // at last it says that a medium has arrived
            --not_ready != 0 ? fail(2, 0x04) : fail(6, 0x28);
        break;
    case 0x03:
        data_ = sense_;
        break;
    case 0x12:
        data_.assign(identity.begin(), identity.end());
        break;
    case 0x25:
        append_big(data_, std::min<uint64_t>(sectors - 1, UINT32_MAX), 4);
        append_big(data_, sector_bytes, 4);
        break;
    case 0x9e:
        append_big(data_, sectors - 1, 8);
        append_big(data_, sector_bytes, 4);
        data_.resize(big(command + 10, 4));
        break;
    case 0x28:
    case 0x2a:
        return read_or_write(big(command + 2, 4), big(command + 7, 2));
    case 0x88:
    case 0x8a:
        return read_or_write(big(command + 2, 8), big(command + 10, 4));
    default:
        fail(5, 0x20);
    }
}

void Stick::start_command(const Bytes& wrapper) {
    require(wrapper.size() == 31 && std::memcmp(wrapper.data(), "USBC", 4) == 0, "a valid wrapper");
    std::memcpy(&tag_, &wrapper.at(4), 4);
    std::memcpy(&expected_, &wrapper.at(8), 4);
    reading_ = wrapper.at(12) == 0x80;
    unit_ = units.at(wrapper.at(13));
    moved_ = 0;
    failed_ = false;
    fault_ = NONE;
    data_.clear();
    execute(&wrapper.at(15));
    phase_ = expected_ != 0 ? DATA : STATUS;
    if (fault_ == STALL_DATA) {
        halted[reading_ ? 1 : 0] = true;
        phase_ = STATUS;
    }
}

Reply Stick::out(const Bytes& data) {
    require(phase_ == COMMAND || (phase_ == DATA && !reading_), "the stick expects data");
    if (phase_ == COMMAND) {
        start_command(data);
        return {};
    }
    if (fault_ == SILENCE)
        return {Reply::NAK};
    moved_ = fault_ == HALF_THE_DATA ? data.size() / 2 : data.size();
    const bool kept = !failed_ && fault_ != PHASE_ERROR && fault_ != WRONG_TAG;
    for (size_t at = 0; kept && at < moved_; at += sector_bytes)
        contents[first_sector_ + at / sector_bytes].assign(&data[at], &data[at] + sector_bytes);
    phase_ = STATUS;
    return {};
}

Reply Stick::status() {
    if (fault_ == SILENCE)
        return {Reply::NAK};
    const Fault fault = std::exchange(fault_, NONE);
    halted[1] = fault == STALL_STATUS;
    if (fault == STALL_STATUS || fault == EMPTY_PACKET)
        return {halted[1] ? Reply::STALL : Reply::ACK};
    Reply reply{Reply::ACK, {signature.begin(), signature.end()}};
    append_little(reply.data, fault == WRONG_TAG ? tag_ - 1 : tag_, 4);
    append_little(reply.data, miscounts.contains(operation_) ? expected_ : expected_ - moved_, 4);
    reply.data.push_back(fault == PHASE_ERROR ? 2 : failed_ ? 1 : 0);
    phase_ = fault == PHASE_ERROR || fault == WRONG_TAG ? NEEDS_RESET : COMMAND;
    return reply;
}

Reply Stick::in(size_t /*most*/) {
    require(phase_ == STATUS || (phase_ == DATA && reading_), "the stick has something to send");
    if (phase_ == STATUS)
        return status();
    if (fault_ == SILENCE)
        return {Reply::NAK};
    if (failed_ || fault_ == PHASE_ERROR || fault_ == WRONG_TAG)
        data_.assign(data_.size(), 0xee);
    data_.resize(moved_ = fault_ == HALF_THE_DATA ? data_.size() / 2 : data_.size());
    phase_ = STATUS;
    return {Reply::ACK, data_};
}

} // namespace model
