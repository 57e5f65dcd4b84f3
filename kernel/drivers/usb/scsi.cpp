#include "kernel/drivers/usb/scsi.h"

#include "arch/clock.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/lib/string.h"
#include "kernel/sched/sleep.h"

namespace usb {
namespace {

constexpr uint8_t SENSE_BYTES = 18;
constexpr ScsiCommand REQUEST_SENSE{{0x03, 0, 0, 0, SENSE_BYTES}, 6, SENSE_BYTES, true, true};

// Why a command failed: a key, and a code that says more (SPC-4, 4.5).
constexpr uint8_t KEY_NOT_READY = 2;
constexpr uint8_t KEY_ILLEGAL_REQUEST = 5;
constexpr uint8_t KEY_UNIT_ATTENTION = 6;
constexpr uint8_t KEY_DATA_PROTECT = 7;
constexpr uint8_t CODE_MEDIUM_CHANGED = 0x28;
constexpr uint8_t CODE_NO_MEDIUM = 0x3a;

constexpr unsigned ATTEMPTS = 3;
constexpr Duration RETRY_PAUSE = milliseconds(100);
constexpr Duration READY_TIMEOUT = milliseconds(10000);

Outcome ask_why(Device& device) {
    // A stick's false count of what is left over must not hide the reason.
    memset(device.buffers.sectors, 0, SENSE_BYTES);
    if (run_bulk_only(device, REQUEST_SENSE).status != ScsiResult::Status::passed)
        return Outcome::error;
    const uint8_t key = field(device.buffers.sectors[2], 3, 0);
    const uint8_t code = device.buffers.sectors[12];
    // Another card in the same reader must not get the writes that were meant for the last.
    if (code == CODE_NO_MEDIUM || (code == CODE_MEDIUM_CHANGED && device.storage.disk != nullptr))
        return Outcome::no_medium;
    if (key == KEY_NOT_READY || key == KEY_UNIT_ATTENTION)
        return Outcome::busy;
    if (key == KEY_ILLEGAL_REQUEST)
        return Outcome::unsupported;
    return key == KEY_DATA_PROTECT ? Outcome::write_protected : Outcome::error;
}

} // namespace

Outcome try_command(Device& device, const ScsiCommand& command) {
    const ScsiResult result = run_bulk_only(device, command);
    switch (result.status) {
    case ScsiResult::Status::passed:
        return result.data_bytes == command.data_bytes || command.may_be_short ? Outcome::ok
                                                                               : Outcome::error;
    case ScsiResult::Status::failed:
        return ask_why(device);
    case ScsiResult::Status::garbled:
        return Outcome::error;
    default:
        return Outcome::broken;
    }
}

Outcome execute(Device& device, const ScsiCommand& command, const uint8_t* data_out) {
    const Deadline deadline{READY_TIMEOUT};
    const auto pause = device.controller().taken_over ? spin_for : sleep_for;
    for (unsigned errors = 0;; pause(RETRY_PAUSE)) {
        if (data_out != nullptr) // each time, since ask_why() uses the same buffer
            memcpy(device.buffers.sectors, data_out, command.data_bytes);
        const Outcome outcome = try_command(device, command);
        const bool again = (outcome == Outcome::busy && !deadline.passed()) ||
                           (outcome == Outcome::error && ++errors < ATTEMPTS);
        if (!again)
            return outcome;
    }
}

} // namespace usb
