// Which actors are enabled. The rules are the real scheduler's, with its timing left open: a thread
// may lose its CPU wherever it could be preempted, and any time-out may expire at any moment.
//
// To these is added one that only saves work. A thread that would do nothing but wait (for a lock,
// for another to end, or in a loop) is held back until that is over, or until nobody else can run.

#include "kernel/check/explore/actors.h"

#include "kernel/check/explore/explorer.h"
#include "kernel/proc/user_thread.h"

namespace check::explore {
namespace {

// See ROUNDS_TO_BE_STUCK in free_run.cpp.
constexpr uint32_t PATIENCE = 1024;

ActorSet enabled;
bool someone_loops;

// Of the threads only.
ActorSet willing; // they would be enabled, given their CPUs
ActorSet unsettled;
ActorSet threads_of_cpu[MAX_CPUS];
uint32_t threads_seen;

bool holds_token(const Thread& thread, const void* word) {
    for (const TokenRef& ref : Span{thread.tokens.refs}.first(thread.tokens.count)) {
        if (&ref.token->holders == word)
            return true;
    }
    return false;
}

// A lock that the actor holds itself is in nobody's way: the kernel will say what it thinks.
bool lock_is_in_the_way(const Actor& actor) {
    if (actor.point == SwitchPoint::take_mutex) {
        const Thread* owner = *static_cast<const Thread* const*>(actor.object);
        return owner != nullptr && owner != actor.thread;
    }
    const auto holders = static_cast<int32_t>(value_at(actor.object, sizeof(int32_t)));
    if (actor.point == SwitchPoint::take_spinlock)
        return holders != 0 && holders != static_cast<int32_t>(number(actor.cpu) + 1);
    return (actor.point == SwitchPoint::share_token ? holders < 0 : holders != 0) &&
           (actor.thread == nullptr || !holds_token(*actor.thread, actor.object));
}

bool would_only_wait(const Actor& actor) {
    if (actor.is_killed())
        return false;
    if (actor.waits_in_loop && actor.patience == 0) {
        const bool has_news = actor.point == SwitchPoint::relax
                                  ? actor.notes->seen_progress != last_real_step
                                  : actor.notes->loop.is_disturbed();
        if (!has_news)
            return true;
    }
    switch (actor.point) {
    case SwitchPoint::take_spinlock:
    case SwitchPoint::take_mutex:
    case SwitchPoint::take_token:
    case SwitchPoint::share_token:
        return (actor.is_committed || actor.can_be_held_back()) && lock_is_in_the_way(actor);
    case SwitchPoint::join: {
        const auto& other = *static_cast<const Thread*>(actor.object);
        return actor.can_be_held_back() && other.state != Thread::State::created &&
               !other.finished.load(relaxed);
    }
    case SwitchPoint::await_ipi:
        return value_at(actor.object, sizeof(uint32_t)) != 0;
    default:
        return actor.point == SwitchPoint::finish;
    }
}

// Whether it has its CPU, or could be given it.
bool may_have_cpu(const Actor& actor) {
    const Cpu& cpu = cpus[number(actor.cpu)];
    if (actor.thread != nullptr)
        return !cpu.in_handler && (cpu.keeper == nullptr || cpu.keeper == &actor);
    return cpu.in_handler ||
           (cpu.pending_vectors != 0 && (cpu.keeper == nullptr || !cpu.keeper->interrupts_off));
}

bool is_awake(const Actor& actor) {
    return !actor.has_ended && actor.thread->state != Thread::State::sleeping;
}

// Whether a thread of higher priority wants the same CPU. One that loops does, unless it sleeps.
bool is_outranked(const Actor& actor) {
    if (actor.keeps_cpu)
        return false;
    for (const Actor& other : Span{actors}.first(thread_count)) {
        if (other.cpu != actor.cpu || !is_awake(other) ||
            other.thread->priority <= actor.thread->priority)
            continue;
        if (!would_only_wait(other) || (other.waits_in_loop && !other.notes->loop.sleeps()))
            return true;
    }
    return false;
}

// Whether another actor's step could make it willing to run, or unwilling.
bool depends_on_others(const Actor& actor) {
    return !is_awake(actor) || actor.waits_in_loop || actor.point == SwitchPoint::join ||
           actor.point == SwitchPoint::await_ipi || actor.point == SwitchPoint::finish ||
           (actor.point >= SwitchPoint::take_spinlock && actor.point <= SwitchPoint::share_token);
}

// In a crowd, most threads have ended or only await their turn. Looking at them all before each
// step would take longer than the steps, so this looks only at those that are `unsettled`.
void survey_threads() {
    if (chosen->thread != nullptr)
        unsettled.add(chosen->number());
    for (; threads_seen < thread_count; threads_seen++) {
        unsettled.add(threads_seen);
        threads_of_cpu[number(actors[threads_seen].cpu)].add(threads_seen);
    }
    for (uint32_t i = unsettled.next(0); i < MOST_ACTORS; i = unsettled.next(i + 1)) {
        const Actor& actor = actors[i];
        willing.remove(i);
        if (actor.has_ended || !depends_on_others(actor))
            unsettled.remove(i);
        if (actor.has_ended)
            continue;
        if (actor.thread->priority != PRIORITY_NORMAL)
            mailbox->outcome.flags |= Outcome::PRIORITIES;
        someone_loops |= actor.waits_in_loop;
        if (is_awake(actor) ? !would_only_wait(actor) : actor.is_timed_sleeper())
            willing.add(i);
    }
}

void survey() {
    someone_loops = false;
    const uint32_t flags = mailbox->outcome.flags;
    survey_threads();
    if (mailbox->outcome.flags != flags) // priorities change who can be held back
        survey_threads();
    enabled = willing;
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++) {
        const Actor* keeper = cpus[cpu].keeper;
        if (keeper == nullptr && !cpus[cpu].in_handler)
            continue;
        enabled.remove(threads_of_cpu[cpu]);
        if (keeper != nullptr && !cpus[cpu].in_handler && willing.has(keeper->number()))
            enabled.add(keeper->number());
    }
    if ((mailbox->outcome.flags & Outcome::PRIORITIES) != 0) {
        for (uint32_t i = enabled.next(0); i < MOST_ACTORS; i = enabled.next(i + 1)) {
            if (is_outranked(actors[i]))
                enabled.remove(i);
        }
    }
    for (const Actor& actor : Span{&actors[MOST_THREADS], ktr_state.cpus}) {
        someone_loops |= actor.waits_in_loop;
        if (may_have_cpu(actor) && !would_only_wait(actor))
            enabled.add(actor.number());
    }
}

// With nobody enabled, the threads that were held back go on and wait in earnest, so that the trace
// shows who waits for what. Then each loop is given the chance to prove that it was not waiting.
void wake_last_resort() {
    constexpr bool FIRST_LOCKS_THEN_LOOPS[] = {false, true};
    for (const bool loops : FIRST_LOCKS_THEN_LOOPS) {
        for (uint32_t i = 0; i < MOST_THREADS + ktr_state.cpus;
             i = i + 1 == thread_count ? MOST_THREADS : i + 1) {
            Actor& actor = actors[i];
            const bool is_there =
                actor.thread != nullptr ? is_awake(actor) : actor.notes != nullptr;
            if (!is_there || !may_have_cpu(actor) || actor.waits_in_loop != loops ||
                (actor.thread != nullptr && is_outranked(actor)))
                continue;
            if (loops && actor.notes->waiting_rounds < PATIENCE)
                actor.patience = PATIENCE;
            else if (loops || !actor.can_be_held_back())
                continue;
            return enabled.add(actor.number());
        }
    }
}

} // namespace

