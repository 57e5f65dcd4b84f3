// The kinds of place where the order of threads matters: see kernel/sched/perturb.h. The host's
// explorer reads this file too.
#pragma once

#include <stdint.h>

// What a thread is about to do there. A lock is named by the address of the word that holds it.
enum class SwitchPoint : uint8_t {
    other,
    resume, // go on after being started, woken or put off its CPU
    read,
    write,
    atomic,
    traced, // read or write a Traced<T>
    take_spinlock,
    take_mutex,
    take_token,
    share_token,
    try_lock,
    give_lock,
    keep_cpu, // turn interrupts off, or hold preemption
    sleep,
    wakeup,
    yield,
    join,
    await_ipi,
    allocate,
    free,
    relax, // go round a waiting loop in code that is not checked
    interrupt,
    finish, // end the run
    sync,   // use a program's semaphore, barrier or the like
    exit,   // end a program, and so all its threads
};
