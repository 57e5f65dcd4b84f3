// POSIX threads. docs/posix.md says how they are traced and checked.
#pragma once

#include <sched.h>
#include <sys/lock.h>
#include <time.h>

enum { PTHREAD_CREATE_JOINABLE, PTHREAD_CREATE_DETACHED };
enum { PTHREAD_SCOPE_SYSTEM, PTHREAD_SCOPE_PROCESS };
enum { PTHREAD_PROCESS_PRIVATE, PTHREAD_PROCESS_SHARED };
enum {
    PTHREAD_MUTEX_NORMAL,
    PTHREAD_MUTEX_RECURSIVE,
    PTHREAD_MUTEX_ERRORCHECK,
    PTHREAD_MUTEX_DEFAULT = PTHREAD_MUTEX_NORMAL,
    PTHREAD_MUTEX_RECURSIVE_NP = PTHREAD_MUTEX_RECURSIVE,
    PTHREAD_MUTEX_ERRORCHECK_NP = PTHREAD_MUTEX_ERRORCHECK,
};

// clang-format off
typedef union { struct __lock __lock; } pthread_mutex_t;
typedef union { struct __lock __lock; } pthread_spinlock_t;
typedef union { struct __lock __lock; } pthread_rwlock_t;
typedef union { struct __lock __lock; } pthread_cond_t;
typedef union { struct __lock __lock; } pthread_barrier_t;
typedef struct { int __detach_state; size_t __stack_bytes; } pthread_attr_t;
typedef struct { int __type; } pthread_mutexattr_t;
typedef struct { int __clock; } pthread_condattr_t;
typedef struct { int __unused; } pthread_rwlockattr_t;
typedef struct { int __unused; } pthread_barrierattr_t;
// clang-format on
typedef int pthread_once_t;
typedef unsigned pthread_key_t;

#define PTHREAD_MUTEX_INITIALIZER __LOCK_INITIALIZER(PTHREAD_MUTEX_NORMAL)
#define PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP __LOCK_INITIALIZER(PTHREAD_MUTEX_RECURSIVE)
#define PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP __LOCK_INITIALIZER(PTHREAD_MUTEX_ERRORCHECK)
#define PTHREAD_RWLOCK_INITIALIZER __LOCK_INITIALIZER(0)
#define PTHREAD_COND_INITIALIZER __LOCK_INITIALIZER(0)
#define PTHREAD_ONCE_INIT 0
#define PTHREAD_BARRIER_SERIAL_THREAD (-1)
#define PTHREAD_STACK_MIN 16384

// These macros pass on the text of an argument, which becomes a name in the trace.
#define pthread_create(thread, how, function, ...)                                                 \
    __pthread_create(#function, thread, how, function, __VA_ARGS__)
#define pthread_mutex_init(mutex, ...) __pthread_mutex_init(#mutex, mutex, __VA_ARGS__)
#define pthread_spin_init(lock, ...) __pthread_spin_init(#lock, lock, __VA_ARGS__)
#define pthread_rwlock_init(lock, ...) __pthread_rwlock_init(#lock, lock, __VA_ARGS__)
#define pthread_cond_init(condition, ...) __pthread_cond_init(#condition, condition, __VA_ARGS__)

int __pthread_create(const char* name, pthread_t* id, const pthread_attr_t* how,
                     void* (*function)(void*), void* argument);
_Noreturn void pthread_exit(void* result);
int pthread_join(pthread_t id, void** result);
int pthread_detach(pthread_t id);
pthread_t pthread_self(void);
int pthread_equal(pthread_t one, pthread_t other);
int pthread_yield(void);

int pthread_attr_init(pthread_attr_t* how);
int pthread_attr_destroy(pthread_attr_t* how);
int pthread_attr_setdetachstate(pthread_attr_t* how, int state);
int pthread_attr_getdetachstate(const pthread_attr_t* how, int* state);
int pthread_attr_setstacksize(pthread_attr_t* how, size_t bytes);
int pthread_attr_getstacksize(const pthread_attr_t* how, size_t* bytes);
int pthread_attr_setscope(pthread_attr_t* how, int scope);

int __pthread_mutex_init(const char* name, pthread_mutex_t* mutex, const pthread_mutexattr_t* how);
int pthread_mutex_destroy(pthread_mutex_t* mutex);
int pthread_mutex_lock(pthread_mutex_t* mutex);
int pthread_mutex_trylock(pthread_mutex_t* mutex);
int pthread_mutex_timedlock(pthread_mutex_t* mutex, const struct timespec* deadline);
int pthread_mutex_unlock(pthread_mutex_t* mutex);
int pthread_mutexattr_init(pthread_mutexattr_t* how);
int pthread_mutexattr_destroy(pthread_mutexattr_t* how);
int pthread_mutexattr_settype(pthread_mutexattr_t* how, int type);
int pthread_mutexattr_gettype(const pthread_mutexattr_t* how, int* type);

int __pthread_spin_init(const char* name, pthread_spinlock_t* lock, int shared);
int pthread_spin_destroy(pthread_spinlock_t* lock);
int pthread_spin_lock(pthread_spinlock_t* lock);
int pthread_spin_trylock(pthread_spinlock_t* lock);
int pthread_spin_unlock(pthread_spinlock_t* lock);

int __pthread_cond_init(const char* name, pthread_cond_t* condition, const pthread_condattr_t* how);
int pthread_cond_destroy(pthread_cond_t* condition);
int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex);
int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const struct timespec* deadline);
int pthread_cond_signal(pthread_cond_t* condition);
int pthread_cond_broadcast(pthread_cond_t* condition);
int pthread_condattr_init(pthread_condattr_t* how);
int pthread_condattr_destroy(pthread_condattr_t* how);
int pthread_condattr_setclock(pthread_condattr_t* how, clockid_t clock);

int __pthread_rwlock_init(const char* name, pthread_rwlock_t* lock,
                          const pthread_rwlockattr_t* how);
int pthread_rwlock_destroy(pthread_rwlock_t* lock);
int pthread_rwlock_rdlock(pthread_rwlock_t* lock);
int pthread_rwlock_wrlock(pthread_rwlock_t* lock);
int pthread_rwlock_tryrdlock(pthread_rwlock_t* lock);
int pthread_rwlock_trywrlock(pthread_rwlock_t* lock);
int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const struct timespec* deadline);
int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const struct timespec* deadline);
int pthread_rwlock_unlock(pthread_rwlock_t* lock);
int pthread_rwlockattr_init(pthread_rwlockattr_t* how);
int pthread_rwlockattr_destroy(pthread_rwlockattr_t* how);

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* how,
                         unsigned threads);
int pthread_barrier_destroy(pthread_barrier_t* barrier);
int pthread_barrier_wait(pthread_barrier_t* barrier);
int pthread_barrierattr_init(pthread_barrierattr_t* how);
int pthread_barrierattr_destroy(pthread_barrierattr_t* how);

int pthread_once(pthread_once_t* once, void (*function)(void));

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*));
int pthread_key_delete(pthread_key_t key);
void* pthread_getspecific(pthread_key_t key);
int pthread_setspecific(pthread_key_t key, const void* value);
