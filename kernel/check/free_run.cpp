// Checked code under the real scheduler: it must not outrun the trace, and when no thread can ever
// go on, the run must end and say so.

#include "kernel/base/panic.h"
#include "kernel/check/checker.h"
#include "kernel/check/stacks.h"
#include "kernel/options.h"
#include "kernel/sched/perturb.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "kernel/trace/drain.h"
#include "ktr/event.h"

KTR_EVENT(check, limit, "WHAT=%s", const char*);

namespace check {
namespace {

constexpr uint32_t MOST_OWN_STEPS = 5'000'000;
constexpr size_t EVENTS_BETWEEN_LOOKS = 256;
// A loop can look as if it waits while code that is not checked counts its rounds. So a thread is
// stuck only after many.
constexpr uint32_t ROUNDS_TO_BE_STUCK = 2048;

// These two are relaxed: the first is only a limit, and the second only has to change.
Atomic<uint32_t> own_steps;
Atomic<uint32_t> progress;
uintptr_t looked_at[MAX_CPUS];
uintptr_t room_looked_at[MAX_CPUS];

size_t unsent_events() {
    return static_cast<size_t>(drain_counts(current_cpu()).pending);
}

// For a thread that cannot wait for the drain: the run ends before its ring overflows.
void require_room_in_ring() {
    const ktr::Ring& ring = *arch::local()->ring;
    uintptr_t& last_look = room_looked_at[number(current_cpu())];
    if (ring.finished - last_look < EVENTS_BETWEEN_LOOKS)
        return;
    last_look = ring.finished;
    if (unsent_events() < ring.capacity() / 8 * 7 || drain_output() == TraceOutput::none)
        return;
    KTR_LOG(check_limit, "The run is too long to check: it made more accesses under a spinlock, or "
                         "with interrupts off, than the trace can hold.");
    stop_kernel(StopKind::stopped, "the run is too long to check");
}

bool waits_in_vain(const Notes& notes) {
    return notes.waiting_rounds >= ROUNDS_TO_BE_STUCK &&
           notes.seen_progress == progress.load(relaxed);
}

// Whether a thread that waits in vain leaves this one no turn on their CPU.
bool is_starved(const Thread& thread) {
    bool starved = false;
    for_each_live_thread([&](const Thread& other, const Notes& notes) {
        starved |= other.cpu == thread.cpu && other.state == Thread::State::running &&
                   waits_in_vain(notes) &&
                   (notes.keeps_cpu || (other.priority > thread.priority && !notes.loop.sleeps()));
    });
    return starved;
}

uint64_t events_logged() {
    uint64_t events = 0;
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++)
        events += ktr_state.rings[cpu].logged_so_far();
    return events;
}

void count_round(Notes& notes) {
    const uint32_t now = progress.load(relaxed);
    notes.waiting_rounds = notes.seen_progress == now ? notes.waiting_rounds + 1 : 0;
    notes.seen_progress = now;
    notes.keeps_cpu = !may_block();
    if (notes.waiting_rounds >= ROUNDS_TO_BE_STUCK && notes.waiting_rounds % 64 == 0)
        look_for_stuck_threads();
}

} // namespace

// The wait keeps the thread's tokens, so to the code under test it is just a preemption.
void keep_pace_with_drain() {
    const ktr::Ring& ring = *arch::local()->ring;
    uintptr_t& last_look = looked_at[number(current_cpu())];
    if (ring.finished - last_look < EVENTS_BETWEEN_LOOKS || !may_block() ||
        current_thread().channel != nullptr)
        return;
    last_look = ring.finished;
    if (unsent_events() < ring.capacity() / 2)
        return;
    while (unsent_events() > ring.capacity() / 4 && drain_output() != TraceOutput::none) {
        sleep_prepare(&last_look);
        sleep_commit_bare("trace", milliseconds(5));
    }
}

void reach_freely(const Intent& intent) {
    Notes& notes = my_notes();
    keep_pace_with_drain();
    if (!is_own(intent.frame->return_address)) {
        progress.fetch_add(1, relaxed);
        return;
    }
    if (!may_block())
        require_room_in_ring();
    if (!intent.stack && own_steps.fetch_add(1, relaxed) == MOST_OWN_STEPS) {
        KTR_LOG(check_limit, "The run is too long to check: it was stopped after 5,000,000 steps.");
        stop_kernel(StopKind::stopped, "the run is too long to check");
    }

    if (intent.point >= SwitchPoint::read && intent.point <= SwitchPoint::atomic)
        perturb_by_seed();
    if (notes.loop.arrive(intent)) {
        count_round(notes);
        arch::cpu_relax(); // in a deterministic run, no other CPU has a turn without this
    } else if (!notes.loop.is_coming_round()) {
        notes.waiting_rounds = 0;
        progress.fetch_add(1, relaxed);
    }
    notes.loop.proceed();
}

void note_spinning() {
    count_round(my_notes());
}

// A loop that watches the clock may end by itself, though each round looks just like the last.
void note_clock_read(uintptr_t pc) {
    if (is_own(pc) && is_watching())
        my_notes().loop.forget();
}

// Only a deterministic run has no disk and no keyboard that could still wake somebody.
void look_for_stuck_threads() {
    if (!boot_options().has_seed || !in_workload)
        return;
    const uint32_t progress_before = progress.load(relaxed);
    const uint64_t events_before = events_logged();
    bool all_stuck = true;
    bool any_waits = false;
    for_each_live_thread([&](const Thread& thread, const Notes& notes) {
        if (!thread.traced)
            return;
        const bool sleeps_for_good =
            thread.state == Thread::State::sleeping && thread.wake_time == NEVER;
        any_waits |= waits_in_vain(notes);
        all_stuck = all_stuck && (sleeps_for_good || waits_in_vain(notes) || is_starved(thread));
    });
    // The threads were not all seen at one moment, but any wakeup meanwhile has left an event. A
    // loop logs events all the time, and then only progress counts.
    const bool stood_still = progress.load(relaxed) == progress_before &&
                             (any_waits || events_logged() == events_before);
    if (all_stuck && stood_still && !own_handler_may_run())
        stop_as_stuck();
}

} // namespace check
