// Undefined behaviour, as in kernel/check/undefined.cpp. Where the machine would just give some
// result, the program goes on with that. Otherwise it ends.

#include "shadow.h"

enum { USE_FOR_MEMBER = 3 };

// These layouts are the compiler's.
struct type {
    uint16_t kind;
    uint16_t info; // of an integer: twice the logarithm of its bits, plus 1 if it is signed
    char name[];
};

struct operation {
    const char* file;
    uint32_t line;
    uint32_t column;
    const struct type* type;
    union {
        const struct type* second_type; // of a shift's count, or an index
        struct {
            uint8_t alignment_log;
            uint8_t use; // of a pointer
        };
    };
};

// A value that is wider than a word is passed by its address.
static int64_t value_of(const struct type* type, uintptr_t word) {
    const unsigned bits = 1U << (type->info >> 1);
    if (bits > 8 * sizeof word)
        return *(const int64_t*)word;
    return (type->info & 1) != 0 ? (int64_t)((uint64_t)word << (64 - bits)) >> (64 - bits)
                                 : (int64_t)word;
}

// Each place is told once, since a hash that overflows does so all the time.
static void tell(struct operation* at, const char* what, int64_t left, int64_t right) {
    if (at->column != UINT32_MAX)
        REPORT(.event = REPORT_UNDEFINED, .name = (uintptr_t)what,
               .address = (uintptr_t)at->type->name, .value = left, .right = right);
    at->column = UINT32_MAX;
}

#define OVERFLOW(name, sign)                                                                       \
    void __ubsan_handle_##name##_overflow(struct operation* at, uintptr_t a, uintptr_t b) {        \
        tell(at, sign, value_of(at->type, a), value_of(at->type, b));                              \
    }
OVERFLOW(add, "+")
OVERFLOW(sub, "-")
OVERFLOW(mul, "*")

void __ubsan_handle_negate_overflow(struct operation* at, uintptr_t a) {
    tell(at, "negate", value_of(at->type, a), 0);
}

void __ubsan_handle_divrem_overflow(struct operation* at, uintptr_t a, uintptr_t b) {
    tell(at, "/", value_of(at->type, a), value_of(at->type, b));
    libc_stop();
}

void __ubsan_handle_shift_out_of_bounds(struct operation* at, uintptr_t a, uintptr_t count) {
    tell(at, "shift", value_of(at->type, a), value_of(at->second_type, count));
}

void __ubsan_handle_out_of_bounds(struct operation* at, uintptr_t index) {
    tell(at, "index", value_of(at->second_type, index), 0);
    libc_stop();
}

// To name a member of a null pointer touches no memory. A use of it faults, and that is told.
void __ubsan_handle_type_mismatch_v1(struct operation* at, uintptr_t pointer) {
    if (pointer == 0 && at->use == USE_FOR_MEMBER)
        return;
    tell(at, pointer == 0 ? "null" : "misaligned", (int64_t)pointer, 1 << at->alignment_log);
    if (pointer == 0)
        libc_stop();
}

void __ubsan_handle_vla_bound_not_positive(struct operation* at, uintptr_t length) {
    tell(at, "length", value_of(at->type, length), 0);
    if (length != 0)
        libc_stop();
}

void __ubsan_handle_builtin_unreachable(void) {
    REPORT(.event = REPORT_UNDEFINED, .name = (uintptr_t) "unreachable", .address = (uintptr_t) "");
    libc_stop();
}
