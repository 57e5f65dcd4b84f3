// Running a SCSI command on a USB disk (SPC-4): asking why it failed, and trying again.
#pragma once

#include "kernel/drivers/usb/bulk_only.h"

namespace usb {

enum class Outcome : uint8_t { ok, busy, error, unsupported, write_protected, no_medium, broken };

// What the device sends lands in its buffers.sectors.
Outcome try_command(Device& device, const ScsiCommand& command);

// Tries again after an error, and for as long as the device says that it is getting ready.
Outcome execute(Device& device, const ScsiCommand& command, const uint8_t* data_out = nullptr);

} // namespace usb
