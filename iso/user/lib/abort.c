// Ending a program that has found a fault in itself.

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/proc/abi.h"
#include "libc.h"

extern const char* program_name;

static _Noreturn void stop(const char* assertion) {
    REPORT(.step = STEP_EXIT, .event = REPORT_ABORT, .name = (uintptr_t)assertion);
    CALL(exit, STATUS_ABORTED);
    __builtin_unreachable();
}

void abort(void) {
    stop(NULL);
}

void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) {
    dprintf(2, "%s: %s:%u: %s: assert(%s) failed\n", program_name, file, line, function, condition);
    stop(condition);
}
