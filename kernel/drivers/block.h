// Disks. A read or a write moves whole sectors to or from any kernel buffer, and sleeps until the
// disk has answered or has timed out. A disk serves one request at a time.
//
// A Disk is never freed or reused. Once unplugged it fails every request, and the same stick comes
// back as a new Disk: it may have been written elsewhere meanwhile.
//
// A request from a muted thread leaves nothing in the trace, not even an interrupt.
#pragma once

#include "kernel/lib/span.h"
#include "kernel/sync/mutex.h"

enum class IoStatus : uint8_t { ok, bad_request, write_protected, failed, unplugged };

// A string literal, for messages: "unplugged".
const char* describe(IoStatus status);

struct Disk;

struct IoRequest {
    enum class Kind : uint8_t { read, write, flush };

    Kind kind;
    uint32_t id; // the REQ of its events
    uint64_t sector;
    Span<uint8_t> bytes;
};

// What a driver says of its disk.
struct DiskInfo {
    char model[32] = {};
    uint32_t sector_bytes = 0; // a power of two, from 512 to 4096
    uint64_t sectors = 0;
    // Once this has said `unplugged`, it is not called again.
    IoStatus (*perform)(void* driver, const IoRequest& request) = nullptr;
    bool (*take_over)(void* driver) = nullptr; // see disk_take_over()
    void* driver = nullptr;
};

struct Disk : DiskInfo, Pinned {
    uint32_t number = 0;
    char name[8] = {}; // "disk0"
    Atomic<bool> unplugged;
    Mutex busy{"disk"}; // held while the driver has a request
    bool taken_over = false;
};

// Every disk seen since boot, unplugged ones too, in order of arrival.
Span<Disk> disks();

// Sleeps until the devices that were plugged in at boot have been examined. False if `timeout`
// comes first. With no controller it returns at once.
bool disks_wait_until_settled(Duration timeout);

// Whether a bus is still watching for disks to be plugged in.
bool disks_can_arrive();

// Sleeps until there are more than `known` disks. False if `timeout` comes first.
bool disks_wait_for_more(size_t known, Duration timeout);

bool disk_present(const Disk& disk);

// `bytes` is any number of whole sectors. A write that fails may have written some of them.
[[nodiscard]] IoStatus disk_read(Disk& disk, uint64_t sector, Span<uint8_t> bytes);
[[nodiscard]] IoStatus disk_write(Disk& disk, uint64_t sector, Span<const uint8_t> bytes);

// Returns once earlier writes would survive a loss of power.
[[nodiscard]] IoStatus disk_flush(Disk& disk);

// For a panic, once the other CPUs have stopped. From now on a request neither sleeps nor waits for
// a lock. One that was in progress may stay half done. False if the disk cannot be used safely.
[[nodiscard]] bool disk_take_over(Disk& disk);

// ---- For drivers ----

// Null, after a message, if there have been too many disks.
Disk* disk_attach(const DiskInfo& info);

// Waits for the request in progress. The driver is not called again.
void disk_detach(Disk& disk);

// A bus brackets its first enumeration with these, and says whether it will go on watching.
void disks_search_begin();
void disks_search_end(bool keeps_watching = false);
