// The checks of `selftest`, for the first people who boot Darter on a PC. They run in this order,
// on the boot CPU.
#pragma once

#include "kernel/lib/types.h"
#include "kernel/sched/thread.h"

struct Verdict {
    // `untested` is no fault: the PC lacks the part, or nobody pressed a key.
    enum class Kind : uint8_t { ok, failed, untested };

    Kind kind;
    char text[100];
};

[[gnu::format(printf, 2, 3)]] Verdict verdict(Verdict::Kind kind, const char* format, ...);

// Runs `body` in a thread on `cpu`, and waits for it. False if there is no memory for a thread.
bool run_on(CpuId cpu, void (*body)(void*), void* argument);

// processors.cpp
Verdict check_cpus();
Verdict check_callers();

// clocks.cpp. The checks after the timer's sleep, and so would hang if it has failed.
Verdict check_timer();
Verdict check_clocks();

// devices.cpp
Verdict check_keyboard();
Verdict check_stick();
