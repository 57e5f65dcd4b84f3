#include "kernel/check/loop.h"

#include "kernel/sched/scheduler.h"

namespace check {
namespace {

// A program's stack can be very large, and then a hash of it costs more than it could save.
constexpr size_t MOST_HASHED = 16 * KIB;

// Whether doing it again changes nothing but the memory that a Visit watches.
bool can_repeat(const Intent& intent) {
    if (intent.stack_end - intent.stack > MOST_HASHED)
        return false;
    switch (intent.point) {
    case SwitchPoint::read:
    case SwitchPoint::write:
    case SwitchPoint::atomic:
    case SwitchPoint::traced:
        // Only the checked process's memory can be watched from another CPU.
        return is_scalar(intent.bytes) &&
               (intent.stack || address_of(intent.object) >= arch::USER_END);
    case SwitchPoint::wakeup:
    case SwitchPoint::join:
    case SwitchPoint::await_ipi:
    case SwitchPoint::allocate:
    case SwitchPoint::free:
        return false;
    default:
        return true;
    }
}

bool takes(SwitchPoint point) {
    return point >= SwitchPoint::take_spinlock && point <= SwitchPoint::try_lock;
}

uint32_t hash_stack(const Intent& intent) {
    uintptr_t hash = 0;
    const auto add = [&hash](VirtAddr start, size_t bytes) {
        for (const uintptr_t word : Span{to_pointer<const uintptr_t>(start), bytes / sizeof hash})
            hash = (hash ^ hash >> 15 ^ word) * 0x9e3779b1;
    };
    const VirtAddr in_kernel = address_of(&intent.frame->return_address);
    if (!intent.stack)
        add(in_kernel, current_thread().stack.top - in_kernel);
    for (VirtAddr at = intent.stack; at < intent.stack_end; at = at.page() + PAGE_BYTES) {
        const Span<const char> piece = program_bytes(at);
        add(address_of(piece.data()), min<size_t>(piece.size(), intent.stack_end - at));
    }
    return static_cast<uint32_t>(hash ^ uint64_t{hash} >> 32) | 1;
}

} // namespace

bool Loop::Visit::is_stale() const {
    return bytes != 0 && value_at(object, bytes) != value;
}

bool Loop::arrive(const Intent& intent) {
    if (!can_repeat(intent)) {
        forget();
        return false;
    }
    count_++;
    is_repeat_ = false;
    Visit& now = newest();
    now = {0,
           intent.object,
           intent.frame,
           intent.frame->return_address,
           0,
           static_cast<uint8_t>(intent.bytes),
           intent.point,
           !may_block(),
           false};

    // Hashing a stack is slow, so it is done only on coming back to a place. That makes the third
    // visit the first at which two hashes can be compared.
    for (round_ = 1; round_ < min(count_, LONGEST) && !ago(round_).is_stale(); round_++) {
        const Visit& then = ago(round_);
        if (then.pc != now.pc || then.frame != now.frame || then.object != now.object)
            continue;
        if (now.stack_hash == 0)
            now.stack_hash = hash_stack(intent);
        is_repeat_ = now.stack_hash == then.stack_hash;
        if (is_repeat_)
            return may_stop_here();
    }
    return false;
}

// A thread that is held back must not keep from others what it would give up in each round. And
// code that is optimised keeps variables in registers, so its stack proves nothing.
bool Loop::may_stop_here() const {
    bool is_checked_loop = false;
    for (uint32_t age = round_; age > 0; age--) {
        const Visit& visit = ago(age);
        is_checked_loop = is_checked_loop || is_checked(visit.pc);
        const bool lets_tokens_go = visit.slept || visit.point == SwitchPoint::yield;
        if ((ago(0).keeps_cpu && !visit.keeps_cpu) ||
            (lets_tokens_go && current_thread().tokens.count != 0))
            return false;
        if (visit.point != SwitchPoint::give_lock && visit.point != SwitchPoint::sleep)
            continue;
        // A sleep may give up a lock too: the one that the thread takes next.
        const Visit& given = visit.point == SwitchPoint::sleep ? ago(age - 1) : visit;
        bool taken_in_round = visit.point == SwitchPoint::sleep && !takes(given.point);
        for (uint32_t earlier = round_; earlier > age; earlier--)
            taken_in_round |= takes(ago(earlier).point) && ago(earlier).object == given.object;
        if (!taken_in_round)
            return false;
    }
    return is_checked_loop;
}

void Loop::proceed() {
    if (count_ != 0)
        newest().value = value_at(newest().object, newest().bytes);
}

bool Loop::is_disturbed() const {
    for (uint32_t age = 1; age <= round_; age++) {
        if (ago(age).is_stale())
            return true;
    }
    return false;
}

bool Loop::sleeps() const {
    for (uint32_t age = 1; age <= round_; age++) {
        if (ago(age).slept)
            return true;
    }
    return false;
}

} // namespace check
