// Three ways to wait. Each struct is defined in your own file, with whatever fields you like.
//
// For all three: any number of threads may wait, and there may be many of each struct. A waiter
// sleeps, and uses no CPU and no timer. Its sleep may end for no reason, as sleep.h warns.
#pragma once

#include "kernel/sync/mutex.h"
#include "labs/runner/guest/room.h"

// ---- fair_semaphore.cpp ----
// Waiters get permits in the order that they came, and no newcomer passes them. A signal wakes
// only the thread that gets its permit. Any thread may signal.
struct FairSemaphore;
FairSemaphore& sem_make(Room room, int permits);
void sem_wait(FairSemaphore& semaphore);
void sem_signal(FairSemaphore& semaphore);

// ---- cond_var.cpp ----
// Its waiters sleep in the kernel's semaphore_wait(), and in no other way. The caller of each of
// the last three holds a mutex, which for one CondVar is always the same.
struct CondVar;
CondVar& cv_make(Room room);
// Lets the mutex go, and waits until a signal or a broadcast that comes after that is meant for
// this thread. It returns for no other reason, and has the mutex again.
void cv_wait(CondVar& condition, Mutex& mutex);
// For any one of the threads that are waiting now, and for all of them. With none, nothing happens.
void cv_signal(CondVar& condition);
void cv_broadcast(CondVar& condition);

// ---- phase_lock.cpp ----
// Any number of readers hold it, or one writer.
//  1. A reader goes straight in, unless a writer holds it or waits for it.
//  2. When a writer leaves, all the readers that are waiting go in, even if a writer came first.
//  3. Otherwise, whenever it is free, the writer that has waited longest goes in.
struct PhaseLock;
PhaseLock& rw_make(Room room);
void rw_read_lock(PhaseLock& lock);
void rw_read_unlock(PhaseLock& lock);
void rw_write_lock(PhaseLock& lock);
void rw_write_unlock(PhaseLock& lock);
