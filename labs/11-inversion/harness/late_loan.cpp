// `run inversion-late`, for `darter explore`: a thread on another CPU comes for a mutex just as its
// owner unlocks a second one. The loan must not be lost.
// `run inversion-turns`: a thread comes for a mutex whose new owner has only just ended its own
// wait.

#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/sched/scheduler.h"
#include "kernel/shell/command.h"
#include "kernel/workloads/team.h"
#include "labs/runner/guest/checking.h"

BEGIN_UNCHECKED
namespace {

Mutex kept{"kept"};
Mutex dropped{"dropped"};

void want_kept(void* /*argument*/) {
    const MutexGuard guard{kept};
}

bool run_inversion_late(uint32_t /*count*/) {
    mutex_lock(kept);
    mutex_lock(dropped);
    Thread* urgent =
        thread_spawn("urgent", want_kept, nullptr, {CpuId{cpu_count() - 1}, PRIORITY_HIGH});
    KASSERT(urgent != nullptr, "inversion: there is no memory for a thread");
    mutex_unlock(dropped);
    const bool is_right =
        urgent->state != Thread::State::sleeping || current_thread().priority == PRIORITY_HIGH;
    mutex_unlock(kept);
    thread_join(*urgent);
    if (!is_right)
        kprintf("inversion: a thread waits for the mutex, and its owner has no loan\n");
    return is_right;
}

void take_turns(uint32_t member, void* /*argument*/) {
    want_kept(nullptr);
    if (member == 0)
        want_kept(nullptr);
}

bool run_inversion_turns(uint32_t /*count*/) {
    return run_team("equal", 2, take_turns, nullptr);
}

} // namespace
END_UNCHECKED

WORKLOAD(run_inversion_late, "inversion-late", 0, "lend a priority while the owner unlocks");
WORKLOAD(run_inversion_turns, "inversion-turns", 0, "pass a mutex between two equals");
