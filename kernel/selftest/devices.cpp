#include "arch/clock.h"
#include "kernel/drivers/block.h"
#include "kernel/drivers/input.h"
#include "kernel/drivers/keyboard.h"
#include "kernel/drivers/ps2.h"
#include "kernel/drivers/usb/usb.h"
#include "kernel/fs/numbered_file.h"
#include "kernel/options.h"
#include "kernel/selftest/checks.h"

namespace {

using enum Verdict::Kind;

constexpr Duration USB_PATIENCE = milliseconds(20'000);
constexpr uint32_t SECONDS_FOR_A_KEY = 10;
constexpr Duration LOOK_AGAIN = milliseconds(50);
constexpr size_t TEST_BYTES = 32 * KIB;
constexpr size_t PIECE_BYTES = KIB;

// What comes from the serial port ends the wait too, but proves nothing.
void wait_for_key() {
    kprintf("selftest: press a key on this PC's keyboard, within %u s\n", SECONDS_FOR_A_KEY);
    const Deadline deadline{milliseconds(1000 * SECONDS_FOR_A_KEY)};
    while (!keyboard_was_used() && !deadline.passed() && input_get(LOOK_AGAIN) < 0) {
    }
}

// No two sectors are alike.
uint8_t pattern_at(size_t offset) {
    return static_cast<uint8_t>(offset + offset / 512 * 7);
}

Error write_pattern(File& file) {
    uint8_t piece[PIECE_BYTES];
    for (size_t offset = 0; offset < TEST_BYTES;) {
        for (size_t i = 0; i < PIECE_BYTES; i++)
            piece[i] = pattern_at(offset + i);
        offset += TRY(file.write(piece));
    }
    return file.sync();
}

// From the stick itself, and not from the buffer cache.
Result<bool> reads_back(const char* path) {
    File* opened = TRY(vfs_open(path, OpenMode::read | OpenMode::direct));
    const FileGuard file{opened};
    uint8_t piece[PIECE_BYTES];
    for (uint32_t offset = 0; offset < TEST_BYTES; offset += PIECE_BYTES) {
        if (TRY(file->read_at(offset, piece)) != PIECE_BYTES)
            return false;
        for (size_t i = 0; i < PIECE_BYTES; i++) {
            if (piece[i] != pattern_at(offset + i))
                return false;
        }
    }
    return true;
}

Result<bool> try_stick() {
    char path[NUMBERED_PATH_BYTES];
    File* file = TRY(create_numbered_file("PROBE", "TMP", path));
    const Error written = write_pattern(*file);
    file->release();
    const Result<bool> same = written == Error::none ? reads_back(path) : written;
    const Error removed = vfs_unlink(path);
    return same.ok() && removed != Error::none ? removed : same;
}

} // namespace

Verdict check_keyboard() {
    disks_wait_until_settled(USB_PATIENCE);
    const char* kind = usb_has_keyboard() ? "USB" : ps2_has_keyboard() ? "PS/2" : nullptr;
    if (kind != nullptr && !keyboard_was_used() && !boot_options().unattended)
        wait_for_key();
    if (keyboard_was_used())
        return verdict(ok, "a key was pressed, and it arrived");
    if (kind == nullptr)
        return verdict(untested, "there is no keyboard, on PS/2 or on xHCI");
    return verdict(untested, "a %s keyboard answers, but no key has arrived from it", kind);
}

Verdict check_stick() {
    if (!usb_has_controller() || boot_options().safe)
        return verdict(untested, "no xHCI controller is in use for disks");
    const Result<bool> same = try_stick();
    if (same.error() == Error::no_device)
        return verdict(failed, "no USB disk has the partition that Darter booted from");
    if (!same.ok())
        return verdict(failed, "it cannot be written: %s", error_text(same.error()));
    if (!same.value())
        return verdict(failed, "it gives back other bytes than were written");
    return verdict(ok, "%zu KiB were written, and read back the same", TEST_BYTES / KIB);
}
