// Sleep and wakeup. A channel is any address that the sleeper and the waker agree on. A sleep may
// end for another reason than the one hoped for, so check the condition again, in a loop.
//
// No wakeup is lost between that check and the sleep if the waker changes the condition under a
// token that the sleeper holds, or under the spinlock or mutex that it passes in: the sleeper joins
// the channel before it lets go of them. `reason` is a string literal, for `ps` and the trace.
#pragma once

#include "kernel/sync/mutex.h"
#include "kernel/sync/spinlock.h"

struct Thread;

enum class Woken : uint8_t { by_wakeup, by_timeout };

// Each returns with the lock, and the thread's tokens, held again.
Woken tsleep(const void* channel, const char* reason, Duration timeout = FOREVER);
Woken ssleep(const void* channel, Spinlock& lock, const char* reason, Duration timeout = FOREVER);
Woken mtxsleep(const void* channel, Mutex& mutex, const char* reason, Duration timeout = FOREVER);

void sleep_for(Duration duration);

// An interrupt handler may call these.
void wakeup(const void* channel);
void wakeup_one(const void* channel);                          // the one that has waited longest
void wakeup_thread(const void* channel, const Thread& thread); // if it is on that channel

// A sleep in two steps, for a condition that no lock guards:
//
//     sleep_prepare(&flag);
//     if (flag.load(seq_cst)) sleep_cancel(); else sleep_commit("flag");
//
// Nothing between the two steps may block.
void sleep_prepare(const void* channel);
void sleep_cancel();
Woken sleep_commit(const char* reason, Duration timeout = FOREVER);

// sleep_commit() without letting tokens go or retaking them, for the token code itself.
Woken sleep_commit_bare(const char* reason, Duration timeout = FOREVER);
