// Atomic operations. The compiler calls these in place of the instructions, and passes the memory
// order. The host needs to know which store each load has read, so an operation and its event are
// made together, under one lock: the order of the events is then the order of the operations.

#include "arch/raw_lock.h"
#include "kernel/check/access.h"
#include "ktr/event.h"

#define ATOMIC_EVENT(name)                                                                         \
    KTR_EVENT(check, name, "ADDR=%p VAR=%s IRQ=%s ORDER=%s VALUE=%lld", const void*, ktr::Place,   \
              const char*, const char*, long long)
ATOMIC_EVENT(load);
ATOMIC_EVENT(store);
ATOMIC_EVENT(update); // a read and a write in one: VALUE is what it leaves
KTR_EVENT(check, fence, "ORDER=%s", const char*);

using namespace check;

namespace {

arch::RawLock order_lock;

// Waits for the thread's turn, and says what the event should.
struct Operation {
    template <typename T>
    [[gnu::always_inline]] Operation(const T* address, bool writes)
        : logs(before_access(SwitchPoint::atomic, address, sizeof(T), this_frame())) {
        if (!logs)
            return;
        require_in_bounds(address, sizeof(T), writes, this_frame()->return_address);
        place = place_of(address, sizeof(T));
        context = access_context();
        (void)value_at(address, 1); // a bad pointer must fault before the lock is held
    }

    bool logs;
    ktr::Place place{};
    const char* context = "";
};

} // namespace

// The functions have the compiler's names, and T is a type, which cannot be put in brackets.
// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses)
#define LOG_ATOMIC(name, order, value)                                                             \
    if (operation.logs)                                                                            \
    KTR_LOG(check_##name, address, operation.place, operation.context, order_name(order), value)

#define UPDATE(bits, T, name, builtin, result)                                                     \
    T __tsan_atomic##bits##_##name(T* address, T operand, int order) {                             \
        const Operation operation{address, true};                                                  \
        const arch::RawGuard guard{order_lock};                                                    \
        const T old = builtin(address, operand, seq_cst);                                          \
        LOG_ATOMIC(update, order, static_cast<T>(result));                                         \
        return old;                                                                                \
    }

#define ATOMICS(bits, T)                                                                           \
    T __tsan_atomic##bits##_load(const T* address, int order) {                                    \
        const Operation operation{address, false};                                                 \
        const arch::RawGuard guard{order_lock};                                                    \
        const T value = __atomic_load_n(address, seq_cst);                                         \
        LOG_ATOMIC(load, order, value);                                                            \
        return value;                                                                              \
    }                                                                                              \
    void __tsan_atomic##bits##_store(T* address, T value, int order) {                             \
        const Operation operation{address, true};                                                  \
        const arch::RawGuard guard{order_lock};                                                    \
        __atomic_store_n(address, value, seq_cst);                                                 \
        LOG_ATOMIC(store, order, value);                                                           \
    }                                                                                              \
    T __tsan_atomic##bits##_compare_exchange_val(T* address, T expected, T desired, int order,     \
                                                 int failure_order) {                              \
        const Operation operation{address, true};                                                  \
        const arch::RawGuard guard{order_lock};                                                    \
        if (__atomic_compare_exchange_n(address, &expected, desired, false, seq_cst, seq_cst)) {   \
            LOG_ATOMIC(update, order, desired);                                                    \
        } else {                                                                                   \
            LOG_ATOMIC(load, failure_order, expected);                                             \
        }                                                                                          \
        return expected;                                                                           \
    }                                                                                              \
    UPDATE(bits, T, exchange, __atomic_exchange_n, operand)                                        \
    UPDATE(bits, T, fetch_add, __atomic_fetch_add, uint64_t(old) + operand)                        \
    UPDATE(bits, T, fetch_sub, __atomic_fetch_sub, uint64_t(old) - operand)                        \
    UPDATE(bits, T, fetch_and, __atomic_fetch_and, (old & operand))                                \
    UPDATE(bits, T, fetch_or, __atomic_fetch_or, old | operand)                                    \
    UPDATE(bits, T, fetch_xor, __atomic_fetch_xor, old ^ operand)                                  \
    UPDATE(bits, T, fetch_nand, __atomic_fetch_nand, ~(old & operand))

extern "C" {

// On i386 the compiler takes a 64-bit integer to be aligned to only four bytes.
using AlignedInt64 [[gnu::aligned(8)]] = int64_t;

ATOMICS(8, int8_t)
ATOMICS(16, int16_t)
ATOMICS(32, int32_t)
ATOMICS(64, AlignedInt64)

void __tsan_atomic_thread_fence(int order) {
    __atomic_thread_fence(seq_cst);
    if (is_watching())
        KTR_LOG(check_fence, order_name(order));
}

// It orders only what runs on this CPU, such as a thread and the handler that interrupts it.
void __tsan_atomic_signal_fence(int order) {
    if (is_watching() && order != relaxed)
        KTR_LOG(check_fence, "signal");
}

} // extern "C"
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
