#include "kernel/fs/fat/boot_volume.h"

#include "arch/clock.h"
#include "kernel/console/console.h"
#include "kernel/lib/format.h"
#include "kernel/lib/string.h"
#include "kernel/options.h"

namespace {

constexpr const char* LABEL = "DARTER     ";
constexpr const char* STAMP_FILE = "BOOT.ENV";
constexpr Duration SEARCH_TIMEOUT = milliseconds(20'000);
constexpr uint32_t SECONDS_FOR_A_LATE_STICK = 10;

// Guards the rest, and is held while a reference to its root is taken.
Mutex mount_lock{"mount"};
fat::Volume* mounted = nullptr;
bool has_searched = false;
alignas(fat::Volume) uint8_t volume_memory[sizeof(fat::Volume)];
fat::NameIndex name_index;

struct Candidate {
    Partition partition;
    fat::Geometry geometry;
};

struct Search {
    Candidate best;
    uint32_t candidates = 0;
    uint32_t proven = 0; // those that carry the stamp; all of them, if there is no stamp
};

// The stamp is YEAR-MONTH-DAY-HOUR-MINUTE-SECOND. It is also the only calendar that Darter has.
fat::Timestamp boot_time() {
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FIELDS };
    constexpr uint32_t FIRST_YEAR = 1980;
    uint32_t fields[FIELDS] = {};
    size_t field = 0;
    for (const char* at = boot_options().stamp; *at != '\0' && field < FIELDS; at++) {
        if (*at == '-')
            field++;
        else
            fields[field] = fields[field] * 10 + (*at - '0');
    }
    if (field != SECOND || fields[YEAR] < FIRST_YEAR)
        return {};
    return {
        static_cast<uint16_t>(fields[HOUR] << 11 | fields[MINUTE] << 5 | fields[SECOND] / 2),
        static_cast<uint16_t>((fields[YEAR] - FIRST_YEAR) << 9 | fields[MONTH] << 5 | fields[DAY])};
}

Result<bool> carries_stamp(const Candidate& candidate) {
    fat::Volume volume{candidate.partition, candidate.geometry, {}};
    Vnode* top = TRY(volume.root());
    const VnodeGuard root{top};
    Vnode* found = TRY(root->lookup(STAMP_FILE));
    const VnodeGuard file{found};
    uint8_t text[128] = {};
    TRY(file->read(0, {text, sizeof(text) - 1}, Caching::cached));

    char pattern[sizeof(text)];
    format_text(pattern, "*\nstamp=%s\n*", boot_options().stamp);
    return glob_matches(pattern, reinterpret_cast<const char*>(text));
}

Result<Candidate> identify(const Partition& partition) {
    const fat::Geometry geometry = TRY(fat::read_geometry(partition));
    if (!same_text(geometry.label, LABEL) || geometry.serial != boot_options().volume)
        return Error::not_found;
    return Candidate{partition, geometry};
}

Error examine(Disk& disk, size_t index, Search& search) {
    const Partition partition = TRY(Partition::from_mbr(disk, index));
    const Candidate candidate = TRY(identify(partition));
    const bool proven = *boot_options().stamp == '\0' || carries_stamp(candidate).value();
    if (search.candidates == 0 || (proven && search.proven == 0))
        search.best = candidate;
    search.candidates++;
    search.proven += proven ? 1 : 0;
    return Error::none;
}

// A disk that cannot be made sense of is passed over. It is the answer only if nothing is found.
Result<Search> search_disks() {
    Search search;
    Error failure = Error::no_device;
    for (Disk& disk : disks()) {
        for (size_t index = 0; index < MBR_PARTITIONS && disk_present(disk); index++) {
            const Error error = examine(disk, index, search);
            if (error == Error::damaged || error == Error::io)
                failure = error;
        }
    }
    if (search.candidates == 0)
        return failure;
    return search;
}

// Some sticks take seconds to come back after the reset of their port. That excuse holds once.
Result<Search> search_and_wait() {
    size_t known = disks().size();
    Result<Search> search = search_disks();
    const bool is_first = !has_searched;
    has_searched = true;
    if (search.value().proven != 0 || !is_first || !disks_can_arrive())
        return search;

    kprintf("/disk: waiting up to %u s for the stick that Darter booted from\n",
            SECONDS_FOR_A_LATE_STICK);
    const Deadline deadline{milliseconds(1000 * SECONDS_FOR_A_LATE_STICK)};
    while (search.value().proven == 0 && disks_wait_for_more(known, deadline.remaining())) {
        known = disks().size();
        search = search_disks();
    }
    return search;
}

// Null if the volume may be written.
const char* try_to_allow_writes(fat::Volume& volume, const Search& search, bool settled) {
    if (search.proven == 0)
        return "it comes from the same image, but is not the stick that Darter booted from";
    if (search.proven > 1)
        return "two sticks are alike, and either could be the one that Darter booted from";
    if (!settled && *boot_options().stamp == '\0')
        return "a USB device has not answered, and could be the stick that Darter booted from";
    const Error error = volume.allow_writes();
    if (error == Error::damaged)
        return "the file system is damaged; repair it with fsck.fat or chkdsk";
    return error == Error::none ? nullptr : error_text(error);
}

Error mount() {
    if (boot_options().volume == 0)
        return Error::no_device;
    const bool settled = disks_wait_until_settled(SEARCH_TIMEOUT);
    const Search search = TRY(search_and_wait());
    mounted =
        new (volume_memory) fat::Volume{search.best.partition, search.best.geometry, boot_time()};
    name_index.forget();
    mounted->index = &name_index;
    if (const char* reason = try_to_allow_writes(*mounted, search, settled))
        kprintf("/disk (%s) is read-only: %s\n", mounted->partition.disk().name, reason);
    return Error::none;
}

} // namespace

Result<Vnode*> boot_volume_root() {
    MutexGuard guard{mount_lock};
    if (mounted != nullptr && !disk_present(mounted->partition.disk())) {
        if (mounted->in_use())
            return Error::no_device;
        mounted = nullptr;
    }
    if (mounted == nullptr)
        TRY(mount());
    return mounted->root();
}

void boot_volume_sync() {
    MutexGuard guard{mount_lock};
    if (mounted != nullptr)
        (void)mounted->sync(); // the partition has told the console of any failure
}

Result<fat::Volume*> boot_volume_remount_after_panic() {
    if (mounted == nullptr || !disk_present(mounted->partition.disk()))
        return Error::no_device;
    TRY(mounted->partition.may_write());
    if (!disk_take_over(mounted->partition.disk()))
        return Error::busy;
    const Candidate same = TRY(identify(mounted->partition));
    mounted = new (volume_memory) fat::Volume{same.partition, same.geometry, boot_time()};
    TRY(mounted->partition.barrier()); // for the writes of the stopped thread
    TRY(mounted->table.count_free_clusters());
    return mounted;
}
