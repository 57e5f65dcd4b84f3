// Lab 13, part 1: a newcomer can pass this semaphore's waiters. The handout is
// labs/13-semaphores/README.md.

#include "waiting.h"

#include "kernel/lib/list.h"
#include "kernel/sched/sleep.h"

struct FairSemaphore {
    int permits;
    Spinlock lock{"fair_semaphore"};
};

FairSemaphore& sem_make(Room room, int permits) {
    return room.make<FairSemaphore>(permits);
}

void sem_wait(FairSemaphore& semaphore) {
    const SpinGuard guard{semaphore.lock};
    while (semaphore.permits == 0)
        ssleep(&semaphore, semaphore.lock, "permit");
    semaphore.permits--;
}

void sem_signal(FairSemaphore& semaphore) {
    const SpinGuard guard{semaphore.lock};
    semaphore.permits++;
    wakeup_one(&semaphore);
}
