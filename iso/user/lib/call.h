// Making a system call. kernel/proc/abi.h says how.
#pragma once

// Always inlined, so that a fault's report and gdb show the stub that made the call.
__attribute__((always_inline)) static inline long system_call(long number, long a, long b, long c,
                                                              long d) {
    __asm__ volatile("int $0x80" : "+a"(number) : "D"(a), "S"(b), "d"(c), "c"(d) : "memory");
    return number;
}

// CALL(name, arguments...) makes the call SYS_name, with zeros for the arguments that are left out.
#define CALL(...) CALL_WITH_FOUR(__VA_ARGS__, 0, 0, 0, 0, 0)
#define CALL_WITH_FOUR(name, a, b, c, d, ...)                                                      \
    system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d))
