// The Bulk-Only Transport (revision 1.0), by which a USB disk takes SCSI commands. Each is three
// transfers: the command in a wrapper, its data if any, and a status. Sections are that document's.
#pragma once

#include "kernel/drivers/usb/device.h"

namespace usb {

// The size of DeviceBuffers::sectors, through which all data passes. The copy lets a caller use any
// buffer: one on a stack, or one that the controller cannot reach.
constexpr size_t LARGEST_TRANSFER = 64 * KIB;

struct ScsiCommand {
    uint8_t bytes[16] = {};
    uint8_t length = 0;
    uint32_t data_bytes = 0;
    bool data_in = true;
    bool may_be_short = false; // `data_bytes` is only the most that we can take
};

struct ScsiResult {
    enum class Status : uint8_t {
        passed,
        failed,  // the device can say why
        garbled, // the device has been reset, and the command may be tried again
        broken,  // not even the reset worked
    };

    Status status;
    size_t data_bytes = 0; // that were really moved
};

// False if memory is short.
[[nodiscard]] bool open_bulk_only(Device& device);

// A card reader has a logical unit for each slot, and some sticks show a CD as well as the disk.
uint8_t count_units(Device& device);

ScsiResult run_bulk_only(Device& device, const ScsiCommand& command);

// A panic may have stopped a thread in the middle of a command, and the device would take the next
// one for its data. This makes the transfers that are missing. False unless the command passed.
[[nodiscard]] bool finish_last_command(Device& device);

} // namespace usb
