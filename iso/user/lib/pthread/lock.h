// What the locks of pthread.h and semaphore.h share. Each is a word to sleep on, and tells the
// trace what it does: that it is taken just after it is, and that it is released just before.
#pragma once

#include <errno.h>
#include <pthread.h>

#include "libc.h"

// A deadline that has always passed.
extern const struct timespec LIBC_AT_ONCE;

// `name` is the text of the argument that pointed to the lock.
void libc_lock_init(struct __lock* lock, enum ReportLock kind, const char* name);
// Call it before each other use of a lock, which may have had only an initializer.
void libc_lock_meet(struct __lock* lock, enum ReportLock kind);
// The step comes first, and then the event. Either may be none.
void libc_lock_report(struct __lock* lock, enum ReportLock kind, enum ReportStep step,
                      enum ReportEvent event);
int libc_lock_destroy(struct __lock* lock, bool is_in_use);
