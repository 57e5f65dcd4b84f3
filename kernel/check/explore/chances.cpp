// Giving each chance its outcome, and noting it for the host, which tries the others later.

#include "kernel/check/checker.h"
#include "kernel/check/explore/actors.h"
#include "kernel/check/explore/explorer.h"
#include "ktr/event.h"

KTR_EVENT(check, twist, "WHAT=%s AT=%p", const char*, VirtAddr);
KTR_EVENT(check, disk, "OP=%s BLOCK=%llu AT=%p", const char*, uint64_t, VirtAddr);

namespace check::explore {
namespace {

uint32_t chances_met[MOST_ACTORS][CHANCE_KINDS];
uint32_t twists_taken;

// The return address into the nearest code on this stack that is being tested, or 0. A lab's
// harness is checked too, but it is the test and not its subject.
uintptr_t on_behalf_of(const Frame* frame) {
    const VirtAddr top = current_thread().stack.top;
    uintptr_t nearest = 0;
    // Each frame lies above the last, so this ends even if the chain is damaged.
    for (const Frame* below = nullptr; frame > below && address_of(frame + 1) <= top;
         below = frame, frame = frame->caller) {
        const uintptr_t pc = frame->return_address;
        if (lies_in(pc, user_text_start, checked_text_end))
            return pc;
        if (nearest == 0 && is_checked(pc) && !is_own(pc))
            nearest = pc;
    }
    return nearest;
}

uint32_t outcome_of(Chance kind, uint32_t outcomes) {
    Chances& chances = mailbox->chances;
    const uint32_t actor = chosen->number();
    Twist here{++chances_met[actor][static_cast<size_t>(kind)], static_cast<uint8_t>(actor), kind,
               0};
    for (const Twist& twist : Span{chances.twists}.first(chances.twist_count)) {
        if (twist.is_at(here) && twist.outcome < outcomes)
            here.outcome = twist.outcome;
    }
    if (chances.met_count < MOST_CHANCES)
        chances.met[chances.met_count] = {here, outcomes, mailbox->outcome.step_count};
    chances.met_count++;
    if (here.outcome != 0) {
        twists_taken++;
        my_notes().loop.forget(); // a loop that tries again is not waiting for another thread
    }
    return here.outcome;
}

// `frame` is that of the hook.
uint32_t take_chance(Chance kind, Span<const char* const> twists, const Frame* frame) {
    if (!is_on || !is_watching())
        return 0;
    const uintptr_t place = on_behalf_of(frame);
    const bool is_fault = kind == Chance::allocation || kind == Chance::disk_request;
    if (is_fault && (place == 0 || my_notes().faultless_guards != 0))
        return 0;
    note_written_value();
    const uint32_t outcome = outcome_of(kind, static_cast<uint32_t>(twists.size()) + 1);
    if (outcome != 0)
        KTR_LOG(check_twist, twists[outcome - 1], {place != 0 ? place : place_under_test(frame)});
    return outcome;
}

} // namespace

uint32_t take_programs_chance(Chance kind, uint32_t outcomes, const char* twist) {
    if (!is_on || my_notes().program_pc == 0)
        return 0;
    const uint32_t outcome = outcome_of(kind, outcomes);
    if (outcome != 0)
        KTR_LOG(check_twist, twist, {my_notes().program_pc});
    return outcome;
}

bool has_twists_left() {
    return twists_taken != mailbox->chances.twist_count;
}

} // namespace check::explore

using namespace check;

uint32_t check_hooks::chance(Chance kind, Span<const char* const> twists) {
    return explore::take_chance(kind, twists, this_frame());
}

size_t check_hooks::waiter_to_wake(size_t waiters) {
    return explore::take_programs_chance(Chance::waiter, static_cast<uint32_t>(waiters),
                                         "passes over the first waiter");
}

bool check_hooks::zalloc_fails() {
    static constexpr const char* TWISTS[] = {"zalloc fails"};
    return explore::take_chance(Chance::allocation, TWISTS, this_frame()) != 0;
}

// Whether a service needs a page, for a zone or a page table, depends on what other threads have
// done under locks that the search does not see. Nor would its failure be a new case: the caller of
// zalloc() or pmap_enter() sees just the same when it is the item that fails. But kernel/proc
// takes a page for a process whenever it is asked to, and that may be the call's only allocation.
bool check_hooks::page_alloc_fails() {
    static constexpr const char* TWISTS[] = {"page_alloc fails"};
    const uintptr_t pc = this_frame()->caller->return_address;
    return explore::is_on &&
           (!is_service(pc) || lies_in(pc, process_text_start, memory_text_end)) &&
           explore::take_chance(Chance::allocation, TWISTS, this_frame()) != 0;
}

// For the story, which needs the line that asked. That is mostly beyond an io_* event's two
// callers.
void check_hooks::disk_requested(const char* operation, uint64_t sector) {
    const uintptr_t place = explore::is_replaying() ? explore::on_behalf_of(this_frame()) : 0;
    if (place != 0)
        KTR_LOG(check_disk, operation, sector, {place});
}

void check_hooks::forbid_faults(bool begins) {
    if (explore::is_on)
        my_notes().faultless_guards += begins ? 1 : -1;
}
