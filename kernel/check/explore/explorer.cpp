// Running the chosen actor. A thread stops inside reach(), with interrupts off. Whichever thread a
// CPU happens to be running acts for it from there: it hands the baton to another CPU, switches to
// another thread, or takes an interrupt, until the choice falls on itself.

#include "kernel/check/explore/explorer.h"

#include "arch/entry.h"
#include "kernel/base/panic.h"
#include "kernel/check/checker.h"
#include "kernel/check/explore/actors.h"
#include "kernel/lib/format.h"
#include "kernel/sched/ipi.h"
#include "kernel/sched/scheduler.h"
#include "ktr/event.h"

KTR_EVENT(check, limit, "WHAT=%s", const char*);
KTR_EVENT(check, misfit, "STEP=%u", unsigned);

namespace check::explore {
namespace {

bool is_our_switch; // and not the scheduler's own, after a thread has blocked or ended
uint64_t tick = 1;  // how far the clock moves when it is next read

Actor* current_actor() {
    return in_interrupt() ? &interrupts_of(current_cpu()) : notes_of(current_thread()).actor;
}

// The chosen actor is no longer at a place of its own: it has left its CPU, or its handler is done.
void step_is_over(SwitchPoint next) {
    note_written_value();
    Actor& actor = *chosen;
    actor.point = next;
    actor.object = nullptr;
    actor.keeps_cpu = actor.interrupts_off = actor.waits_in_loop = actor.is_committed = false;
    if (actor.thread != nullptr) {
        actor.has_ended = actor.thread->state == Thread::State::exited;
        cpus[number(actor.cpu)].keeper = nullptr;
    }
    tick = 1;
    may_have_changed = true;
    choose();
}

void take_interrupt(Cpu& cpu) {
    const int lowest = __builtin_ctzll(cpu.pending_vectors);
    cpu.pending_vectors &= cpu.pending_vectors - 1;
    cpu.in_handler = may_have_changed = true;
    chosen->notes->loop.forget();
    interrupt_dispatch(static_cast<arch::Vector>(arch::FIRST_VECTOR + lowest));
    cpu.in_handler = false;
    step_is_over(SwitchPoint::interrupt);
}

// Counts the rounds of a loop, and notices one that ends though nothing has changed.
void follow_loop(Actor& actor, bool waits, bool is_coming_round) {
    if (!waits && !is_coming_round) {
        if (actor.patience != 0 && actor.point != SwitchPoint::relax)
            mailbox->outcome.flags |= Outcome::FALSE_WAIT;
        actor.patience = actor.notes->waiting_rounds = 0;
    } else if (waits) {
        actor.notes->waiting_rounds++;
        actor.patience -= actor.patience != 0 ? 1 : 0;
    }
    actor.waits_in_loop = waits;
}

void stop_at(Actor& actor, SwitchPoint point, const void* object, uintptr_t pc) {
    const bool keeps_cpu = !may_block();
    const arch::InterruptState before = arch::interrupts_disable();
    const bool is_access = point >= SwitchPoint::read && point <= SwitchPoint::atomic;
    may_have_changed = may_have_changed || !is_access || actor.waits_in_loop ||
                       keeps_cpu != actor.keeps_cpu ||
                       before.were_enabled() == actor.interrupts_off;
    actor.point = point;
    actor.object = object;
    actor.pc = static_cast<uint32_t>(pc);
    actor.keeps_cpu = keeps_cpu;
    actor.interrupts_off = !before.were_enabled();
    if (actor.thread != nullptr)
        cpus[number(actor.cpu)].keeper = keeps_cpu ? &actor : nullptr;
    choose();
    if (chosen != &actor)
        await_turn(&actor);
    arch::interrupts_restore(before);
}

void advance_clock() {
    now += to_ticks(microseconds(tick));
    tick = min<uint64_t>(2 * tick, milliseconds(100).microseconds);
}

} // namespace

void await_turn(const Actor* self) {
    Notes& notes = notes_of(current_thread());
    const bool was_waiting = notes.awaits_turn; // if this is a handler on a waiting thread's stack
    notes.awaits_turn = true;
    while (is_on && chosen != self) {
        if (chosen->cpu != current_cpu()) {
            pass_baton(chosen->cpu);
        } else if (chosen->thread == nullptr) {
            take_interrupt(cpus[number(current_cpu())]);
        } else {
            is_our_switch = true;
            scheduler_run(*chosen->thread);
        }
    }
    notes.awaits_turn = was_waiting;
}

void reach(const Intent& intent) {
    Actor& actor = *current_actor();
    const bool waits = actor.notes->loop.arrive(intent);
    follow_loop(actor, waits, actor.notes->loop.is_coming_round());
    actor.is_committed = false;
    gives_way = gives_way || intent.point == SwitchPoint::yield;
    stop_at(actor, intent.point, intent.object, intent.frame->return_address);
    actor.notes->loop.proceed();
}

void relax(const Frame* frame) {
    note_written_value();
    Actor& actor = *current_actor();
    Notes& notes = *actor.notes;
    const uintptr_t pc = frame->return_address;
    if (is_checked(pc)) {
        gives_way = true; // its accesses show whether it waits
    } else if (!is_service(pc)) {
        mailbox->outcome.flags |= Outcome::UNCHECKED_LOOP;
        notes.seen_progress = last_real_step;
        notes.loop.forget();
        follow_loop(actor, true, true);
        gives_way = true;
        stop_at(actor, SwitchPoint::relax, nullptr, pc);
    } else if (notes.awaits_spinlock()) {
        const void* lock = notes.object;
        actor.is_committed = true;
        actor.waits_in_loop = false;
        notes.waiting_rounds = 1;
        stop_at(actor, SwitchPoint::take_spinlock, lock, actor.pc);
    } else if (notes.point != SwitchPoint::take_token && notes.point != SwitchPoint::share_token) {
        advance_clock(); // in spin_for()
    }
}

void watch_clock() {
    if (is_on)
        advance_clock();
}

void note_unchecked_process() {
    if (is_on)
        mailbox->outcome.flags |= Outcome::UNCHECKED_PROCESS;
}

void add_thread(Thread& thread) {
    if (thread_count == MOST_THREADS)
        give_up(Ending::too_many_threads);
    Actor& actor = actors[thread_count++];
    actor.thread = &thread;
    actor.notes = &notes_of(thread);
    actor.notes->actor = &actor;
    actor.cpu = thread.cpu;
    actor.point = SwitchPoint::resume;
    actor.rank = mailbox->policy.ranks[actor.number()];
    may_have_changed = true;
}

void thread_arrived() {
    if (!is_our_switch)
        step_is_over(SwitchPoint::resume);
    is_our_switch = false;
    const Notes& notes = notes_of(current_thread());
    if (!notes.awaits_turn)
        await_turn(notes.actor);
}

void finish(bool failed) {
    Actor& actor = *current_actor();
    if (!failed && &actor == &actors[0]) {
        follow_loop(actor, false, false);
        stop_at(actor, SwitchPoint::finish, nullptr, 0);
    }
    for (const Actor& other : Span{actors}.first(thread_count))
        mailbox->outcome.threads_left += &other != &actor && !other.has_ended ? 1 : 0;
    mailbox->outcome.has_failed = failed ? 1 : 0;
    if (is_searching)
        hand_over(Ending::finished);
    if (has_twists_left())
        give_up(Ending::misfit);
    release_machine();
}

void crash(const char* heading, const char* reason, bool in_emergency) {
    if (is_searching) {
        format_text(mailbox->outcome.report, "%s: %s", heading, reason);
        mailbox->outcome.needs_boot = in_emergency ? 1 : 0;
        hand_over(Ending::crashed);
    }
    note_written_value();
    is_on = false;
}

void give_up(Ending ending) {
    if (is_searching)
        hand_over(ending);
    trace_set_muted(false);
    if (ending == Ending::misfit) {
        KTR_LOG(check_misfit, mailbox->outcome.step_count + 1);
        stop_kernel(StopKind::stopped, "the schedule does not fit this code");
    }
    const char* why = ending == Ending::too_many_steps
                          ? "The run is too long to explore: it was stopped after 100,000 steps."
                          : "The run is too large to explore: it starts over 223 threads.";
    KTR_LOG(check_limit, why);
    stop_kernel(StopKind::stopped, "%s", why);
}

} // namespace check::explore

using namespace check;
using namespace check::explore;

bool check_hooks::exploring() {
    return is_on;
}

bool check_hooks::searching() {
    return is_on && is_searching;
}

bool check_hooks::read_clock(uint64_t& ticks) {
    if (!is_on) {
        note_clock_read(this_frame()->caller->return_address);
        return false;
    }
    if (checking && !is_service(this_frame()->caller->return_address)) {
        advance_clock();
        my_notes().loop.forget();
    }
    ticks = now;
    return true;
}

bool check_hooks::send_ipi(CpuId target, uint8_t vector) {
    if (is_on) {
        cpus[number(target)].pending_vectors |= uint64_t{1} << (vector - arch::FIRST_VECTOR);
        may_have_changed = true;
    } else {
        note_ipi(target, vector);
    }
    return is_on;
}

// The one service that calls other CPUs is the pmap, to clear their TLBs. They cannot use those
// until they have the baton, so it is enough that they do it then.
bool check_hooks::call_cpus(void (*function)(void*), void* argument) {
    if (!is_on || !is_service(reinterpret_cast<uintptr_t>(function)))
        return false;
    function(argument);
    invalidate_everywhere();
    return true;
}
