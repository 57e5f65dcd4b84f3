// The attributes of threads and locks.

#include "lock.h"

// clang-format off
int pthread_attr_destroy(pthread_attr_t* how) { (void)how; return 0; }
int pthread_mutexattr_destroy(pthread_mutexattr_t* how) { (void)how; return 0; }
int pthread_condattr_destroy(pthread_condattr_t* how) { (void)how; return 0; }
int pthread_rwlockattr_destroy(pthread_rwlockattr_t* how) { (void)how; return 0; }
int pthread_barrierattr_destroy(pthread_barrierattr_t* how) { (void)how; return 0; }

int pthread_mutexattr_init(pthread_mutexattr_t* how) { how->__type = PTHREAD_MUTEX_NORMAL; return 0; }
int pthread_condattr_init(pthread_condattr_t* how) { how->__clock = CLOCK_REALTIME; return 0; }
int pthread_rwlockattr_init(pthread_rwlockattr_t* how) { how->__unused = 0; return 0; }
int pthread_barrierattr_init(pthread_barrierattr_t* how) { how->__unused = 0; return 0; }

int pthread_attr_getdetachstate(const pthread_attr_t* how, int* state) { *state = how->__detach_state; return 0; }
int pthread_attr_getstacksize(const pthread_attr_t* how, size_t* bytes) { *bytes = how->__stack_bytes; return 0; }
int pthread_mutexattr_gettype(const pthread_mutexattr_t* how, int* type) { *type = how->__type; return 0; }
int pthread_condattr_setclock(pthread_condattr_t* how, clockid_t clock) { how->__clock = clock; return 0; }
// clang-format on

int pthread_attr_init(pthread_attr_t* how) {
    *how = (pthread_attr_t){PTHREAD_CREATE_JOINABLE, USER_STACK_SLOT_BYTES};
    return 0;
}

int pthread_attr_setdetachstate(pthread_attr_t* how, int state) {
    if (state != PTHREAD_CREATE_JOINABLE && state != PTHREAD_CREATE_DETACHED)
        return EINVAL;
    how->__detach_state = state;
    return 0;
}

// Every stack has the same size all the same. One that is too small ends in a stack overflow.
int pthread_attr_setstacksize(pthread_attr_t* how, size_t bytes) {
    if (bytes < PTHREAD_STACK_MIN)
        return EINVAL;
    how->__stack_bytes = bytes;
    return 0;
}

int pthread_attr_setscope(pthread_attr_t* how, int scope) {
    (void)how;
    return scope == PTHREAD_SCOPE_SYSTEM ? 0 : ENOTSUP;
}

int pthread_mutexattr_settype(pthread_mutexattr_t* how, int type) {
    if (type < PTHREAD_MUTEX_NORMAL || type > PTHREAD_MUTEX_ERRORCHECK)
        return EINVAL;
    how->__type = type;
    return 0;
}
