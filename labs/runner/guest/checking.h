// For a harness that is checked, as it is in `darter run` and `darter explore`.
#pragma once

#include "kernel/base/check_hooks.h"
#include "kernel/lib/atomic.h"
#include "kernel/options.h"

#ifdef DARTER_CHECKED
constexpr bool IS_CHECKED = true;
#else
constexpr bool IS_CHECKED = false;
#endif

// The functions between these two are not checked, so their steps are in no schedule and no story.
#define BEGIN_UNCHECKED                                                                            \
    PRAGMA(clang attribute push(__attribute__((disable_sanitizer_instrumentation)),                \
                                apply_to = function))
#define END_UNCHECKED PRAGMA(clang attribute pop)
#define PRAGMA(words) _Pragma(#words)

// How much work to do, such as a workload's COUNT when none is given. In checked code each access
// is an event and a place to switch, so a little work shows as much as a lot does otherwise.
constexpr uint32_t usual_count(uint32_t unchecked, uint32_t checked) {
    return IS_CHECKED ? checked : unchecked;
}

// False if a thread may be held up for long between any two accesses. Then a harness must not fail
// an answer for being late.
inline bool threads_keep_pace() {
    return !CHECK_HOOK(exploring) && (!IS_CHECKED || boot_options().seed == 0);
}

// A sum that threads add to, hidden from the checker. The order of the additions does not matter,
// so it should neither multiply the schedules nor fill a story. It orders nothing, either: read it
// after the threads are joined.
template <typename T>
class Tally {
public:
    // Returns the sum as it was before.
    INLINE_UNCHECKED T add(T amount) { return sum_.fetch_add(amount, relaxed); }
    INLINE_UNCHECKED void set(T sum) { sum_.store(sum, relaxed); }
    INLINE_UNCHECKED T sum() const { return sum_.load(relaxed); }

private:
    Atomic<T> sum_;
};
