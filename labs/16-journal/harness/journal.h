// A journal changes several sectors of a disk as one. The struct is defined in your own file, with
// whatever fields you like.
//
// The disk starts as zeros. Its first LOG_SECTORS sectors are yours, and the others are the *homes*
// of the data. The power may fail at any write or flush, and any of the writes since the last flush
// may then be lost, in any combination. One sector is written wholly or not at all. Nothing in
// memory survives a cut, not even a static variable.
#pragma once

#include "kernel/drivers/block.h"
#include "labs/runner/guest/room.h"

constexpr uint32_t LOG_SECTORS = 16;
constexpr uint32_t MOST_CHANGES = 4;

struct Sector {
    uint8_t bytes[512];
};

struct Change {
    uint32_t home; // a sector's number
    Sector data;
};

struct Journal;
// The machine has just started. This makes no request of the disk.
Journal& journal_make(Room room, Disk& disk);

// Called once, before any commit. When it returns `ok`, the homes hold every commit that has
// returned `ok`, and either all or nothing of any other. No later cut changes which of the two.
[[nodiscard]] IoStatus journal_recover(Journal& journal);

// There are from 1 to MOST_CHANGES changes, each with another home. When it returns `ok` they can
// be read at their homes, and no cut can undo them. Several threads may call it at once.
[[nodiscard]] IoStatus journal_commit(Journal& journal, Span<const Change> changes);

// If a request fails, either of those two returns its status. The power is then cut.

// ---- Aids ----

// Each moves a Sector, or any smaller struct, which then lies at the start of its sector.
template <typename T>
[[nodiscard]] IoStatus read_sector(Disk& disk, uint32_t number, T& value) {
    static_assert(sizeof(T) <= sizeof(Sector), "that does not fit in a sector");
    Sector sector{};
    const IoStatus status = disk_read(disk, number, sector.bytes);
    memcpy(&value, &sector, sizeof(T));
    return status;
}

template <typename T>
[[nodiscard]] IoStatus write_sector(Disk& disk, uint32_t number, const T& value) {
    static_assert(sizeof(T) <= sizeof(Sector), "that does not fit in a sector");
    Sector sector{};
    memcpy(&sector, &value, sizeof(T));
    return disk_write(disk, number, sector.bytes);
}

// Mixes the sector into `sum`, which may start as anything. Other data, or the same in another
// order, all but surely gives another sum.
uint64_t checksum(uint64_t sum, const Sector& sector);

// Returns from the calling function unless the request gives `ok`.
#define TRY_IO(request)                                                                            \
    do {                                                                                           \
        if (const IoStatus tried = (request); tried != IoStatus::ok)                               \
            return tried;                                                                          \
    } while (false)
