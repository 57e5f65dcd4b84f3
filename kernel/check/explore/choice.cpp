// Choosing who takes the next step: first as the turns dictate, and then by the policy.

#include "kernel/check/checker.h"
#include "kernel/check/explore/actors.h"
#include "kernel/check/explore/explorer.h"

namespace check::explore {
namespace {

// Before a run is said never to end, every actor must have had many turns.
constexpr uint32_t SHORT_SLICE = 13;

uint32_t next_turn;
uint32_t steps_of_turn; // that have been taken
uint32_t fingerprint;

ActorSet avoided;
int32_t lowest_rank;
uint32_t steps_of_slice;

// The policy's last choice, if ranks alone decided it.
struct {
    const Actor* best;
    int32_t rank;
    ActorSet enabled;
} last;

// Null once the turns are used up.
Actor* dictated(const ActorSet& enabled) {
    for (; next_turn < mailbox->turn_count; next_turn++, steps_of_turn = 0) {
        const Turn& turn = mailbox->turns[next_turn];
        if (steps_of_turn == turn.steps)
            continue;
        if (enabled.has(turn.actor)) {
            steps_of_turn++;
            fingerprint = fingerprint_after(fingerprint, turn.actor, actors[turn.actor].point);
            const bool is_last =
                next_turn + 1 == mailbox->turn_count && steps_of_turn == turn.steps;
            if (is_last && mailbox->fingerprint != 0 && mailbox->fingerprint != fingerprint + 1)
                give_up(Ending::misfit);
            return &actors[turn.actor];
        }
        if (mailbox->policy.is_lenient == 0)
            give_up(Ending::misfit);
    }
    return nullptr;
}

// Whether `one` should run before `other`. Time-outs come in the order in which they are due.
bool comes_first(const Actor& one, const Actor& other, bool slice_is_over) {
    if (avoided.has(one.number()) != avoided.has(other.number()))
        return avoided.has(other.number());
    if (mailbox->policy.eager_timers != 0 || !(one.is_timed_sleeper() || other.is_timed_sleeper()))
        return one.rank > other.rank;
    if (one.is_timed_sleeper() != other.is_timed_sleeper())
        return one.is_timed_sleeper() == slice_is_over;
    return one.thread->wake_time < other.thread->wake_time;
}

// The slices make every schedule fair: no loop can keep the others from running for good.
Actor& by_policy(const ActorSet& enabled) {
    const Policy& policy = mailbox->policy;
    const bool is_long = mailbox->outcome.step_count > MOST_STEPS / 4;
    const bool slice_is_over = ++steps_of_slice >= (is_long ? SHORT_SLICE : policy.slice);
    if (slice_is_over) {
        steps_of_slice = 0;
        avoided = {};
    }
    if (slice_is_over || gives_way)
        chosen->rank = --lowest_rank;
    else if (policy.is_sticky != 0 && enabled.has(chosen->number()))
        return *chosen;

    for (const Demotion& demotion : Span{policy.demotions}.first(policy.demotion_count)) {
        if (demotion.actor == chosen->number() && demotion.steps == chosen->steps)
            chosen->rank = demotion.rank;
    }
    // Comparing a crowd takes long, and mostly nothing has changed since the last time.
    const bool is_unchanged = last.best == chosen && last.rank == chosen->rank &&
                              last.enabled == enabled && !chosen->is_timed_sleeper();
    if (is_unchanged && !slice_is_over)
        return *chosen;

    Actor* best = &actors[enabled.next(0)];
    bool is_by_rank = avoided.empty();
    for (uint32_t i = best->number(); i < MOST_ACTORS; i = enabled.next(i + 1)) {
        is_by_rank = is_by_rank && !actors[i].is_timed_sleeper();
        if (comes_first(actors[i], *best, slice_is_over))
            best = &actors[i];
    }
    last = {is_by_rank ? best : nullptr, best->rank, enabled};
    return *best;
}

// This is only a guess at which steps conflict. A wrong one may waste a run, but can hide nothing.
void stop_avoiding(const Actor& next) {
    for (uint32_t i = avoided.next(0); i < MOST_ACTORS; i = avoided.next(i + 1)) {
        const bool both_only_look =
            actors[i].point == next.point &&
            (next.point == SwitchPoint::read || next.point == SwitchPoint::share_token);
        if (next.object != nullptr && actors[i].object == next.object && !both_only_look)
            avoided.remove(i);
    }
}

void record(const Actor& actor, const ActorSet& enabled) {
    Outcome& outcome = mailbox->outcome;
    if (outcome.step_count == min(MOST_STEPS, mailbox->policy.most_steps))
        give_up(Ending::too_many_steps);
    const bool ends_timed_sleep = actor.point == SwitchPoint::resume &&
                                  actor.thread->channel != nullptr &&
                                  actor.thread->wake_time != NEVER;
    const bool is_on_channel = actor.thread != nullptr && actor.thread->channel != nullptr &&
                               actor.point != SwitchPoint::resume;
    const bool has_waited = actor.waits_in_loop && actor.point != SwitchPoint::relax &&
                            actor.notes->loop.is_one_access();
    const auto flags = static_cast<uint8_t>(
        (actor.keeps_cpu ? Step::KEEPS_CPU : 0) |
        (actor.interrupts_off ? Step::INTERRUPTS_OFF : 0) |
        (actor.can_be_held_back() || actor.is_committed ? Step::HELD_BACK : 0) |
        (ends_timed_sleep ? Step::TIMED : 0) | (gives_way ? Step::FREE_CHOICE : 0) |
        (is_on_channel ? Step::ON_CHANNEL : 0) | (has_waited ? Step::WAITED : 0) |
        (actor.is_killed() ? Step::KILLED : 0));
    mailbox->steps[outcome.step_count++] = {
        .object = address_of(ends_timed_sleep ? actor.thread->channel : actor.object).value,
        .pc = actor.pc,
        .first_event = static_cast<uint32_t>(ktr_state.rings[number(actor.cpu)].finished),
        .actor = actor.number(),
        .point = actor.point,
        .cpu = static_cast<uint8_t>(actor.cpu),
        .flags = flags,
        .unused = 0,
        .enabled = enabled};
}

// The shell waits at the end of its commands until the threads that they left have come to rest.
Actor& end_of_schedule() {
    if (actors[0].point != SwitchPoint::finish)
        stop_as_stuck();
    return actors[0];
}

} // namespace

void begin_choosing() {
    mailbox->outcome = {};
    avoided = mailbox->policy.avoided;
    lowest_rank = INT16_MIN;
    for (Actor& actor : Span{actors}.first(thread_count))
        actor.rank = mailbox->policy.ranks[actor.number()];
    for (Actor& actor : Span{&actors[MOST_THREADS], ktr_state.cpus})
        actor.rank = mailbox->policy.ranks[actor.number()];
}

void choose() {
    if (chosen->keeps_cpu && (chosen->waits_in_loop || chosen->point == SwitchPoint::await_ipi))
        mailbox->outcome.flags |= Outcome::KEEPER_WAITS;
    const ActorSet& enabled = enabled_actors();
    Actor* next = dictated(enabled);
    if (enabled.empty()) {
        chosen = &end_of_schedule();
        return;
    }
    gives_way = gives_way || chosen->is_timed_sleeper();
    if (next == nullptr) {
        next = &by_policy(enabled);
        stop_avoiding(*next);
    } else if (next_turn + 1 == mailbox->turn_count &&
               steps_of_turn == mailbox->turns[next_turn].steps) {
        stop_avoiding(*next);
    }
    record(*next, enabled);

    if (next->is_timed_sleeper())
        now = max(now, next->thread->wake_time);
    if (next->point != SwitchPoint::relax)
        last_real_step++;
    next->steps++;
    gives_way = false;
    chosen = next;
}

} // namespace check::explore
