// A mutex and a condition variable for a user program, made of atomics and <sys/umtx.h> alone. Both
// start as zeros. Use their two words as you like.
//
// A thread that has to wait sleeps, with no time-out. While nobody waits, nothing makes a system
// call.
#pragma once

#include <stdatomic.h>

struct mutex {
    atomic_int word;
    atomic_int spare;
};

// All that one holder did happens before all that the next does. An unlock wakes one thread at
// most.
void mutex_lock(struct mutex* mutex);
void mutex_unlock(struct mutex* mutex);

struct condition {
    atomic_int word;
    atomic_int spare;
};

// The caller of each of these holds a mutex, which for one condition is always the same.

// Lets the mutex go, waits for a signal or a broadcast that comes after that, and takes the mutex
// again. It may also return for no reason.
void condition_wait(struct condition* condition, struct mutex* mutex);
// The first wakes one of the threads that are waiting now, and the second all of them.
void condition_signal(struct condition* condition);
void condition_broadcast(struct condition* condition);