// A thread that blocks lets its tokens go, and may lend its priority. Others can see both.
bool Actor::can_be_held_back() const {
    if (is_committed || point < SwitchPoint::take_spinlock ||
        (point > SwitchPoint::share_token && point != SwitchPoint::join))
        return false;
    if (point != SwitchPoint::join && (mailbox->outcome.flags & Outcome::PRIORITIES) != 0)
        return false;
    // One that spins keeps its CPU. That can matter only if the holder may be waiting for that CPU.
    if (point == SwitchPoint::take_spinlock)
        return (mailbox->outcome.flags & Outcome::KEEPER_WAITS) == 0;
    return thread == nullptr || thread->tokens.count == 0;
}

bool Actor::is_killed() const {
    return thread != nullptr && thread->process != nullptr &&
           user_thread_of(*thread).is_killed.load(relaxed);
}

const ActorSet& enabled_actors() {
    if (may_have_changed || someone_loops) {
        survey();
        may_have_changed = enabled.empty();
        if (may_have_changed)
            wake_last_resort();
    }
    return enabled;
}

} // namespace check::explore

void check_hooks::priority_set(const Thread& thread) {
    using namespace check::explore;
    if (is_on && thread.priority != PRIORITY_NORMAL) {
        mailbox->outcome.flags |= Outcome::PRIORITIES;
        may_have_changed = true;
    }
}
