// What the checker makes of the kernel's locks, sleeps and switches.

#include "kernel/check/access.h"
#include "ktr/event.h"

// The kernel's own events have two callers, which for a sleep are both its own. AT is the place in
// the code under test. A wakeup is logged here even if it finds nobody.
KTR_EVENT(check, sleep, "CHAN=%p AT=%p", const void*, VirtAddr);
KTR_EVENT(check, wakeup, "CHAN=%p AT=%p", const void*, VirtAddr);
KTR_EVENT(check, release, "ADDR=%p IRQ=%s", const void*, const char*);
KTR_EVENT(check, acquire, "ADDR=%p IRQ=%s", const void*, const char*);

using namespace check;

namespace {

// Some places are inlined into the code under test, and the others are in a function that it calls.
const Frame* called_by_test(SwitchPoint point, const Frame* frame) {
    const bool is_inlined = point == SwitchPoint::other || point == SwitchPoint::traced;
    const Frame* called = is_inlined ? frame : frame->caller;
    // tsleep() and its like reach sleep_prepare() through one more call.
    if (point == SwitchPoint::sleep && is_service(called->return_address))
        called = called->caller;
    return called != nullptr && !is_service(called->return_address) ? called : nullptr;
}

size_t bytes_that_matter(SwitchPoint point) {
    return point == SwitchPoint::traced     ? sizeof(uintptr_t)
           : point == SwitchPoint::try_lock ? sizeof(uint32_t)
                                            : 0;
}

} // namespace

// `frame` is that of perturb_now().
bool check_hooks::switch_point(SwitchPoint point, const void* object, const void* frame) {
    if (!is_watching())
        return explore::is_on;
    // A program's write may be waiting for this very page fault.
    if (address_of(explore::unfinished_write) >= arch::USER_END)
        explore::note_written_value();
    Notes& notes = my_notes();
    const bool continues_join = point == SwitchPoint::sleep && notes.point == SwitchPoint::join;
    const Frame* called = called_by_test(point, static_cast<const Frame*>(frame));
    // The locks' own code is not instrumented, and `locks[count]` is passed to it by reference.
    const bool takes_lock = point >= SwitchPoint::take_spinlock && point <= SwitchPoint::try_lock;
    if (takes_lock && called != nullptr && is_own(called->return_address))
        require_in_bounds(object, 1, true, called->return_address);
    if (called != nullptr && !continues_join)
        reach({point, object, bytes_that_matter(point), called});
    explore::may_have_changed = true; // by what the caller does next
    notes.point = point;              // only here, since a wait in reach() takes locks of its own
    notes.object = object;

    if (point == SwitchPoint::sleep)
        notes.loop.pass_sleep();
    // sleep_for() is no place to switch, since nobody else can know of its channel. But a story
    // needs its line.
    const Frame* sleeper = called == nullptr && on_a_stack(address_of(object).value)
                               ? static_cast<const Frame*>(frame)
                               : called;
    if (point == SwitchPoint::sleep && place_under_test(sleeper) != 0)
        KTR_LOG(check_sleep, object, {place_under_test(sleeper)});
    if (called != nullptr && point == SwitchPoint::wakeup)
        KTR_LOG(check_wakeup, object, {place_under_test(called)});
    return explore::is_on;
}

void check_hooks::interrupts_going_off() {
    if (is_watching() && arch::interrupt_state().were_enabled())
        reach({SwitchPoint::keep_cpu, nullptr, 0, this_frame()});
}

// Letting tokens go is a step of its own, since another thread may find them still held.
void check_hooks::yielding() {
    const Frame* called = this_frame()->caller;
    if (explore::is_on && is_watching() && current_thread().tokens.count != 0 &&
        !is_service(called->return_address)) {
        explore::note_written_value();
        reach({SwitchPoint::other, nullptr, 0, called});
    }
}

bool check_hooks::relaxing() {
    if (!is_watching())
        return false;
    if (explore::is_on)
        explore::relax(this_frame());
    else if (my_notes().awaits_spinlock())
        note_spinning();
    return explore::is_on;
}

void check_hooks::thread_starting(Thread& thread) {
    notes_of(thread).thread = &thread;
    share_my_stack();
    if (explore::is_on)
        explore::add_thread(thread);
}

void check_hooks::thread_left(Thread& thread) {
    if (thread.state == Thread::State::exited && on_a_stack(thread.stack.bottom.value))
        notes_of(thread).thread = nullptr;
}

void check_hooks::thread_arrived() {
    // A loop that sleeps until it is woken is not one that waits by itself.
    const Thread& self = current_thread();
    if (checking && self.traced && self.channel != nullptr && self.woken)
        notes_of(self).loop.forget();
    if (explore::is_on)
        explore::thread_arrived();
    else if (checking && self.priority == PRIORITY_IDLE)
        look_for_stuck_threads();
}

void check_hooks::releases(const void* address) {
    share_my_stack();
    KTR_LOG(check_release, address, access_context());
}

void check_hooks::acquires(const void* address) {
    KTR_LOG(check_acquire, address, access_context());
}
