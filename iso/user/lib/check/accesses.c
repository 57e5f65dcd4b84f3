// The program's reads, writes and atomic operations. The compiler calls a function here for each.

#include <string.h>

#include "shadow.h"

enum { LONGEST_REPORTED = 8192 };

extern const char libc_own_code[], libc_data[];

// The host must know which store each load has read, so an operation and its report go together.
static int order_lock;

static bool is_constant(uintptr_t address) {
    return address >= (uintptr_t)libc_own_code && address < (uintptr_t)libc_data;
}

// An access to a variable on the stack that no other thread has heard of is no place to switch.
static void report_access(uintptr_t address, size_t bytes, bool writes) {
    if (!libc_is_watched() || is_constant(address) || address >= libc_memory_end)
        return;
    struct libc_thread* owner = libc_owner_of(address);
    if (owner != NULL && owner != libc_self)
        owner->shared_from = 0;
    bool is_step = owner == NULL || address >= owner->shared_from;
    libc_self->stack = (uintptr_t)__builtin_frame_address(0);
    for (size_t done = 0; done < bytes; done += LONGEST_REPORTED, is_step = false) {
        struct ProgramReport report = libc_place(
            address + done, bytes - done < LONGEST_REPORTED ? bytes - done : LONGEST_REPORTED);
        report.step = !is_step ? STEP_NONE : writes ? STEP_WRITE : STEP_READ;
        report.event = writes ? REPORT_WRITE : REPORT_READ;
        libc_report(&report);
    }
}

static void check_range(const void* start, size_t bytes, bool writes) {
    if (libc_is_librarys(start))
        return;
    libc_check_bounds(start, bytes, writes);
    report_access((uintptr_t)start, bytes, writes);
}

void libc_check_reads(const void* start, size_t bytes) {
    check_range(start, bytes, false);
}

void libc_check_writes(const void* start, size_t bytes) {
    check_range(start, bytes, true);
}

void libc_check_uses_lock(const void* start, size_t bytes) {
    libc_check_bounds(start, bytes, true);
    struct libc_thread* owner = libc_owner_of((uintptr_t)start);
    if (owner != NULL && owner != libc_self)
        owner->shared_from = 0;
}

#define ACCESSES(prefix, bytes)                                                                    \
    void prefix##read##bytes(const void* address) {                                                \
        report_access((uintptr_t)address, bytes, false);                                           \
    }                                                                                              \
    void prefix##write##bytes(const void* address) {                                               \
        report_access((uintptr_t)address, bytes, true);                                            \
    }
ACCESSES(__tsan_, 1)
ACCESSES(__tsan_, 2)
ACCESSES(__tsan_, 4)
ACCESSES(__tsan_, 8)
ACCESSES(__tsan_, 16)
ACCESSES(__tsan_unaligned_, 2)
ACCESSES(__tsan_unaligned_, 4)
ACCESSES(__tsan_unaligned_, 8)
ACCESSES(__tsan_unaligned_, 16)

// For any other size, such as that of a long double, the compiler asks only about the bounds.
static void check_any_size(const void* address, size_t bytes, bool writes) {
    CHECK_HOOK(bounds, address, bytes, writes);
    if (bytes > 16 || (bytes & (bytes - 1)) != 0)
        report_access((uintptr_t)address, bytes, writes);
}

void __asan_loadN_noabort(const void* address, size_t bytes) {
    check_any_size(address, bytes, false);
}

void __asan_storeN_noabort(const void* address, size_t bytes) {
    check_any_size(address, bytes, true);
}

// Clang 16 and later call these in place of the plain ones.
// clang-format off
void* __tsan_memcpy(void* to, const void* from, size_t bytes) { return memcpy(to, from, bytes); }
void* __tsan_memmove(void* to, const void* from, size_t bytes) { return memmove(to, from, bytes); }
void* __tsan_memset(void* to, int value, size_t bytes) { return memset(to, value, bytes); }
// clang-format on

