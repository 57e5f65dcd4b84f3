// Lab 17: these locks are right, but their waiters never sleep. The handout is
// labs/17-futex/README.md.

#include "locks.h"

#include <sched.h>
#include <sys/umtx.h>

void mutex_lock(struct mutex* mutex) {
    while (atomic_exchange_explicit(&mutex->word, 1, memory_order_acquire) != 0)
        sched_yield();
}

void mutex_unlock(struct mutex* mutex) {
    atomic_store_explicit(&mutex->word, 0, memory_order_release);
}

void condition_wait(struct condition* condition, struct mutex* mutex) {
    mutex_unlock(mutex);
    sched_yield();
    mutex_lock(mutex);
}

void condition_signal(struct condition* condition) {}

void condition_broadcast(struct condition* condition) {}
