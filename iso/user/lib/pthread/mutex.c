// Mutexes, spinlocks and condition variables.

#include "lock.h"

enum { SPINS = 200 };

static bool is_mine(const struct __lock* lock) {
    return __atomic_load_n(&lock->__owner, __ATOMIC_RELAXED) == libc_self->id;
}

// With a deadline it cannot be part of a deadlock, so to the trace it is a try.
static int take(struct __lock* lock, enum ReportLock kind, const struct timespec* deadline) {
    libc_lock_meet(lock, kind);
    if (is_mine(lock) && lock->__type == PTHREAD_MUTEX_RECURSIVE) {
        lock->__count++;
        return 0;
    }
    if (is_mine(lock) && lock->__type == PTHREAD_MUTEX_ERRORCHECK)
        return deadline == &LIBC_AT_ONCE ? EBUSY : EDEADLK;

    for (bool has_waited = false;; has_waited = true) {
        libc_lock_report(lock, kind, deadline != NULL ? STEP_TRY : STEP_TAKE, REPORT_NOTHING);
        if (libc_try(&lock->__word, has_waited))
            break;
        if (deadline == &LIBC_AT_ONCE)
            return EBUSY;
        if (deadline == NULL && !has_waited)
            libc_lock_report(lock, kind, STEP_NONE, REPORT_CONTEND);
        // The holder may share this CPU, so even a spinlock sleeps in the end.
        for (int spins = kind == LOCK_SPIN && !libc_is_checked ? SPINS : 0;
             spins > 0 && __atomic_load_n(&lock->__word, __ATOMIC_RELAXED) != 0; spins--)
            __builtin_ia32_pause();
        if (libc_prepare_sleep(&lock->__word) && !libc_sleep(&lock->__word, 2, deadline))
            return ETIMEDOUT;
    }
    __atomic_store_n(&lock->__owner, libc_self->id, __ATOMIC_RELAXED);
    lock->__count = 1;
    libc_lock_report(lock, kind, STEP_NONE, deadline != NULL ? REPORT_TRY : REPORT_TAKE);
    return 0;
}

static bool may_give(struct __lock* lock, enum ReportLock kind, const char* misuse) {
    libc_lock_meet(lock, kind);
    if (!is_mine(lock) && lock->__type == PTHREAD_MUTEX_NORMAL)
        libc_misuse(misuse);
    return is_mine(lock) || lock->__type == PTHREAD_MUTEX_NORMAL;
}

static void let_go(struct __lock* lock) {
    __atomic_store_n(&lock->__owner, 0, __ATOMIC_RELAXED);
    if (libc_give(&lock->__word))
        CALL(umtx_wakeup, &lock->__word, 1);
}

static int give(struct __lock* lock, enum ReportLock kind) {
    if (!may_give(lock, kind, "a thread unlocks a lock that it does not hold"))
        return EPERM;
    if (--lock->__count > 0)
        return 0;
    libc_lock_report(lock, kind, STEP_GIVE, REPORT_UNLOCK);
    let_go(lock);
    return 0;
}

int __pthread_mutex_init(const char* name, pthread_mutex_t* mutex, const pthread_mutexattr_t* how) {
    libc_lock_init(&mutex->__lock, LOCK_MUTEX, name);
    mutex->__lock.__type = how != NULL ? how->__type : PTHREAD_MUTEX_NORMAL;
    return 0;
}

int __pthread_spin_init(const char* name, pthread_spinlock_t* lock, int shared) {
    (void)shared;
    libc_lock_init(&lock->__lock, LOCK_SPIN, name);
    return 0;
}

// clang-format off
int pthread_mutex_lock(pthread_mutex_t* mutex) { return take(&mutex->__lock, LOCK_MUTEX, NULL); }
int pthread_mutex_trylock(pthread_mutex_t* mutex) { return take(&mutex->__lock, LOCK_MUTEX, &LIBC_AT_ONCE); }
int pthread_mutex_timedlock(pthread_mutex_t* mutex, const struct timespec* deadline) { return take(&mutex->__lock, LOCK_MUTEX, deadline); }
int pthread_mutex_unlock(pthread_mutex_t* mutex) { return give(&mutex->__lock, LOCK_MUTEX); }
int pthread_mutex_destroy(pthread_mutex_t* mutex) { return libc_lock_destroy(&mutex->__lock, mutex->__lock.__word != 0); }

int pthread_spin_lock(pthread_spinlock_t* lock) { return take(&lock->__lock, LOCK_SPIN, NULL); }
int pthread_spin_trylock(pthread_spinlock_t* lock) { return take(&lock->__lock, LOCK_SPIN, &LIBC_AT_ONCE); }
int pthread_spin_unlock(pthread_spinlock_t* lock) { return give(&lock->__lock, LOCK_SPIN); }
int pthread_spin_destroy(pthread_spinlock_t* lock) { return libc_lock_destroy(&lock->__lock, lock->__lock.__word != 0); }
// clang-format on

// ---- A condition's word counts its signals, so that a waiter on its way to sleep misses none ----

int __pthread_cond_init(const char* name, pthread_cond_t* condition,
                        const pthread_condattr_t* how) {
    (void)how; // all clocks are the same
    libc_lock_init(&condition->__lock, LOCK_CONDITION, name);
    return 0;
}

int pthread_cond_destroy(pthread_cond_t* condition) {
    return libc_lock_destroy(&condition->__lock, false);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const struct timespec* deadline) {
    struct __lock* news = &condition->__lock;
    struct __lock* lock = &mutex->__lock;
    libc_lock_meet(news, LOCK_CONDITION);
    if (!may_give(lock, LOCK_MUTEX, "a thread waits on a condition without holding the mutex"))
        return EPERM;
    const int holds = lock->__count;
    libc_lock_report(lock, LOCK_MUTEX, STEP_GIVE, REPORT_UNLOCK);
    const int signals = __atomic_load_n(&news->__word, __ATOMIC_RELAXED);
    let_go(lock);

    libc_lock_report(news, LOCK_CONDITION, STEP_NONE, REPORT_CONTEND);
    const bool is_in_time =
        REPORT(.event = REPORT_MAY_WAKE) || libc_sleep(&news->__word, signals, deadline);
    libc_lock_report(news, LOCK_CONDITION, STEP_NONE, REPORT_TAKE);
    take(lock, LOCK_MUTEX, NULL);
    lock->__count = holds;
    return is_in_time ? 0 : ETIMEDOUT;
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
    return pthread_cond_timedwait(condition, mutex, NULL);
}

static int signal_waiters(struct __lock* news, int count) {
    libc_lock_meet(news, LOCK_CONDITION);
    libc_lock_report(news, LOCK_CONDITION, STEP_WAKEUP, REPORT_UNLOCK);
    __atomic_fetch_add(&news->__word, 1, __ATOMIC_RELAXED);
    libc_wake(&news->__word, count);
    return 0;
}

int pthread_cond_signal(pthread_cond_t* condition) {
    return signal_waiters(&condition->__lock, 1);
}

int pthread_cond_broadcast(pthread_cond_t* condition) {
    return signal_waiters(&condition->__lock, 0);
}
