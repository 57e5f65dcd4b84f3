// Barriers, and pthread_once(). Neither is a lock, so they tell only the checker what they order.

#include "lock.h"

enum { NOT_BEGUN, BEGUN, DONE };

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* how,
                         unsigned threads) {
    (void)how;
    if (threads == 0)
        return EINVAL;
    CHECK_HOOK(writes, barrier, sizeof *barrier);
    barrier->__lock = (struct __lock){.__type = (int)threads};
    return 0;
}

int pthread_barrier_destroy(pthread_barrier_t* barrier) {
    return barrier->__lock.__count != 0 ? EBUSY : 0;
}

// The word counts the rounds. A quick thread can arrive for the next before a slow one has left
// this one, so the rounds pass their order on at two addresses in turn.
int pthread_barrier_wait(pthread_barrier_t* barrier) {
    struct __lock* lock = &barrier->__lock;
    CHECK_HOOK(uses_lock, lock, sizeof *lock);
    if (lock->__type <= 0)
        libc_misuse("a barrier is used that was never initialised");
    REPORT(.step = STEP_SYNC, .address = (uintptr_t)lock);
    libc_lock(&lock->__guard);
    const int round = lock->__word;
    const uintptr_t order = (uintptr_t)&lock->__owner + (round & 1);
    REPORT(.event = REPORT_RELEASE, .address = order);
    const bool is_last = ++lock->__count >= lock->__type;
    if (is_last) {
        lock->__count = 0;
        __atomic_store_n(&lock->__word, round + 1, __ATOMIC_RELEASE);
    }
    libc_unlock(&lock->__guard);

    if (is_last)
        libc_wake(&lock->__word, 0);
    while (!is_last && __atomic_load_n(&lock->__word, __ATOMIC_ACQUIRE) == round)
        libc_sleep(&lock->__word, round, NULL);
    REPORT(.event = REPORT_ACQUIRE, .address = order);
    return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

int pthread_once(pthread_once_t* once, void (*function)(void)) {
    REPORT(.step = STEP_SYNC, .address = (uintptr_t)once);
    int state = NOT_BEGUN;
    if (__atomic_compare_exchange_n(once, &state, BEGUN, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_ACQUIRE)) {
        function();
        REPORT(.step = STEP_SYNC, .event = REPORT_RELEASE, .address = (uintptr_t)once);
        __atomic_store_n(once, DONE, __ATOMIC_RELEASE);
        libc_wake(once, 0);
    }
    while (__atomic_load_n(once, __ATOMIC_ACQUIRE) == BEGUN)
        libc_sleep(once, BEGUN, NULL);
    if (libc_is_watched())
        REPORT(.event = REPORT_ACQUIRE, .address = (uintptr_t)once);
    return 0;
}
