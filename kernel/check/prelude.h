// The compiler reads this before each checked file, in C or in C++.
#pragma once

// A program's C library checks these for itself.
#ifndef DARTER_PROGRAM
// The file's calls of these functions, the compiler's own among them, go to ranges.cpp.
__asm__(".set memcpy, checked_memcpy\n"
        ".set memmove, checked_memmove\n"
        ".set memset, checked_memset\n"
        // Clang 16 and later call these in place of the first three.
        ".set __tsan_memcpy, checked_memcpy\n"
        ".set __tsan_memmove, checked_memmove\n"
        ".set __tsan_memset, checked_memset\n"
        // The C++ functions go by the names that the linker knows.
        ".set _Z9copy_text4SpanIcEPKc, checked_copy_text\n"
        ".set _Z12parse_numberPKcRj, checked_parse_number\n"
        ".set _Z11format_text4SpanIcEPKcz, checked_format_text\n"
        ".set _Z7kprintfPKcz, checked_kprintf\n"
        ".set _Z13console_write4SpanIKcE, checked_console_write\n");

// Unlike .set, these let a file have a static function of its own with such a name.
#pragma redefine_extname memcmp checked_memcmp
#pragma redefine_extname strlen checked_strlen
#pragma redefine_extname strcmp checked_strcmp
#endif

// The compiler instruments every atomic builtin but these two, so they are made of others.
#define CHECKED_FETCH_BEST(address, operand, order, beats)                                         \
    __extension__({                                                                                \
        __auto_type place_ = (address);                                                            \
        __auto_type old_ = __atomic_load_n(place_, __ATOMIC_RELAXED);                              \
        const __typeof__(old_) new_ = (operand);                                                   \
        while (!__atomic_compare_exchange_n(place_, &old_, new_ beats old_ ? new_ : old_, 0,       \
                                            (order), __ATOMIC_RELAXED)) {                          \
        }                                                                                          \
        old_;                                                                                      \
    })
#define __atomic_fetch_max(address, operand, order) CHECKED_FETCH_BEST(address, operand, order, >)
#define __atomic_fetch_min(address, operand, order) CHECKED_FETCH_BEST(address, operand, order, <)

// The compiler does not instrument assembly. A lock that is made of it would order nothing in the
// trace, and all that it guards would look like a race. So each atomic instruction is made a macro
// of the assembler that refuses it. The compiler's own instructions do not go through macros.
__asm__(
    ".irp name, lock, xchg, xchgb, xchgw, xchgl, xchgq\n"
    ".macro \\name operands:vararg\n"
    ".error \"the checker cannot see an atomic instruction in inline assembly, and would report "
    "false races. Use Atomic<T>, <stdatomic.h> or a builtin such as __atomic_exchange_n() or "
    "__sync_lock_test_and_set(); or run with --unchecked\"\n"
    ".endm\n"
    ".endr\n");
