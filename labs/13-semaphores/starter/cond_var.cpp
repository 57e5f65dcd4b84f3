// Lab 13, part 2: a signal can go to the wrong thread, and there is no broadcast. The handout is
// labs/13-semaphores/README.md.

#include "waiting.h"

#include "kernel/lib/list.h"
#include "kernel/sync/semaphore.h"

// The callers' mutex guards it.
struct CondVar {
    int waiters = 0;
    Semaphore signals{"signals", 0};
};

CondVar& cv_make(Room room) {
    return room.make<CondVar>();
}

void cv_wait(CondVar& condition, Mutex& mutex) {
    condition.waiters++;
    mutex_unlock(mutex);
    semaphore_wait(condition.signals);
    mutex_lock(mutex);
}

void cv_signal(CondVar& condition) {
    if (condition.waiters > 0) {
        condition.waiters--;
        semaphore_signal(condition.signals);
    }
}

void cv_broadcast([[maybe_unused]] CondVar& condition) {}
