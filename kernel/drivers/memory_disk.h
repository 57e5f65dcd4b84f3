// A disk in memory, for deterministic runs, which have no other. Like a real disk it has a cache: a
// write can be read back at once, but until the next disk_flush() a power cut may lose it, whatever
// becomes of the writes before and after it. A sector is never half written. See docs/faults.md.
#pragma once

#include "kernel/drivers/block.h"

constexpr uint32_t MEMORY_DISK_SECTOR_BYTES = 512;
constexpr uint32_t MEMORY_DISK_MOST_SECTORS = 2048;
// When more sectors than this are written with no flush, the oldest become safe by themselves.
constexpr uint32_t MEMORY_DISK_CACHED_SECTORS = 32;

// A disk of zeros, which is never freed. Null if there is no room for it.
[[nodiscard]] Disk* memory_disk_create(uint32_t sectors);

// Lets `darter explore` cut the power so many more times, at any write or flush.
void memory_disk_allow_cuts(Disk& disk, uint32_t cuts);

// Cuts the power at the Nth write or flush from now, in any run, or at once if N is 0. `lost` has a
// bit for each sector in the cache that is then lost, from bit 0 for the newest. The explorer also
// tries losing each of the others.
void memory_disk_cut_power(Disk& disk, uint32_t at_request = 0, uint32_t lost = 0);

// From a cut until this call, the disk is not present and each request gives IoStatus::unplugged.
// Unlike a stick, it then comes back as the same Disk, since nobody else can have written to it.
// Returns how many sectors were in the cache at the last cut.
uint32_t memory_disk_power_on(Disk& disk);
