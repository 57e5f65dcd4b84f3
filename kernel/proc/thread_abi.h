// The part of abi.h that is about threads. Only the C library needs it.
#pragma once

// NOLINTBEGIN: C has no scoped enumerations and no constexpr.

enum {
    SYS_thread_create = 64,
    SYS_thread_exit,
    SYS_thread_join,
    SYS_thread_pointer,
    SYS_umtx_sleep,
    SYS_umtx_wakeup,
    SYS_yield,
    SYS_clock,
    SYS_cpu_count,
    SYS_report, // see report_abi.h
};

// A thread's number says where its stack is. Number 0 has the slot at the very end of the address
// space, number 1 the slot below that, and so on. The start of each slot is a guard.
enum {
    MAX_USER_THREADS = 256,
    USER_STACK_SLOT_BYTES = sizeof(void*) << 20,
    USER_STACK_GUARD_BYTES = 64 << 10,
};

// A checked program has a byte of shadow for each eight of its address space, which ends at `end`.
#define USER_SHADOW_START(end) ((end) / 2 >> 20 << 20)

// NOLINTEND
