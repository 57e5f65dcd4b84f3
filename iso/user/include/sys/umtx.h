// Sleep and wakeup on a word of memory: what Linux calls a futex. Both fail with -1 and errno.
#pragma once

// Sleeps if `*word` is `value`, and otherwise fails with EBUSY. No wakeup can come between the test
// and the sleep. It may also return for no reason. Unless `microseconds` is 0, it fails with
// ETIMEDOUT after so long. `word` points to an int, which may be atomic.
int umtx_sleep(const volatile void* word, int value, int microseconds);

// Wakes any `count` of those that sleep on the word, or all if that is 0. Returns how many it woke.
int umtx_wakeup(const volatile void* word, int count);
