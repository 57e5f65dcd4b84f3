#include "lock.h"

enum { UNKNOWN, KNOWN, DESTROYED };

const struct timespec LIBC_AT_ONCE;

void libc_lock_report(struct __lock* lock, enum ReportLock kind, enum ReportStep step,
                      enum ReportEvent event) {
    REPORT(.step = step, .event = event, .detail = kind, .address = (uintptr_t)lock,
           .value = kind == LOCK_SEMAPHORE ? lock->__word : 0,
           .name = libc_is_global(lock) ? (uintptr_t)lock : (uintptr_t)lock->__name);
}

// To the checker this is a write, so it races with a use that it does not come before.
void libc_lock_init(struct __lock* lock, enum ReportLock kind, const char* name) {
    CHECK_HOOK(writes, lock, sizeof *lock);
    *lock = (struct __lock){.__is_known = KNOWN, .__name = name + (*name == '&')};
    libc_lock_report(lock, kind, STEP_NONE, REPORT_INIT);
}

// Memory is reused, so the trace must say when an address becomes a new lock.
void libc_lock_meet(struct __lock* lock, enum ReportLock kind) {
    CHECK_HOOK(uses_lock, lock, sizeof *lock);
    const int state = __atomic_load_n(&lock->__is_known, __ATOMIC_ACQUIRE);
    if (state == DESTROYED)
        libc_misuse("a lock is used after it was destroyed");
    else if (state != KNOWN && state != UNKNOWN)
        libc_misuse("a lock is used that was never initialised");
    if (state != UNKNOWN)
        return;
    libc_lock(&lock->__guard);
    if (lock->__is_known == UNKNOWN)
        libc_lock_report(lock, kind, STEP_NONE, REPORT_INIT);
    __atomic_store_n(&lock->__is_known, KNOWN, __ATOMIC_RELEASE);
    libc_unlock(&lock->__guard);
}

int libc_lock_destroy(struct __lock* lock, bool is_in_use) {
    CHECK_HOOK(bounds, lock, sizeof *lock, true);
    if (!is_in_use)
        lock->__is_known = DESTROYED;
    return is_in_use ? EBUSY : 0;
}
