#include "stage.h"

#include "arch/clock.h"
#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/lib/format.h"
#include "kernel/lib/string.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "ktr/event.h"
#include "ktr/switches.h"
#include "labs/runner/guest/checking.h"

KTR_EVENT(test, cue, "GUEST=%u WHAT=%s", unsigned, const char*);
KTR_EVENT(test, back, "GUEST=%u", unsigned);
KTR_EVENT(test, alarm, "CHAN=%p", const void*);
KTR_EVENT(test, wrong, "GUEST=%u WHAT=%s", unsigned, const char*);
KTR_EVENT(test, curtain, "RIGHT=%u", unsigned);

// The stage is not checked, so that a story has only the steps of the student's code.
BEGIN_UNCHECKED
namespace {

struct Guest {
    Thread* thread;
    void (*errand)(); // null while it has none
    Pace pace;
    bool is_dismissed;
};

Spinlock stage_lock{"stage"};
Guest guests[GUESTS] = {};

void run_errands(void* argument) {
    Guest& guest = *static_cast<Guest*>(argument);
    const SpinGuard guard{stage_lock};
    for (;;) {
        while (guest.errand == nullptr && !guest.is_dismissed)
            ssleep(&guest, stage_lock, "cue");
        if (guest.is_dismissed)
            return;
        spin_unlock(stage_lock);
        if (guest.pace == Pace::hurried)
            thread_set_priority(current_thread(), PRIORITY_HIGH);
        guest.errand();
        KTR_LOG(test_back, static_cast<unsigned>(&guest - guests));
        thread_set_priority(current_thread(), PRIORITY_NORMAL);
        spin_lock(stage_lock);
        guest.errand = nullptr;
    }
}

// In a long checked run, a thread may be put to sleep until the trace has caught up.
bool any_waits_for_the_trace() {
    for (const Guest& guest : guests) {
        if (guest.errand != nullptr && strcmp(guest.thread->sleep_reason, "trace") == 0)
            return true;
    }
    return false;
}

} // namespace

void open_stage() {
    constexpr const char* EVENTS[] = {"test_*", "sched_sleep", "declared_*"};
    ktr::enable(EVENTS);
    for (const Guest& guest : guests)
        KASSERT(guest.thread == nullptr, "a guest of the last script is still asleep");
    thread_set_priority(current_thread(), PRIORITY_HIGH);
}

void send(uint32_t number, const char* what, void (*errand)(), Pace pace) {
    KTR_LOG(test_cue, number, what);
    kprintf("guest/%u %s\n", number, what);
    Guest& guest = guests[number];
    if (guest.thread == nullptr) {
        char name[Thread::NAME_BYTES];
        format_text(name, "guest/%u", number);
        guest.thread = thread_spawn(name, run_errands, &guest, {current_cpu()});
        KASSERT(guest.thread != nullptr, "there is no memory for a guest");
    }
    const SpinGuard guard{stage_lock};
    guest.errand = errand;
    guest.pace = pace;
    wakeup(&guest);
}

bool settle() {
    for (;;) {
        thread_set_priority(current_thread(), PRIORITY_LOW);
        yield();
        thread_set_priority(current_thread(), PRIORITY_HIGH);
        if (!any_waits_for_the_trace())
            break;
        sleep_for(milliseconds(1));
    }
    for (uint32_t guest = 0; guest < GUESTS; guest++) {
        if (is_busy(guest) && guests[guest].thread->wake_time != NEVER)
            return complain(guest, "sleeps with a time-out");
    }
    return true;
}

bool is_busy(uint32_t guest) {
    return guests[guest].errand != nullptr;
}

// If several share the guest's channel, this wakes the first, which may well go to sleep again
// behind the others.
void raise_false_alarm(uint32_t first) {
    for (uint32_t i = 0; i < GUESTS; i++) {
        const Guest& guest = guests[(first + i) % GUESTS];
        if (guest.errand != nullptr) {
            KTR_LOG(test_alarm, guest.thread->channel);
            kprintf("a false alarm wakes a waiter\n");
            return wakeup_one(guest.thread->channel);
        }
    }
}

bool complain(uint32_t guest, const char* what) {
    KTR_LOG(test_wrong, guest, what);
    kprintf("wrong: guest/%u %s\n", guest, what);
    return false;
}

bool close_stage(bool went_right) {
    thread_set_priority(current_thread(), PRIORITY_NORMAL);
    for (Guest& guest : guests) {
        if (guest.thread == nullptr || guest.errand != nullptr)
            continue;
        spin_lock(stage_lock);
        guest.is_dismissed = true;
        wakeup(&guest);
        spin_unlock(stage_lock);
        thread_join(*guest.thread);
        guest = {};
    }
    KTR_LOG(test_curtain, went_right ? 1U : 0U);
    return went_right;
}
END_UNCHECKED
