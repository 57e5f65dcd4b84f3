// A lock in one word: 0 if it is free, 1 if it is held, and 2 if a thread may be asleep for it too.

#include "libc.h"

// One that has slept cannot know whether others still do, so it leaves a 2.
bool libc_try(int* lock, bool has_slept) {
    int expected = 0;
    return __atomic_compare_exchange_n(lock, &expected, has_slept ? 2 : 1, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

bool libc_prepare_sleep(int* lock) {
    int seen = 1;
    __atomic_compare_exchange_n(lock, &seen, 2, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return seen != 0;
}

bool libc_give(int* lock) {
    return __atomic_exchange_n(lock, 0, __ATOMIC_RELEASE) == 2;
}

void libc_lock(int* lock) {
    for (bool has_slept = false; !libc_try(lock, has_slept); has_slept = true) {
        if (libc_prepare_sleep(lock))
            CALL(umtx_sleep, lock, 2);
    }
}

void libc_unlock(int* lock) {
    if (libc_give(lock))
        CALL(umtx_wakeup, lock, 1);
}
