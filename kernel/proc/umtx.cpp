// Sleep and wakeup for a program's threads, on a word of its own memory. Linux calls this a futex,
// and the names are DragonFly's. The word's address is the channel, so the trace shows it.
//
// No wakeup is lost between the test of the word and the sleep, since both calls hold the process's
// lock, and the sleeper is in the list before it lets that go.

#include "arch/clock.h"
#include "kernel/proc/system_call.h"
#include "kernel/sched/sleep.h"

namespace {

// umtx_sleep(word, value, microseconds) sleeps if the word has that value. With 0 there is no
// limit.
CallResult sys_umtx_sleep(Process& process, const CallArguments& arguments) {
    const VirtAddr word = arguments.address(0);
    int value = 0;
    TRY(copy_in(process.program.space, &value, word, sizeof value));
    if (value != arguments.integer(1))
        return Error::busy;
    if (arguments.integer(2) < 0)
        return Error::invalid;
    const bool has_limit = arguments.integer(2) != 0;
    const Deadline deadline{microseconds(arguments.integer(2))};

    UserThread& self = current_user_thread();
    self.umtx = word;
    process.umtx_sleepers.push_back(self);
    Error error = Error::none;
    while (self.umtx && error == Error::none) {
        error = process_sleep(to_pointer(word), "umtx", has_limit ? deadline.remaining() : FOREVER);
        if (error == Error::none && has_limit && deadline.passed())
            error = Error::timed_out;
    }
    if (!self.umtx)
        return Error::none; // a wakeup has counted this thread, even if the time is up too
    process.umtx_sleepers.remove(self);
    return error;
}
SYSTEM_CALL(umtx_sleep, SYS_umtx_sleep);

// Passes over that many of the word's sleepers, and wakes the next.
void wake_sleeper(Process& process, VirtAddr word, size_t passed_over) {
    for (UserThread& sleeper : process.umtx_sleepers) {
        if (sleeper.umtx == word && passed_over-- == 0) {
            process.umtx_sleepers.remove(sleeper);
            sleeper.umtx = {};
            return wakeup_thread(to_pointer(word), *sleeper.thread);
        }
    }
}

// umtx_wakeup(word, count) wakes that many, or with 0 all, and returns how many it woke. They go in
// the order in which they came, but that is no promise: the explorer tries the others.
CallResult sys_umtx_wakeup(Process& process, const CallArguments& arguments) {
    const VirtAddr word = arguments.address(0);
    size_t sleepers = 0;
    for (const UserThread& sleeper : process.umtx_sleepers)
        sleepers += sleeper.umtx == word ? 1 : 0;
    const int most = arguments.integer(1);
    const size_t count = most > 0 ? min<size_t>(most, sleepers) : sleepers;
    for (size_t woken = 0; woken < count; woken++)
        wake_sleeper(process, word,
                     count < sleepers ? CHECK_HOOK(waiter_to_wake, sleepers - woken) : 0);
    return static_cast<intptr_t>(count);
}
SYSTEM_CALL(umtx_wakeup, SYS_umtx_wakeup);

} // namespace
