// `run rush`, for `darter explore`: a writer asks just as the holder leaves, and must not pass the
// one that is waiting already. The scripts cannot show this, since each of their moves is whole.

#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/sched/scheduler.h"
#include "kernel/shell/command.h"
#include "labs/runner/guest/checking.h"
#include "waiting.h"

BEGIN_UNCHECKED
namespace {

PhaseLock* lock;
Tally<uint32_t> entries;

void write(void* place) {
    rw_write_lock(*lock);
    *static_cast<uint32_t*>(place) = entries.add(1);
    rw_write_unlock(*lock);
}

Thread& start_writer(const char* name, uint32_t& place, int priority) {
    Thread* thread = thread_spawn(name, write, &place, {current_cpu(), priority});
    KASSERT(thread != nullptr, "there is no memory for a writer");
    return *thread;
}

bool run_rush(uint32_t /*count*/) {
    uint32_t places[2] = {};
    lock = &rw_make(Room{0});
    rw_write_lock(*lock);
    // With this priority, it runs until it has to wait.
    Thread& first = start_writer("first", places[0], PRIORITY_HIGH);
    yield();
    thread_set_priority(first, PRIORITY_NORMAL);
    Thread& newcomer = start_writer("newcomer", places[1], PRIORITY_NORMAL);
    rw_write_unlock(*lock);
    thread_join(first);
    thread_join(newcomer);
    kprintf("%s\n", places[0] < places[1] ? "the writers went in by turns"
                                          : "wrong: the newcomer has passed the waiting writer");
    return places[0] < places[1];
}

} // namespace
END_UNCHECKED

WORKLOAD(run_rush, "rush", 0, "a new writer comes just as a PhaseLock's holder leaves");
