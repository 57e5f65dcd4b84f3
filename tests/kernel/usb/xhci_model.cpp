#include "tests/kernel/usb/xhci_model.h"

#include <algorithm>
#include <cstring>

#include "arch/arch.h"
#include "arch/clock.h"

namespace model {
namespace {

constexpr size_t OPERATIONAL = 0x80;
constexpr size_t COMMAND = OPERATIONAL, STATUS = OPERATIONAL + 4, COMMAND_RING = OPERATIONAL + 0x18;
constexpr size_t CONTEXT_TABLE = OPERATIONAL + 0x30, PORTS = OPERATIONAL + 0x400;
constexpr size_t INTERRUPTERS = 0x2020, DOORBELLS = 0x3000, LEGACY = 0x8040;

enum Code : unsigned {
    NO_ANSWER_YET = 0,
    SUCCESS = 1,
    TRANSACTION_ERROR = 4,
    STALLED = 6,
    SHORT = 13,
    WRONG_STATE = 19,
    RING_STOPPED = 24,
    ABORTED = 25,
};

template <typename T>
T* in_memory(uint64_t address) {
    require(address != 0 && address >> 32 == 0, "an address is below 4 GiB, as AC64 is clear");
    return static_cast<T*>(arch::to_virtual({address}));
}

uint32_t bits(uint32_t word, unsigned first, unsigned count) {
    return word >> first & ((1U << count) - 1);
}

} // namespace

uint32_t Xhci::read_port(const Socket& socket) const {
    return (socket.connected() ? 1 : 0) | (socket.enabled ? 2 | socket.gadget->rate << 10 : 0) |
           (socket.link_stuck ? 6 << 5 : 0) | (socket.powered ? 1 << 9 : 0) |
           (socket.connection_changed ? 1 << 17 : 0) | (socket.reset_changed ? 1 << 21 : 0) |
           (socket.link_changed ? 1 << 22 : 0);
}

void Xhci::write_port(Socket& socket, uint32_t value) {
    socket.powered = bits(value, 9, 1) != 0;
    socket.enabled &= socket.powered && bits(value, 1, 1) == 0;
    socket.connection_changed &= bits(value, 17, 1) == 0;
    socket.reset_changed &= bits(value, 21, 1) == 0;
    socket.link_changed &= bits(value, 22, 1) == 0;
    if (!socket.changed())
        announced_ports_ &= ~(1U << (&socket - sockets.data()));
    if ((value & 0x80000010) != 0)
        socket.reset(value >> 31 != 0);
}

uint32_t Xhci::read(size_t offset) {
    if (!traits.on_the_bus)
        return UINT32_MAX;
    if (offset >= PORTS && offset < INTERRUPTERS)
        return read_port(sockets.at((offset - PORTS) / 16));
    switch (offset) {
    case 0x00:
        return 0x01000000 | OPERATIONAL;
    case 0x04:
        return sockets.size() << 24 | traits.interrupters << 8 | 64;
    case 0x08:
        return traits.scratchpads % 32 << 27 | traits.scratchpads / 32 << 21;
    case 0x10:
        return 0x8000 / 4U << 16 | (traits.large_contexts ? 4 : 0);
    case 0x14:
        return DOORBELLS;
    case 0x18:
        return INTERRUPTERS - 0x20;
    case STATUS:
        return status_ | (reads_until_ready_ != 0 && reads_until_ready_-- != 0 ? 1 << 11 : 0);
    case OPERATIONAL + 8:
        return 1;
    case COMMAND_RING:
        return commands_running_ ? 8 : 0;
    case 0x8000: // another capability comes first
        return (LEGACY - 0x8000) / 4 << 8 | 2;
    case LEGACY:
        return legacy_;
    case LEGACY + 4:
        return legacy_control_;
    default:
        return registers_[offset];
    }
}

void Xhci::check_scratchpads() {
    require(register64(CONTEXT_TABLE) % 64 == 0, "the table of contexts is aligned");
    std::map<uint64_t, int> uses;
    for (unsigned i = 0; i < traits.scratchpads; i++) {
        const uint64_t page =
            in_memory<uint64_t>(*in_memory<uint64_t>(register64(CONTEXT_TABLE)))[i];
        require(page % 4096 == 0 && uses[page]++ == 0, "each scratchpad is a page of its own");
        std::memset(in_memory<uint8_t>(page), 0xaa, 4096);
    }
}

void Xhci::write_command(uint32_t value) {
    if ((value & 2) != 0) {
        require((status_ & 1) != 0, "the controller is halted before its reset");
        reads_until_ready_ = traits.resets ? 3 : UINT32_MAX;
        registers_.clear();
    } else if ((value & 1) != 0 && (status_ & 1) != 0) {
        check_scratchpads();
        status_ = 0;
    } else if ((value & 1) == 0) {
        status_ |= 1;
    }
}

void Xhci::write_interrupter(size_t offset) {
    const size_t index = (offset - INTERRUPTERS) / 32;
    const size_t base = INTERRUPTERS + 32 * index;
    require(index < traits.interrupters, "the interrupter exists");
    Interrupter& interrupter = interrupters_[index];
    if (offset == base + 0x14) {
        const uint64_t table = register64(base + 0x10);
        interrupter = {in_memory<uint64_t>(table)[0], in_memory<uint32_t>(table)[2]};
        require(registers_[base + 8] == 1 && table % 64 == 0 && interrupter.start % 64 == 0,
                "the table of segments has its size, and is aligned");
    } else if (offset == base + 0x18 && (registers_[offset] & 8) != 0) {
        interrupter.busy = false;
    }
}

void Xhci::write(size_t offset, uint32_t value) {
    if (offset == LEGACY) {
        const bool asked = bits(value, 24, 1) != 0;
        legacy_ = asked && traits.firmware_lets_go ? value & ~(1U << 16) : value;
        return;
    }
    if (offset == LEGACY + 4) {
        legacy_control_ = value;
        return;
    }
    require(!traits.on_the_bus || (legacy_ & 0x01010000) == 0x01000000, "the firmware has let go");
    require(reads_until_ready_ == 0 || (offset == COMMAND && value == 0),
            "the controller is ready");
    registers_[offset] = value;
    if (offset == COMMAND) {
        write_command(value);
    } else if (offset == COMMAND_RING + 4 && !commands_running_) {
        require((register64(COMMAND_RING) & 0x30) == 0, "the command ring's address is aligned");
        commands_ = Cursor::at(register64(COMMAND_RING));
    } else if (offset == COMMAND_RING && (value & 4) != 0 && traits.answers_commands) {
        if (commands_.peek() != nullptr)
            post(0, {commands_.address, ABORTED << 24, 33 << 10});
        commands_.address += 16;
        post(0, {commands_.address, RING_STOPPED << 24, 33 << 10});
        commands_running_ = false;
    } else if (offset == DOORBELLS) {
        commands_running_ = true;
    } else if (offset > DOORBELLS) {
        const unsigned slot = (offset - DOORBELLS) / 4;
        Endpoint& endpoint = slots_.at(slot).endpoints.at(value);
        endpoint.rung = true;
        if (endpoint.state == STOPPED)
            set_state(slot, value, RUNNING);
    } else if (offset >= INTERRUPTERS) {
        write_interrupter(offset);
    } else if (offset >= PORTS) {
        write_port(sockets.at((offset - PORTS) / 16), value);
    }
}

void Xhci::post(unsigned target, Trb event) {
    if (target == 1 && traits.second_ring != Traits::WORKS) {
        if (traits.second_ring == Traits::GOES_TO_THE_FIRST)
            post(0, event);
        return;
    }
    Interrupter& ring = interrupters_[target];
    event.control |= ring.cycle ? 1 : 0;
    in_memory<Trb>(ring.start)[ring.next] = event;
    ring.next = (ring.next + 1) % ring.size;
    ring.cycle ^= ring.next == 0;
    const uint64_t unread = register64(INTERRUPTERS + 32 * target + 0x18) & ~15ULL;
    require(unread != ring.start + 16 * ring.next, "the event ring does not fill");
}

const Xhci::Trb* Xhci::Cursor::peek() {
    const Trb* trb = in_memory<Trb>(address);
    if (((trb->control & 1) != 0) != cycle)
        return nullptr;
    if (trb->type() != 6)
        return trb;
    address = trb->parameter;
    cycle ^= (trb->control & 2) != 0;
    return peek();
}

// A port raises one event, and no other until all its changes are cleared.
void Xhci::announce_ports() {
    for (unsigned i = 0; i < sockets.size(); i++) {
        if ((read_port(sockets[i]) & 0xfe0000) != 0 && bits(announced_ports_, i, 1) == 0) {
            announced_ports_ |= 1U << i;
            post(0, {(i + 1) << 24, SUCCESS << 24, 34 << 10});
        }
    }
}

bool Xhci::step() {
    if ((status_ & 1) != 0 || interrupters_[0].size == 0)
        return false;
    announce_ports();
    run_commands();
    for (auto& [number, slot] : slots_) {
        for (auto& endpoint : slot.endpoints)
            run_transfers(number, endpoint.first);
    }
    Interrupter& first = interrupters_[0];
    const bool unread = (register64(INTERRUPTERS + 0x18) & ~15ULL) != first.start + 16 * first.next;
    if (!unread || first.busy || (registers_[INTERRUPTERS] & 2) == 0 ||
        (registers_[COMMAND] & 4) == 0)
        return false;
    first.busy = true;
    return traits.interrupt_arrives;
}

uint32_t* Xhci::context(uint64_t array, unsigned index) const {
    const uint64_t address = array + index * (traits.large_contexts ? 64 : 32);
    require(array % 64 == 0 && address / 4096 == array / 4096, "contexts are aligned, in one page");
    return in_memory<uint32_t>(address);
}

void Xhci::set_state(unsigned slot, unsigned index, State state) {
    slots_.at(slot).endpoints.at(index).state = state;
    context(in_memory<uint64_t>(register64(CONTEXT_TABLE))[slot], index)[0] = state;
}

unsigned Xhci::slot_of(const Gadget* gadget) const {
    for (const auto& [number, slot] : slots_) {
        if (slot.gadget.get() == gadget)
            return number;
    }
    return 0;
}

std::shared_ptr<Gadget> Xhci::follow_route(const uint32_t* slot) {
    const Socket* socket = &sockets.at(bits(slot[1], 16, 8) - 1);
    uint32_t translator = 0;
    int depth = 0;
    for (uint32_t route = bits(slot[0], 0, 20); route != 0; route >>= 4, depth++) {
        const auto& hub = dynamic_cast<const Hub&>(*socket->gadget);
        require(slots_.at(slot_of(&hub)).is_hub, "the controller knows that it is a hub");
        require(hub.rate != SUPER || hub.depth == depth, "a SuperSpeed hub knows its depth");
        if (hub.rate == HIGH)
            translator = route % 16 << 8 | slot_of(&hub);
        socket = &hub.sockets.at(route % 16 - 1);
    }
    const Rate rate = socket->gadget->rate;
    require(socket->enabled && bits(slot[0], 20, 4) == rate, "the port is up, at that speed");
    require(bits(slot[2], 0, 16) == (rate <= LOW ? translator : 0), "the translator is named");
    return socket->gadget;
}

// A translator keeps a control or bulk transaction whose result the controller has not collected.
void Xhci::abandon_transaction(unsigned slot, unsigned index, bool in) {
    const Slot& record = slots_.at(slot);
    const bool bulk = index != 1 && dynamic_cast<const Stick*>(record.gadget.get()) != nullptr;
    if (record.translator && (index == 1 || bulk))
        dynamic_cast<Hub&>(*record.translator)
            .busy_buffers.insert(index / 2 | record.address << 4 | (bulk ? 0x1000 : 0) |
                                 (in ? 0x8000 : 0));
}

void Xhci::add_endpoint(unsigned slot, unsigned index, const uint32_t* words) {
    const Gadget& gadget = *slots_.at(slot).gadget;
    const bool bulk = dynamic_cast<const Stick*>(&gadget) != nullptr;
    const unsigned type = index == 1 ? 4 : index == 4 ? 2 : bulk ? 6 : 7;
    require(bits(words[1], 3, 3) == type && bits(words[1], 1, 2) == 3, "the endpoint's type");
    require(bits(words[4], 0, 16) != 0, "the average length is given");
    const bool bursts = bulk && index != 1 && gadget.rate == SUPER;
    require(bits(words[1], 8, 8) == (bursts ? 3 : 0), "the burst is the companion's");
    if (type == 7) { // 10 frames are at least 2^6 microframes; a faster device means 2^(10-1)
        require(bits(words[0], 16, 8) == (gadget.rate <= LOW ? 6 : 9), "the interval");
        require(bits(words[4], 16, 16) == 8, "the payload of an interval");
    }
    Endpoint& endpoint = slots_.at(slot).endpoints[index] = {};
    endpoint.ring = Cursor::at(words[2] | uint64_t{words[3]} << 32);
    endpoint.packet = bits(words[1], 16, 16);
    set_state(slot, index, RUNNING);
}

unsigned Xhci::address_device(unsigned slot, uint64_t input, bool blocked) {
    require(context(input, 0)[0] == 0 && context(input, 0)[1] == 3, "only A0 and A1 are set");
    Slot& record = slots_.at(slot);
    record.gadget = follow_route(context(input, 1));
    if (const unsigned translator = bits(context(input, 1)[2], 0, 8))
        record.translator = slots_.at(translator).gadget;
    add_endpoint(slot, 1, context(input, 2));
    require(record.address == 0, "the slot has no address yet");
    if (blocked)
        return SUCCESS;
    const bool refuses = record.gadget->wants_descriptor_first && !record.gadget->was_described;
    if (clock_now() < record.gadget->recovered_at || record.gadget->deaf || refuses) {
        abandon_transaction(slot, 1, false);
        return record.gadget->deaf ? NO_ANSWER_YET : TRANSACTION_ERROR;
    }
    record.address = 100 - slot;
    context(in_memory<uint64_t>(register64(CONTEXT_TABLE))[slot], 0)[3] = 2 << 27 | record.address;
    return SUCCESS;
}

void Xhci::configure(unsigned slot, uint64_t input) {
    const uint32_t* flags = context(input, 0);
    const uint32_t* words = context(input, 1);
    Slot& record = slots_.at(slot);
    require((flags[0] & 3) == 0 && (flags[1] & 3) == 1, "A0 is set, but not A1, D0 or D1");
    for (unsigned index = 2; index < 32; index++) {
        if (bits(flags[0], index, 1) != 0) {
            require(record.endpoints.at(index).state != RUNNING, "a dropped endpoint is stopped");
            record.endpoints.erase(index);
        }
        if (bits(flags[1], index, 1) != 0) {
            require(record.endpoints.count(index) == 0, "an added endpoint is new");
            add_endpoint(slot, index, context(input, 1 + index));
        }
    }
    require(bits(words[0], 27, 5) == record.endpoints.rbegin()->first, "the last context");
    record.is_hub = bits(words[0], 26, 1) != 0;
    require(bits(words[1], 24, 8) == (record.is_hub ? 4 : 0), "a hub's ports are counted");
    const bool translates = record.is_hub && record.gadget->rate == HIGH;
    require(bits(words[2], 16, 2) == (translates ? Hub::THINK_TIME : 0), "the think time");
}

unsigned Xhci::endpoint_command(const Trb& command) {
    const unsigned slot = command.control >> 24, index = bits(command.control, 16, 5);
    Endpoint& endpoint = slots_.at(slot).endpoints.at(index);
    if (endpoint.state != (command.type() == 14   ? HALTED
                           : command.type() == 15 ? RUNNING
                                                  : STOPPED))
        return WRONG_STATE;
    if (command.type() == 14)
        endpoint.packets_counted = 0;
    if (command.type() != 16 && endpoint.ring.peek() != nullptr)
        abandon_transaction(slot, index, index % 2 == 1);
    if (command.type() == 15 && endpoint.ring.peek() != nullptr)
        post(0, {endpoint.ring.address, 26 << 24, 32 << 10 | index << 16 | slot << 24});
    if (command.type() == 16)
        endpoint.ring = Cursor::at(command.parameter);
    set_state(slot, index, STOPPED);
    return SUCCESS;
}

unsigned Xhci::execute(const Trb& command, unsigned& slot) {
    switch (command.type()) {
    case 9:
        slot = 1;
        while (slots_.count(slot) != 0)
            slot++;
        require(slot <= registers_[OPERATIONAL + 0x38], "the slot is enabled");
        slots_[slot] = {};
        return SUCCESS;
    case 10:
        slots_.erase(slot);
        return SUCCESS;
    case 11:
        return address_device(slot, command.parameter, bits(command.control, 9, 1) != 0);
    case 12:
        configure(slot, command.parameter);
        return SUCCESS;
    case 23:
        return SUCCESS;
    default:
        require(command.type() >= 14 && command.type() <= 16, "the command exists");
        return endpoint_command(command);
    }
}

void Xhci::run_commands() {
    while (commands_running_ && traits.answers_commands && commands_.peek() != nullptr) {
        unsigned slot = commands_.peek()->control >> 24;
        const unsigned code = execute(*commands_.peek(), slot);
        if (code == NO_ANSWER_YET)
            return;
        post(0, {commands_.address, code << 24, 33 << 10 | slot << 24});
        commands_.address += 16;
    }
}

// Puts one TRB on the wire. The reply's data is what was moved, in either direction.
Reply Xhci::exchange(Gadget& gadget, Endpoint& endpoint, unsigned index, const Trb& trb) {
    const size_t length = bits(trb.status, 0, 17);
    if (trb.type() == 2) {
        const auto setup = __builtin_bit_cast(Setup, trb.parameter);
        require(bits(trb.control, 6, 1) == 1 && length == 8, "the setup packet is in its TRB");
        require(bits(trb.control, 16, 2) == (setup.length != 0 ? 3 : 0), "the transfer's type");
        endpoint.reply = gadget.control(setup);
        const size_t most =
            endpoint.packet != gadget.control_packet ? gadget.control_packet : SIZE_MAX;
        endpoint.reply.data.resize(
            std::min({endpoint.reply.data.size(), size_t{setup.length}, most}));
        return {Reply::ACK, Bytes(8)};
    }
    if (trb.type() == 4) {
        require((bits(trb.control, 16, 1) != 0) == endpoint.reply.data.empty(), "the direction");
        return {endpoint.reply.handshake};
    }
    require(trb.parameter >> 16 == (trb.parameter + length - 1) >> 16, "within one 64 KiB block");
    if (index == 1)
        return endpoint.reply;
    if (gadget.halted[index % 2])
        return {Reply::STALL};
    require(endpoint.packets_counted == gadget.packets_counted[index % 2], "the toggles agree");
    const auto* buffer = in_memory<uint8_t>(trb.parameter);
    const Bytes data{buffer, buffer + length};
    Reply reply = index % 2 == 1 ? gadget.in(length) : Reply{gadget.out(data).handshake, data};
    if (reply.handshake == Reply::ACK)
        gadget.packets_counted[index % 2] = ++endpoint.packets_counted;
    return reply;
}

void Xhci::run_transfers(unsigned slot, unsigned index) {
    Endpoint& endpoint = slots_.at(slot).endpoints.at(index);
    while (endpoint.rung && endpoint.state == RUNNING && endpoint.ring.peek() != nullptr) {
        const Trb trb = *endpoint.ring.peek();
        const Reply reply = exchange(*slots_.at(slot).gadget, endpoint, index, trb);
        require(!slots_.at(slot).gadget->configured || slots_.at(slot).endpoints.size() > 1,
                "Configure Endpoint comes before SET_CONFIGURATION");
        if (reply.handshake == Reply::NAK)
            return;
        const size_t moved = reply.handshake == Reply::ACK ? reply.data.size() : 0;
        require(moved <= bits(trb.status, 0, 17), "the buffer holds what the device sends");
        if (moved != 0 && trb.type() != 2)
            std::memcpy(in_memory<uint8_t>(trb.parameter), reply.data.data(), moved);

        const uint32_t left = bits(trb.status, 0, 17) - moved;
        const unsigned code = reply.handshake == Reply::STALL ? STALLED
                              : left != 0                     ? SHORT
                                                              : SUCCESS;
        if (code == STALLED || (trb.control & (code == SHORT ? 0x24 : 0x20)) != 0)
            post(trb.status >> 22,
                 {endpoint.ring.address, code << 24 | left, 32 << 10 | index << 16 | slot << 24});
        if (code == STALLED)
            set_state(slot, index, HALTED);
        else
            endpoint.ring.address += 16;
    }
    endpoint.rung = false;
}

} // namespace model
