// Sleepers wait in a hash table of queues. A waker holds a queue's lock while it makes a sleeper
// runnable, which takes a run queue's lock. So nothing may take the two in the other order.

#include "kernel/sched/sleep.h"

#include "arch/clock.h"
#include "kernel/base/panic.h"
#include "kernel/sched/perturb.h"
#include "kernel/sched/scheduler.h"
#include "ktr/event.h"

KTR_EVENT(sched, sleep, "CHAN=%p WHY=%s", const void*, const char*);

namespace {

struct SleepQueue {
    Spinlock lock{"sleep_queue"};
    List<Thread, &Thread::sleep_link> sleepers;
};

constexpr size_t QUEUE_COUNT = 61; // a prime, so that aligned addresses spread out
SleepQueue queues[QUEUE_COUNT];

inline SleepQueue& queue_of(const void* channel) {
    return queues[address_of(channel).value % QUEUE_COUNT];
}

// Takes the current thread off its channel, unless a wakeup has done that.
Woken leave_channel() {
    Thread& self = current_thread();
    SleepQueue& queue = queue_of(self.channel);
    const SpinGuard guard{queue.lock};
    self.channel = nullptr;
    if (!self.on_channel)
        return Woken::by_wakeup;
    queue.sleepers.remove(self);
    self.on_channel = false;
    return Woken::by_timeout;
}

[[gnu::always_inline]] inline void wake_sleepers(const void* channel, size_t most,
                                                 const Thread* only = nullptr) {
    perturb(SwitchPoint::wakeup, channel);
    SleepQueue& queue = queue_of(channel);
    const SpinGuard guard{queue.lock};
    for (Thread& sleeper : queue.sleepers) {
        if (sleeper.channel != channel || (only != nullptr && &sleeper != only))
            continue;
        queue.sleepers.remove(sleeper);
        sleeper.on_channel = false;
        scheduler_wake(sleeper, channel);
        if (--most == 0)
            break;
    }
}

} // namespace

void sleep_prepare(const void* channel) {
    perturb(SwitchPoint::sleep, channel);
    Thread& self = current_thread();
    KASSERT(self.channel == nullptr, "sleep_prepare: this thread has prepared a sleep already");
    SleepQueue& queue = queue_of(channel);
    const SpinGuard guard{queue.lock};
    self.channel = channel;
    self.on_channel = true;
    // The run queue's lock usually guards `woken`. But a waker finds threads only in this queue,
    // and the thread is not in it yet, so nobody else can be using the flag.
    self.woken = false;
    queue.sleepers.push_back(self);
}

void sleep_cancel() {
    leave_channel();
}

Woken sleep_commit_bare(const char* reason, Duration timeout) {
    KTR_LOG(sched_sleep, current_thread().channel, reason);
    scheduler_block(reason, timeout);
    return leave_channel();
}

Woken sleep_commit(const char* reason, Duration timeout) {
    assert_may_block("sleeping");
    lwkt_relalltokens();
    const Woken woken = sleep_commit_bare(reason, timeout);
    lwkt_getalltokens();
    return woken;
}

Woken tsleep(const void* channel, const char* reason, Duration timeout) {
    assert_may_block("sleeping");
    sleep_prepare(channel);
    return sleep_commit(reason, timeout);
}

Woken ssleep(const void* channel, Spinlock& lock, const char* reason, Duration timeout) {
    // A waker must hold `lock` to change the condition, so it cannot do so until we let go. By then
    // we are on the channel, where its wakeup() will find us even if we are not yet asleep.
    sleep_prepare(channel);
    spin_unlock(lock);
    const Woken woken = sleep_commit(reason, timeout);
    perturb(SwitchPoint::take_spinlock, &lock.holder);
    spin_lock(lock);
    return woken;
}

Woken mtxsleep(const void* channel, Mutex& mutex, const char* reason, Duration timeout) {
    sleep_prepare(channel);
    mutex_unlock(mutex);
    const Woken woken = sleep_commit(reason, timeout);
    perturb(SwitchPoint::take_mutex, &mutex.owner);
    mutex_lock(mutex);
    return woken;
}

void sleep_for(Duration duration) {
    const char private_channel = 0;
    const Deadline deadline{duration};
    do {
        tsleep(&private_channel, "timer", deadline.remaining());
    } while (!deadline.passed());
}

void wakeup(const void* channel) {
    wake_sleepers(channel, SIZE_MAX);
}

void wakeup_one(const void* channel) {
    wake_sleepers(channel, 1);
}

void wakeup_thread(const void* channel, const Thread& thread) {
    wake_sleepers(channel, 1, &thread);
}
