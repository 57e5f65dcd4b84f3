// Lab 13, part 3: readers can keep a writer out of this lock for ever. The handout is
// labs/13-semaphores/README.md.

#include "waiting.h"

#include "kernel/sync/condition.h"

struct PhaseLock {
    Mutex mutex{"phase_lock"}; // guards the rest
    Condition changed{"changed"};
    int readers = 0;
    bool has_writer = false;
};

PhaseLock& rw_make(Room room) {
    return room.make<PhaseLock>();
}

void rw_read_lock(PhaseLock& lock) {
    const MutexGuard guard{lock.mutex};
    while (lock.has_writer)
        condition_wait(lock.changed, lock.mutex);
    lock.readers++;
}

void rw_read_unlock(PhaseLock& lock) {
    const MutexGuard guard{lock.mutex};
    lock.readers--;
    condition_broadcast(lock.changed);
}

void rw_write_lock(PhaseLock& lock) {
    const MutexGuard guard{lock.mutex};
    while (lock.has_writer || lock.readers > 0)
        condition_wait(lock.changed, lock.mutex);
    lock.has_writer = true;
}

void rw_write_unlock(PhaseLock& lock) {
    const MutexGuard guard{lock.mutex};
    lock.has_writer = false;
    condition_broadcast(lock.changed);
}
