// Semaphores and reader-writer locks. The word of each is a count, which a taker changes if it may.

#include <limits.h>
#include <semaphore.h>

#include "lock.h"

enum { WRITTEN = -1 }; // otherwise a reader-writer lock counts its readers

enum Wish { PERMIT, READING, WRITING };

static bool allows(int word, enum Wish wish) {
    return wish == PERMIT ? word > 0 : wish == READING ? word != WRITTEN : word == 0;
}

// A sleeper counts itself and then has the word tested; a giver changes the word and then reads the
// count. Both are seq_cst, so at least one of them sees what the other has done.
static bool take(struct __lock* lock, enum Wish wish, const struct timespec* deadline) {
    const enum ReportLock kind = wish == PERMIT ? LOCK_SEMAPHORE : LOCK_RWLOCK;
    libc_lock_meet(lock, kind);
    for (bool has_waited = false;;) {
        libc_lock_report(lock, kind, STEP_SYNC, REPORT_NOTHING);
        int word = __atomic_load_n(&lock->__word, __ATOMIC_RELAXED);
        if (allows(word, wish)) {
            if (__atomic_compare_exchange_n(&lock->__word, &word, word + (wish == READING ? 1 : -1),
                                            false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
                break;
            continue;
        }
        if (deadline == NULL && !has_waited)
            libc_lock_report(lock, kind, STEP_NONE, REPORT_CONTEND);
        has_waited = true;
        __atomic_fetch_add(&lock->__count, 1, __ATOMIC_SEQ_CST);
        const bool is_in_time = libc_sleep(&lock->__word, word, deadline);
        __atomic_fetch_sub(&lock->__count, 1, __ATOMIC_RELAXED);
        if (!is_in_time)
            return false;
    }
    if (wish == READING)
        libc_lock_report(lock, kind, STEP_NONE, deadline != NULL ? REPORT_TRYSHARE : REPORT_SHARE);
    else
        libc_lock_report(lock, kind, STEP_NONE, deadline != NULL ? REPORT_TRY : REPORT_TAKE);
    return true;
}

static void give(struct __lock* lock, int change, int count_to_wake) {
    __atomic_fetch_add(&lock->__word, change, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&lock->__count, __ATOMIC_SEQ_CST) != 0)
        libc_wake(&lock->__word, count_to_wake);
}

// ---- Semaphores ----

static int fail_with(int error) {
    errno = error;
    return -1;
}

int __sem_init(const char* name, sem_t* semaphore, int shared, unsigned permits) {
    (void)shared;
    if (permits > SEM_VALUE_MAX)
        return fail_with(EINVAL);
    libc_lock_init(&semaphore->__lock, LOCK_SEMAPHORE, name);
    semaphore->__lock.__word = (int)permits;
    return 0;
}

int sem_destroy(sem_t* semaphore) {
    return libc_lock_destroy(&semaphore->__lock, false);
}

int sem_timedwait(sem_t* semaphore, const struct timespec* deadline) {
    return take(&semaphore->__lock, PERMIT, deadline) ? 0 : fail_with(ETIMEDOUT);
}

int sem_wait(sem_t* semaphore) {
    return sem_timedwait(semaphore, NULL);
}

int sem_trywait(sem_t* semaphore) {
    return take(&semaphore->__lock, PERMIT, &LIBC_AT_ONCE) ? 0 : fail_with(EAGAIN);
}

int sem_post(sem_t* semaphore) {
    libc_lock_meet(&semaphore->__lock, LOCK_SEMAPHORE);
    libc_lock_report(&semaphore->__lock, LOCK_SEMAPHORE, STEP_SYNC, REPORT_UNLOCK);
    give(&semaphore->__lock, 1, 1);
    return 0;
}

int sem_getvalue(sem_t* semaphore, int* permits) {
    libc_lock_meet(&semaphore->__lock, LOCK_SEMAPHORE);
    CHECK_HOOK(writes, permits, sizeof *permits);
    libc_lock_report(&semaphore->__lock, LOCK_SEMAPHORE, STEP_SYNC, REPORT_NOTHING);
    *permits = __atomic_load_n(&semaphore->__lock.__word, __ATOMIC_RELAXED);
    return 0;
}

// ---- Reader-writer locks. As on Linux, a reader does not wait for a writer that only waits ----

int __pthread_rwlock_init(const char* name, pthread_rwlock_t* lock,
                          const pthread_rwlockattr_t* how) {
    (void)how;
    libc_lock_init(&lock->__lock, LOCK_RWLOCK, name);
    return 0;
}

int pthread_rwlock_destroy(pthread_rwlock_t* lock) {
    return libc_lock_destroy(&lock->__lock, lock->__lock.__word != 0);
}

static int take_rwlock(struct __lock* lock, enum Wish wish, const struct timespec* deadline) {
    const int refusal = deadline == &LIBC_AT_ONCE ? EBUSY : ETIMEDOUT;
    if (__atomic_load_n(&lock->__owner, __ATOMIC_RELAXED) == libc_self->id)
        return refusal == EBUSY ? EBUSY : EDEADLK;
    if (!take(lock, wish, deadline))
        return refusal;
    if (wish == WRITING)
        __atomic_store_n(&lock->__owner, libc_self->id, __ATOMIC_RELAXED);
    return 0;
}

int pthread_rwlock_unlock(pthread_rwlock_t* rwlock) {
    struct __lock* lock = &rwlock->__lock;
    libc_lock_meet(lock, LOCK_RWLOCK);
    const bool is_writer = __atomic_load_n(&lock->__owner, __ATOMIC_RELAXED) == libc_self->id;
    if (!is_writer && __atomic_load_n(&lock->__word, __ATOMIC_RELAXED) <= 0) {
        libc_misuse("a thread unlocks a lock that it does not hold");
        return EPERM;
    }
    libc_lock_report(lock, LOCK_RWLOCK, STEP_SYNC, REPORT_UNLOCK);
    __atomic_store_n(&lock->__owner, 0, __ATOMIC_RELAXED);
    give(lock, is_writer ? 1 : -1, 0);
    return 0;
}

// clang-format off
int pthread_rwlock_rdlock(pthread_rwlock_t* lock) { return take_rwlock(&lock->__lock, READING, NULL); }
int pthread_rwlock_wrlock(pthread_rwlock_t* lock) { return take_rwlock(&lock->__lock, WRITING, NULL); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock) { return take_rwlock(&lock->__lock, READING, &LIBC_AT_ONCE); }
int pthread_rwlock_trywrlock(pthread_rwlock_t* lock) { return take_rwlock(&lock->__lock, WRITING, &LIBC_AT_ONCE); }
int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const struct timespec* deadline) { return take_rwlock(&lock->__lock, READING, deadline); }
int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const struct timespec* deadline) { return take_rwlock(&lock->__lock, WRITING, deadline); }
// clang-format on
