// What a program's C library tells the trace, with the call report(&report): each use of a lock,
// and in a checked program each access too. The kernel takes a program's word only about the
// program.
#pragma once

#include <stdint.h>

// NOLINTBEGIN: C has no scoped enumerations and no constexpr.

// The thread is about to do this at `address`, so another may run first. See switch_point.h.
enum ReportStep {
    STEP_NONE,
    STEP_READ,
    STEP_WRITE,
    STEP_ATOMIC,
    STEP_TAKE, // a lock, whose first four bytes are 0 while it is free
    STEP_TRY,
    STEP_GIVE,
    STEP_SYNC,
    STEP_WAKEUP,
    STEP_YIELD,
    STEP_JOIN, // the thread whose number is `value`
    STEP_ALLOCATE,
    STEP_FREE,
    STEP_EXIT,
};

enum ReportEvent {
    REPORT_NOTHING,

    // Each of these is an event user_*. `detail` is a ReportLock.
    REPORT_INIT,
    REPORT_CONTEND,
    REPORT_TAKE, // `value` is the permits that a semaphore has left
    REPORT_TRY,
    REPORT_SHARE,
    REPORT_TRYSHARE,
    REPORT_UNLOCK,

    // The rest are for the checker. The program's own code is the `bytes` at `address`.
    REPORT_START,
    // Each of these is an event check_*. `detail` is a memory order, or whether it is a write.
    REPORT_READ,
    REPORT_WRITE,
    REPORT_LOAD,
    REPORT_STORE,
    REPORT_UPDATE,
    REPORT_FENCE,
    REPORT_ALLOC,
    REPORT_FREE, // `detail` says whether the block is free already
    REPORT_FRESH,
    REPORT_BOUNDS,
    REPORT_RETURNED,
    REPORT_UNDEFINED, // `name` is what, and `address` the type; the operands are `value` and
                      // `right`
    REPORT_SLEEP,
    REPORT_WAKEUP,
    REPORT_RELEASE,
    REPORT_ACQUIRE,
    REPORT_EXIT,  // with the status `value`
    REPORT_ABORT, // `name` is the assertion that has failed, or null
    // The program looks at the clock.
    REPORT_CLOCK,
    // These two ask the explorer how a chance turns out: see kernel/base/chance.h.
    REPORT_MAY_WAKE,
    REPORT_MAY_FAIL,
};

// In the order of ktr/lock_kinds.h.
enum ReportLock { LOCK_MUTEX, LOCK_SPIN, LOCK_RWLOCK, LOCK_SEMAPHORE, LOCK_CONDITION };

// The values of ktr::Place::Area.
enum ReportArea { AREA_OTHER = 0, AREA_HEAP = 1, AREA_STACK = 3 };

// The bits of the call's result.
enum ReportAnswer {
    ANSWER_UNCHECKED = 1, // from now on, report only locks and faults
    ANSWER_UNTRACED = 2,  // nor locks
    ANSWER_TWIST = 4,
};

struct ProgramReport {
    uint8_t step;
    uint8_t event;
    uint8_t detail;
    uint8_t area;
    uint32_t offset; // of `address` in its block, or in its frame on the stack
    int64_t value;
    int64_t right;
    uintptr_t address;
    uintptr_t bytes;
    // A string literal: a lock's name, or the compiler's list of the variables in the frame. A lock
    // in a global variable gives its own address, and the host finds the variable's name.
    uintptr_t name;

    uintptr_t callers[2]; // the first is the innermost in the program's own code
    uintptr_t stack;      // the start of that one's frame
    uintptr_t stack_end;
};

// NOLINTEND
