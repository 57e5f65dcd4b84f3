#include "kernel/drivers/usb/bulk_only.h"

#include "kernel/drivers/usb/controller.h"
#include "kernel/lib/string.h"

namespace usb {
namespace {

using Status = ScsiResult::Status;

constexpr uint8_t RESET_REQUEST = 0xff; // 3.1
constexpr uint8_t GET_MAX_LUN = 0xfe;   // 3.2
constexpr uint8_t MOST_UNITS = 16;
constexpr Duration TIMEOUT = milliseconds(20000); // a cheap stick can pause for seconds to erase

// 5.1
struct [[gnu::packed]] CommandWrapper {
    uint32_t signature = 0x43425355; // "USBC"
    uint32_t tag = 0;
    uint32_t data_bytes = 0;
    uint8_t direction = 0;
    uint8_t unit = 0;
    uint8_t command_bytes = 0;
    uint8_t command[16] = {};
};

// 5.2
struct [[gnu::packed]] StatusWrapper {
    static constexpr uint8_t FAILED = 1; // 0 is passed, and 2 is a phase error

    uint32_t signature;
    uint32_t tag;
    uint32_t bytes_left;
    uint8_t status;
};

bool send_command(Device& device, const ScsiCommand& command) {
    {
        const SpinGuard guard{device.controller().lock}; // so that a panic finds all three or none
        device.transfers = 0;
        device.storage.data_bytes = command.data_bytes;
        device.storage.data_in = command.data_in;
    }
    auto* wrapper = new (device.memory().message) CommandWrapper;
    wrapper->tag = ++device.storage.last_tag;
    wrapper->data_bytes = command.data_bytes;
    wrapper->direction = command.data_in && command.data_bytes != 0 ? DIRECTION_IN : 0;
    wrapper->unit = device.storage.unit;
    wrapper->command_bytes = command.length;
    memcpy(wrapper->command, command.bytes, sizeof(command.bytes));
    const Span<uint8_t> bytes{device.memory().message, sizeof(CommandWrapper)};
    return bulk_transfer(device.pipes[OUT_PIPE], bytes, TIMEOUT).ok();
}

// A stall is how a device cuts the data short. Its status still follows (6.7.2, 6.7.3).
bool move_data(Device& device, const ScsiCommand& command, size_t& moved) {
    if (command.data_bytes == 0)
        return true;
    Pipe& pipe = device.pipes[command.data_in ? IN_PIPE : OUT_PIPE];
    const Transfer data =
        bulk_transfer(pipe, {device.buffers.sectors, command.data_bytes}, TIMEOUT);
    moved = data.bytes;
    return data.ok() || (data.completion == Completion::stall && clear_halt(pipe));
}

// Null unless it is valid, and answers the last command (6.3). The signature should be "USBS", but
// some devices have one of their own, so it need only be the same each time.
const StatusWrapper* status_in(Device& device, const Transfer& transfer) {
    const auto* wrapper = reinterpret_cast<const StatusWrapper*>(device.memory().message);
    if (transfer.bytes != sizeof(StatusWrapper) || wrapper->tag != device.storage.last_tag)
        return nullptr;
    if (device.storage.signature == 0)
        device.storage.signature = wrapper->signature;
    return wrapper->signature == device.storage.signature ? wrapper : nullptr;
}

// 5.3.3
const StatusWrapper* receive_status(Device& device) {
    Pipe& pipe = device.pipes[IN_PIPE];
    const Span<uint8_t> bytes{device.memory().message, sizeof(StatusWrapper)};
    Transfer transfer = bulk_transfer(pipe, bytes, TIMEOUT);
    const bool stray_empty_packet = transfer.ok() && transfer.bytes == 0;
    if (stray_empty_packet || (transfer.completion == Completion::stall && clear_halt(pipe)))
        transfer = bulk_transfer(pipe, bytes, TIMEOUT);
    return status_in(device, transfer);
}

bool last_transfer_ends_well(Pipe& pipe) {
    return (!pipe.busy || wait_for(pipe.device->controller(), pipe.done, TIMEOUT)) &&
           pipe.result.ok();
}

// 5.3.4
bool recover(Device& device) {
    const Request reset{CLASS_REQUEST | FOR_INTERFACE, RESET_REQUEST, 0, device.interface};
    return control_transfer(device, reset).ok() && clear_halt(device.pipes[IN_PIPE]) &&
           clear_halt(device.pipes[OUT_PIPE]);
}

// A TRB's buffer may not cross a 64 KiB boundary, so take enough to hold an aligned one.
uint8_t* allocate_sector_buffer() {
    const void* pages = allocate_dma(2 * LARGEST_TRANSFER - PAGE_BYTES);
    if (pages == nullptr)
        return nullptr;
    const PhysAddr aligned{align_up(arch::to_physical(pages).value, LARGEST_TRANSFER)};
    return static_cast<uint8_t*>(arch::to_virtual(aligned));
}

} // namespace

bool open_bulk_only(Device& device) {
    if (device.buffers.sectors == nullptr)
        device.buffers.sectors = allocate_sector_buffer();
    return device.buffers.sectors != nullptr;
}

// Some devices take no command until they have been asked. One with a single unit may stall.
uint8_t count_units(Device& device) {
    const Request request{DIRECTION_IN | CLASS_REQUEST | FOR_INTERFACE, GET_MAX_LUN, 0,
                          device.interface, 1};
    const uint8_t* highest = device.memory().reply;
    return control_transfer(device, request).bytes == 1 && *highest < MOST_UNITS ? *highest + 1 : 1;
}

ScsiResult run_bulk_only(Device& device, const ScsiCommand& command) {
    size_t moved = 0;
    const bool sent = send_command(device, command) && move_data(device, command, moved);
    const StatusWrapper* wrapper = sent ? receive_status(device) : nullptr;
    if (wrapper == nullptr || wrapper->status > StatusWrapper::FAILED)
        return {recover(device) ? Status::garbled : Status::broken};
    if (wrapper->status == StatusWrapper::FAILED)
        return {Status::failed};
    // Some sticks say that bytes are left over when all have come. They give themselves away in the
    // replies of a fixed size with which every disk starts, up to the first sectors that are read.
    if (!device.storage.has_been_read && command.data_in && !command.may_be_short &&
        command.data_bytes != 0 && moved == command.data_bytes && wrapper->bytes_left != 0)
        device.storage.miscounts = true;
    const uint32_t left =
        device.storage.miscounts ? 0 : min<uint32_t>(wrapper->bytes_left, command.data_bytes);
    return {Status::passed, min<size_t>(moved, command.data_bytes - left)};
}

bool finish_last_command(Device& device) {
    if (device.transfers == 0)
        return true;
    Pipe& in = device.pipes[IN_PIPE];
    if (!last_transfer_ends_well(device.pipes[OUT_PIPE]) || !last_transfer_ends_well(in))
        return false;

    const ScsiCommand command{.data_bytes = device.storage.data_bytes,
                              .data_in = device.storage.data_in};
    if (size_t moved = 0; device.transfers == 1 && !move_data(device, command, moved))
        return false;
    const uint32_t before_status = command.data_bytes != 0 ? 2 : 1;
    const StatusWrapper* wrapper =
        device.transfers == before_status ? receive_status(device) : status_in(device, in.result);
    return wrapper != nullptr && wrapper->status < StatusWrapper::FAILED;
}

} // namespace usb
