// Tells when a thread is going round a loop that only another thread can end.
//
// Checked code is not optimised, so all of a thread's variables are on its stack. If it comes back
// to the same place with the same stack, and all the shared memory that it touched on the way still
// holds what it held then, the next round can only be the same again. It is waiting, whether or not
// it calls cpu_relax(), and until one of those values changes there is no point in running it.
#pragma once

#include "kernel/check/code.h"

struct Process;

namespace check {

// What a thread is about to do.
struct Intent {
    SwitchPoint point;
    const void* object;
    size_t bytes;       // of `object`, if its value bears on what the thread does next
    const Frame* frame; // of the function that the code under test has called
    // In a program: the part of its stack that has its variables.
    VirtAddr stack{};
    VirtAddr stack_end{};
};

class Loop {
public:
    // Returns whether the thread is waiting. Call proceed() when it goes on.
    bool arrive(const Intent& intent);
    void proceed();
    // The thread is going to sleep, before its next visit.
    void pass_sleep() { newest().slept = true; }

    // Whether the thread is just where it was a round ago, even if it is not a place to stop.
    bool is_coming_round() const { return count_ != 0 && is_repeat_; }

    // For a thread that is waiting: whether its next round would see something new.
    bool is_disturbed() const;
    // Whether each round is a single access.
    bool is_one_access() const { return round_ == 1 && ago(0).bytes != 0; }
    // Whether each round leaves the CPU to others for a while.
    bool sleeps() const;

    // The thread has done something that another round would not simply repeat.
    void forget() { count_ = 0; }

private:
    struct Visit {
        uint64_t value; // at `object`, as the thread went on
        const void* object;
        const Frame* frame;
        uintptr_t pc;
        uint32_t stack_hash; // 0 if it was not worked out
        uint8_t bytes;
        SwitchPoint point;
        bool keeps_cpu;
        bool slept;

        bool is_stale() const;
    };
    static constexpr uint32_t LONGEST = 32;

    const Visit& ago(uint32_t visits) const { return visits_[(count_ - 1 - visits) % LONGEST]; }
    Visit& newest() { return visits_[(count_ - 1) % LONGEST]; }
    bool may_stop_here() const;

    uint32_t count_;
    uint32_t round_; // how many visits one round has
    bool is_repeat_;
    Visit visits_[LONGEST];
};

// The process that is being checked, if any. There is only one at a time.
inline Process* checked_process;
// The kernel's view of that one's memory, from any CPU, up to the end of the page. It may be empty.
Span<const char> program_bytes(VirtAddr address);

// The value of up to eight bytes, with its sign extended.
inline uint64_t value_at(const void* address, size_t bytes) {
    if (address_of(address) < arch::USER_END && checked_process != nullptr && bytes != 0) {
        const Span<const char> view = program_bytes(address_of(address));
        if (view.size() < bytes)
            return 0;
        address = view.data();
    }
    switch (bytes) {
    case sizeof(int8_t):
        return *static_cast<const volatile int8_t*>(address);
    case sizeof(int16_t):
        return *static_cast<const volatile int16_t*>(address);
    case sizeof(int32_t):
        return *static_cast<const volatile int32_t*>(address);
    case sizeof(int64_t):
        return *static_cast<const volatile int64_t*>(address);
    default:
        return 0;
    }
}

inline bool is_scalar(size_t bytes) {
    return bytes <= sizeof(uint64_t) && (bytes & (bytes - 1)) == 0;
}

} // namespace check
