// A mounted FAT volume. One mutex guards all of it, and is held while the disk works.
//
// FAT has no journal, so the order of writes is what keeps it whole when the power goes. The rule
// is that nothing on the medium may point at something that is not there yet, or no longer:
//
//     to grow a file      its bytes and its chain; a barrier; its size, in the directory
//     to remove one       its slots; a barrier; its chain
//     to grow a directory a cluster of zeros; a barrier; the link to it
//
// At worst, a cut leaves clusters that are allocated and unused, or copies of the table that
// differ.
#pragma once

#include "kernel/fs/fat/name_index.h"
#include "kernel/fs/fat/node.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"

namespace fat {

struct Volume : Pinned {
    // It starts read-only.
    Volume(const Partition& its_partition, const Geometry& its_geometry, Timestamp time)
        : partition(its_partition), geometry(its_geometry), now(time) {}

    // Checks the whole volume, and stays read-only unless all is well: an allocator that trusted a
    // damaged table could hand out the clusters of an earlier file.
    Error allow_writes();

    // With a reference for the caller.
    Result<Vnode*> root();
    bool in_use();
    Error sync();

    Mutex lock{"fat"}; // take it with a VolumeGuard
    Atomic<bool> drain_waits;
    Partition partition;
    const Geometry geometry;
    const Timestamp now; // what new and changed files are dated
    Table table{partition, geometry};
    List<Node, &Node::link> nodes; // all that have references
    NameIndex* index = nullptr;    // of the last large directory to be searched; it is optional
};

// Holds the volume's lock, in such a way that a flush of the trace never waits long for it:
//
// - A thread that unlocks a mutex can lock it again before a waiter has woken, time after time. So
//   while the drain waits, whoever gets the lock hands it on.
// - The holder sleeps for each transfer, and would then wait behind every thread that only
//   computes. So it runs at the drain's priority.
class [[nodiscard]] VolumeGuard : Pinned {
public:
    [[gnu::always_inline]] explicit VolumeGuard(Volume& volume) : volume_(volume) {
        thread_set_priority(current_thread(), max(usual_priority_, PRIORITY_HIGH));
        const bool is_drain = !current_thread().traced;
        if (is_drain)
            volume.drain_waits.store(true, relaxed); // seeing it late costs one more update
        mutex_lock(volume.lock);
        if (is_drain) {
            volume.drain_waits.store(false, relaxed); // the lock orders it against the sleep
            wakeup(&volume.drain_waits);
        }
        while (volume.drain_waits.load(relaxed))
            mtxsleep(&volume.drain_waits, volume.lock, "trace flush");
    }

    [[gnu::always_inline]] ~VolumeGuard() {
        mutex_unlock(volume_.lock);
        thread_set_priority(current_thread(), usual_priority_);
    }

private:
    Volume& volume_;
    const int usual_priority_ = current_thread().priority;
};

} // namespace fat