// Waits for the thread's turn. Returns whether the operation is to be reported.
static bool begin_atomic(const volatile void* address, size_t bytes, bool writes) {
    CHECK_HOOK(bounds, address, bytes, writes);
    if (!libc_is_watched())
        return false;
    libc_check_uses_lock((const void*)address, 0);
    REPORT(.step = STEP_ATOMIC, .address = (uintptr_t)address, .bytes = bytes);
    libc_lock(&order_lock);
    return true;
}

static void report_atomic(const volatile void* address, size_t bytes, enum ReportEvent event,
                          int order, int64_t value) {
    struct ProgramReport report = libc_place((uintptr_t)address, bytes);
    report.event = event;
    report.detail = (uint8_t)order;
    report.value = value;
    libc_report(&report);
}

void libc_check_peeked(const volatile void* word, int value) {
    report_atomic(word, sizeof value, REPORT_LOAD, __ATOMIC_RELAXED, value);
}

// `operation` gives the result, and may set `event` and `order`. The report has what it leaves.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define ATOMIC(T, name, parameters, first_event, operation)                                        \
    T name parameters {                                                                            \
        enum ReportEvent event = first_event;                                                      \
        const bool is_reported = begin_atomic(address, sizeof(T), event != REPORT_LOAD);           \
        const T result = (operation);                                                              \
        if (is_reported) {                                                                         \
            report_atomic(address, sizeof(T), event, order, *address);                             \
            libc_unlock(&order_lock);                                                              \
        }                                                                                          \
        return result;                                                                             \
    }

#define UPDATE(bits, T, name, builtin, first_event)                                                \
    ATOMIC(T, __tsan_atomic##bits##_##name, (T * address, T operand, int order), first_event,      \
           builtin(address, operand, __ATOMIC_SEQ_CST))

#define ATOMICS(bits, T)                                                                           \
    ATOMIC(T, __tsan_atomic##bits##_load, (const T* address, int order), REPORT_LOAD,              \
           __atomic_load_n(address, __ATOMIC_SEQ_CST))                                             \
    ATOMIC(T, __tsan_atomic##bits##_compare_exchange_val,                                          \
           (T * address, T expected, T desired, int order, int failure_order), REPORT_UPDATE,      \
           __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_SEQ_CST,       \
                                       __ATOMIC_SEQ_CST)                                           \
               ? expected                                                                          \
               : (event = REPORT_LOAD, order = failure_order, expected))                           \
    UPDATE(bits, T, store, __atomic_exchange_n, REPORT_STORE)                                      \
    UPDATE(bits, T, exchange, __atomic_exchange_n, REPORT_UPDATE)                                  \
    UPDATE(bits, T, fetch_add, __atomic_fetch_add, REPORT_UPDATE)                                  \
    UPDATE(bits, T, fetch_sub, __atomic_fetch_sub, REPORT_UPDATE)                                  \
    UPDATE(bits, T, fetch_and, __atomic_fetch_and, REPORT_UPDATE)                                  \
    UPDATE(bits, T, fetch_or, __atomic_fetch_or, REPORT_UPDATE)                                    \
    UPDATE(bits, T, fetch_xor, __atomic_fetch_xor, REPORT_UPDATE)                                  \
    UPDATE(bits, T, fetch_nand, __atomic_fetch_nand, REPORT_UPDATE)
// NOLINTEND(bugprone-macro-parentheses)

typedef int64_t aligned_int64 __attribute__((aligned(8))); // i386 would allow it half of that

ATOMICS(8, int8_t)
ATOMICS(16, int16_t)
ATOMICS(32, int32_t)
ATOMICS(64, aligned_int64)

void __tsan_atomic_thread_fence(int order) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (libc_is_watched())
        REPORT(.event = REPORT_FENCE, .detail = (uint8_t)order);
}

void __tsan_atomic_signal_fence(int order) {
    (void)order;
}
