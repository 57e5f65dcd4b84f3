// A USB stick as a Disk: the few SCSI commands that it takes (SPC-4 and SBC-3). Of a device's
// logical units, the first that holds a disk is used. SCSI is big-endian.

#include "arch/clock.h"
#include "kernel/base/kprintf.h"
#include "kernel/drivers/block.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/drivers/usb/scsi.h"
#include "kernel/lib/string.h"
#include "kernel/sched/sleep.h"

namespace usb {
namespace {

constexpr uint8_t STORAGE_CLASS = 8;
constexpr uint8_t SCSI_SUBCLASS = 6;
constexpr uint8_t BULK_ONLY_PROTOCOL = 0x50;

constexpr uint8_t INQUIRY_BYTES = 36;
constexpr ScsiCommand TEST_UNIT_READY{{0x00}, 6};
constexpr ScsiCommand INQUIRY{{0x12, 0, 0, 0, INQUIRY_BYTES}, 6, INQUIRY_BYTES};
constexpr ScsiCommand READ_CAPACITY_10{{0x25}, 10, 8};
constexpr ScsiCommand READ_CAPACITY_16{{0x9e, 0x10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 32}, 16, 32};
constexpr ScsiCommand SYNCHRONIZE_CACHE{{0x35}, 10};
// All pages in 192 bytes, as Windows and Linux ask: any other form makes some sticks hang.
constexpr uint8_t MODE_BYTES = 192;
constexpr ScsiCommand MODE_SENSE{{0x1a, 0, 0x3f, 0, MODE_BYTES}, 6, MODE_BYTES, true, true};
constexpr uint8_t READ_10 = 0x28;
constexpr uint8_t WRITE_10 = 0x2a;
constexpr uint8_t READ_16 = 0x88;
constexpr uint8_t WRITE_16 = 0x8a;

constexpr uint8_t TYPE_CD = 5;

// A stick that has just been reset may deny for a moment that it has any memory.
constexpr Duration MEDIUM_TIMEOUT = milliseconds(3000);
constexpr Duration MEDIUM_PAUSE = milliseconds(200);

uint64_t load_big_endian(const uint8_t* bytes, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

void store_big_endian(uint8_t* bytes, size_t count, uint64_t value) {
    for (; count != 0; value >>= 8)
        bytes[--count] = static_cast<uint8_t>(value);
}

// The short form where it will do, since many sticks know no other.
ScsiCommand read_or_write(bool read, uint64_t sector, uint32_t count, uint32_t bytes) {
    ScsiCommand command{.data_bytes = bytes, .data_in = read};
    if (sector + count <= UINT32_MAX) {
        command.length = 10;
        command.bytes[0] = read ? READ_10 : WRITE_10;
        store_big_endian(&command.bytes[2], 4, sector);
        store_big_endian(&command.bytes[7], 2, count);
    } else {
        command.length = 16;
        command.bytes[0] = read ? READ_16 : WRITE_16;
        store_big_endian(&command.bytes[2], 8, sector);
        store_big_endian(&command.bytes[10], 4, count);
    }
    return command;
}

Outcome move_sectors(Device& device, const IoRequest& request) {
    const bool read = request.kind == IoRequest::Kind::read;
    const uint32_t sector_bytes = device.storage.sector_bytes;
    for (size_t done = 0; done < request.bytes.size(); done += LARGEST_TRANSFER) {
        uint8_t* data = &request.bytes[done];
        const uint32_t bytes = min(request.bytes.size() - done, LARGEST_TRANSFER);
        const ScsiCommand command =
            read_or_write(read, request.sector + done / sector_bytes, bytes / sector_bytes, bytes);
        const Outcome outcome = execute(device, command, read ? nullptr : data);
        if (outcome != Outcome::ok)
            return outcome;
        device.storage.has_been_read |= read;
        if (read)
            memcpy(data, device.buffers.sectors, bytes);
    }
    return Outcome::ok;
}

// Many sticks fail this command, or hang on it, and still keep all that they are given. Windows
// never sends it to them. So one failure ends the flushing, and not the writing.
Outcome flush(Device& device) {
    if (!device.storage.has_write_cache)
        return Outcome::ok;
    const Outcome outcome = try_command(device, SYNCHRONIZE_CACHE);
    if (outcome == Outcome::ok || outcome == Outcome::no_medium || outcome == Outcome::broken)
        return outcome;
    if (outcome == Outcome::busy && execute(device, SYNCHRONIZE_CACHE) == Outcome::ok)
        return Outcome::ok;
    device.storage.has_write_cache = false;
    kprintf("%s: it cannot flush its cache; wait a few seconds before you pull it out\n",
            device.storage.disk->name);
    return Outcome::ok;
}

IoStatus perform_request(void* driver, const IoRequest& request) {
    Device& device = *static_cast<Device*>(driver);
    device.request = request.id;
    const Outcome outcome =
        request.kind == IoRequest::Kind::flush ? flush(device) : move_sectors(device, request);
    device.request = 0;

    if (outcome == Outcome::ok)
        return IoStatus::ok;
    if (outcome == Outcome::no_medium || outcome == Outcome::broken)
        return IoStatus::unplugged;
    return outcome == Outcome::write_protected ? IoStatus::write_protected : IoStatus::failed;
}

bool take_over_disk(void* driver) {
    Device& device = *static_cast<Device*>(driver);
    return take_over(device.controller()) && finish_last_command(device);
}

// Both forms give the number of the last sector, then the size of one.
bool read_capacity(Device& device, DiskInfo& info) {
    const uint8_t* reply = device.buffers.sectors;
    if (execute(device, READ_CAPACITY_10) != Outcome::ok)
        return false;
    const size_t width = load_big_endian(reply, 4) == UINT32_MAX ? 8 : 4;
    if (width == 8 && execute(device, READ_CAPACITY_16) != Outcome::ok)
        return false;
    info.sectors = load_big_endian(reply, width) + 1;
    info.sector_bytes = load_big_endian(reply + width, 4);
    return true;
}

// The reply is a header, descriptors of blocks, and then pages (SPC-4, 7.5).
bool tells_of_write_cache(Device& device) {
    constexpr size_t HEADER_BYTES = 4;
    constexpr uint8_t CACHING_PAGE = 8;
    constexpr uint8_t HAS_SUBPAGES = 0x40; // and so a longer header
    constexpr uint8_t WRITE_CACHE_ON = 0x04;
    uint8_t* reply = device.buffers.sectors;
    memset(reply, 0, MODE_BYTES);
    if (try_command(device, MODE_SENSE) != Outcome::ok)
        return false;
    const size_t end = min<size_t>(1 + reply[0], MODE_BYTES);
    for (size_t at = HEADER_BYTES + reply[3]; at + 2 < end;) {
        const uint8_t* page = &reply[at];
        if (field(page[0], 6, 0) == CACHING_PAGE)
            return (page[2] & WRITE_CACHE_ON) != 0;
        at += (page[0] & HAS_SUBPAGES) != 0 ? 4 + load_big_endian(&page[2], 2) : 2 + page[1];
    }
    return false;
}

// Leaves storage.unit at the first unit that is ready, if any is.
Outcome find_unit(Device& device, uint8_t units, DiskInfo& info) {
    const uint8_t* reply = device.buffers.sectors;
    Outcome worst = Outcome::no_medium;
    for (device.storage.unit = 0; device.storage.unit < units; device.storage.unit++) {
        Outcome outcome = execute(device, INQUIRY);
        if (outcome == Outcome::ok && units > 1 && field(reply[0], 4, 0) == TYPE_CD)
            continue;
        if (outcome == Outcome::ok) {
            copy_device_text(info.model, {reply + 8, 24}, 1); // vendor, then product
            outcome = execute(device, TEST_UNIT_READY);
        }
        if (outcome == Outcome::ok || outcome == Outcome::broken)
            return outcome;
        if (outcome != Outcome::no_medium)
            worst = outcome;
    }
    return worst;
}

Outcome wait_for_unit(Device& device, DiskInfo& info) {
    const uint8_t units = count_units(device);
    for (const Deadline deadline{MEDIUM_TIMEOUT};; sleep_for(MEDIUM_PAUSE)) {
        const Outcome outcome = find_unit(device, units, info);
        if (outcome != Outcome::no_medium || deadline.passed())
            return outcome;
    }
}

bool is_storage(const Interface& interface) {
    return interface.base_class == STORAGE_CLASS && interface.subclass == SCSI_SUBCLASS &&
           interface.protocol == BULK_ONLY_PROTOCOL;
}

const char* attach_storage(Device& device) {
    if (!open_bulk_only(device))
        return "out of memory";
    test_quiet_events(device);
    DiskInfo info{.perform = perform_request, .take_over = take_over_disk, .driver = &device};
    const Outcome ready = wait_for_unit(device, info);
    if (ready == Outcome::no_medium)
        return nullptr; // an empty card reader
    if (ready != Outcome::ok || !read_capacity(device, info))
        return "the disk does not become ready";
    const uint32_t bytes = info.sector_bytes;
    if (bytes < 512 || bytes > 4096 || (bytes & (bytes - 1)) != 0)
        return "the disk has sectors of an unusable size";

    device.storage.sector_bytes = bytes;
    device.storage.has_write_cache = tells_of_write_cache(device);
    device.storage.disk = disk_attach(info);
    return nullptr;
}

void detach_storage(Device& device) {
    if (device.storage.disk != nullptr)
        disk_detach(*device.storage.disk);
}

} // namespace

const Driver STORAGE_DRIVER{"storage", TransferType::bulk, is_storage, attach_storage,
                            detach_storage};

} // namespace usb
