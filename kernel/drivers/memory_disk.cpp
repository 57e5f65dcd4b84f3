// The sectors always hold what was written last. What stands for the cache is a list of the writes
// since the last flush, each with what it replaced, so to lose a write is to put that back.

#include "kernel/drivers/memory_disk.h"

#include "kernel/base/faultless.h"
#include "kernel/base/panic.h"
#include "kernel/lib/string.h"
#include "kernel/mm/reserve.h"
#include "ktr/event.h"

KTR_EVENT(io, cut, "DISK=%u UNFLUSHED=%u", uint32_t, uint32_t);
KTR_EVENT(io, lost, "DISK=%u BLOCK=%llu", uint32_t, uint64_t);

namespace {

constexpr uint32_t SECTOR_BYTES = MEMORY_DISK_SECTOR_BYTES;
constexpr uint32_t CACHED = MEMORY_DISK_CACHED_SECTORS;
constexpr uint32_t SECTORS_PER_PAGE = PAGE_BYTES / SECTOR_BYTES;

struct CachedWrite {
    uint64_t sector;
    bool is_overwritten; // by a later write that has survived the cut
    uint8_t* replaced;
};

// The disk's own mutex guards it. It is all in single pages, since only those are put back by the
// explorer between two schedules.
struct MemoryDisk {
    Disk* disk;
    uint32_t cuts_allowed;
    uint32_t requests_to_cut; // 0 if no cut is planned
    uint32_t planned_losses;
    uint32_t cached_at_cut;
    uint32_t writes; // since the last flush
    CachedWrite cache[CACHED];
    // The disk's sectors, and then one for each place in the cache.
    uint8_t* pages[(MEMORY_DISK_MOST_SECTORS + CACHED) / SECTORS_PER_PAGE];

    uint8_t* sector(uint64_t number) const {
        return pages[number / SECTORS_PER_PAGE] + number % SECTORS_PER_PAGE * SECTOR_BYTES;
    }
    CachedWrite& written_ago(uint32_t age) { return cache[(writes - 1 - age) % CACHED]; }
};
static_assert(sizeof(MemoryDisk) <= PAGE_BYTES);

void write_sectors(MemoryDisk& memory, const IoRequest& request) {
    for (size_t i = 0; i < request.bytes.size() / SECTOR_BYTES; i++) {
        CachedWrite& write = memory.cache[memory.writes++ % CACHED];
        write.sector = request.sector + i;
        write.is_overwritten = false;
        memcpy(write.replaced, memory.sector(write.sector), SECTOR_BYTES);
        memcpy(memory.sector(write.sector), &request.bytes[i * SECTOR_BYTES], SECTOR_BYTES);
    }
}

// It goes from the newest write back, so each sector ends with the newest of its writes to survive.
void lose_power(MemoryDisk& memory, uint32_t lost) {
    static constexpr const char* TWISTS[] = {"a write is lost"};
    const uint32_t cached = min(memory.writes, CACHED);
    KTR_LOG(io_cut, memory.disk->number, cached);
    for (uint32_t age = 0; age < cached; age++) {
        const CachedWrite& write = memory.written_ago(age);
        if (write.is_overwritten)
            continue;
        if ((lost >> age & 1) != 0 || CHECK_HOOK(chance, Chance::lost_write, TWISTS) != 0) {
            KTR_LOG(io_lost, memory.disk->number, write.sector);
            memcpy(memory.sector(write.sector), write.replaced, SECTOR_BYTES);
            continue;
        }
        for (uint32_t older = age + 1; older < cached; older++)
            memory.written_ago(older).is_overwritten |=
                memory.written_ago(older).sector == write.sector;
    }
    memory.cached_at_cut = cached;
    memory.writes = memory.requests_to_cut = 0;
    memory.disk->unplugged.store(true, relaxed); // see disk_present()
}

bool power_lasts(MemoryDisk& memory) {
    static constexpr const char* TWISTS[] = {"the power fails"};
    if (memory.requests_to_cut != 0 && --memory.requests_to_cut == 0) {
        lose_power(memory, memory.planned_losses);
    } else if (memory.cuts_allowed != 0 && CHECK_HOOK(chance, Chance::power_cut, TWISTS) != 0) {
        memory.cuts_allowed--;
        lose_power(memory, 0);
    }
    return disk_present(*memory.disk);
}

IoStatus perform(void* driver, const IoRequest& request) {
    auto& memory = *static_cast<MemoryDisk*>(driver);
    if (request.kind == IoRequest::Kind::read) {
        memcpy(request.bytes.data(), memory.sector(request.sector), request.bytes.size());
        return IoStatus::ok;
    }
    write_sectors(memory, request); // a flush has none
    if (!power_lasts(memory))
        return IoStatus::unplugged;
    if (request.kind == IoRequest::Kind::flush)
        memory.writes = 0;
    return IoStatus::ok;
}

// The caller has seen that there are enough, with the kernel's whole reserve to spare.
void* reserved_page() {
    const FaultlessGuard only_setting_up;
    const PhysAddr page = page_alloc();
    KASSERT(page, "memory_disk_create: memory has run out meanwhile");
    return arch::to_virtual(page);
}

MemoryDisk& memory_of(Disk& disk) {
    KASSERT(disk.perform == perform, "%s is not a disk in memory", disk.name);
    return *static_cast<MemoryDisk*>(disk.driver);
}

} // namespace

Disk* memory_disk_create(uint32_t sectors) {
    const size_t pages = align_up(sectors + CACHED, SECTORS_PER_PAGE) / SECTORS_PER_PAGE;
    if (sectors > MEMORY_DISK_MOST_SECTORS || user_pages_available() <= pages)
        return nullptr;
    auto* memory = static_cast<MemoryDisk*>(reserved_page());
    for (uint8_t*& page : Span{memory->pages}.first(pages))
        page = static_cast<uint8_t*>(reserved_page());
    for (uint32_t place = 0; place < CACHED; place++)
        memory->cache[place].replaced = memory->sector(sectors + place);
    const auto cannot_take_over = [](void* /*driver*/) { return false; };
    memory->disk =
        disk_attach({"memory", SECTOR_BYTES, sectors, perform, cannot_take_over, memory});
    return memory->disk;
}

void memory_disk_allow_cuts(Disk& disk, uint32_t cuts) {
    const MutexGuard guard{disk.busy};
    memory_of(disk).cuts_allowed = cuts;
}

void memory_disk_cut_power(Disk& disk, uint32_t at_request, uint32_t lost) {
    const MutexGuard guard{disk.busy};
    MemoryDisk& memory = memory_of(disk);
    memory.requests_to_cut = at_request;
    memory.planned_losses = lost;
    if (at_request == 0 && disk_present(disk))
        lose_power(memory, lost);
}

uint32_t memory_disk_power_on(Disk& disk) {
    const MutexGuard guard{disk.busy};
    memory_of(disk).disk->unplugged.store(false, relaxed); // see disk_present()
    return memory_of(disk).cached_at_cut;
}
