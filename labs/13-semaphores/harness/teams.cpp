// Three programs with a thread on each CPU, and at least two, for `darter explore`. What the
// threads share is plain data, so a lock that lets in one too many shows as a race.
//
// `run hatch [PLATES]`: cooks pass that many plates each to one diner, with two FairSemaphores.
// `run buffet [PLATES]`: the same with two CondVars. Then the cooks wait until the diner is done.
// `run library [VISITS]`: each thread reads and writes a book by turns, under a PhaseLock.

#include "kernel/console/console.h"
#include "kernel/sched/scheduler.h"
#include "kernel/shell/command.h"
#include "kernel/workloads/team.h"
#include "labs/runner/guest/checking.h"
#include "waiting.h"

namespace {

constexpr uint32_t DINER = 0;

struct Plan {
    uint32_t threads;
    uint32_t rounds;

    uint32_t all_plates() const { return (threads - 1) * rounds; }
};

// Each thread has its own copy of these two, so that reading them is no step of a schedule.
template <typename Shared, void (*body)(uint32_t, Plan, Shared)>
bool run_threads(const char* name, uint32_t rounds, Shared shared) {
    struct Start {
        Plan plan;
        Shared shared;
    } start{{max(cpu_count(), 2U), rounds}, shared};
    const auto begin = [](uint32_t member, void* argument) {
        body(member, static_cast<Start*>(argument)->plan, static_cast<Start*>(argument)->shared);
    };
    return run_team(name, start.plan.threads, begin, &start);
}

uint32_t plate; // the number of the cook whose plate is on the hatch, or 0
Tally<uint32_t> uneaten;

void cook(uint32_t member) {
    plate = member;
    uneaten.add(member);
}

void eat() {
    uneaten.add(-plate);
    plate = 0;
}

bool all_was_eaten() {
    const bool is_right = uneaten.sum() == 0;
    kprintf("%s\n", is_right ? "each plate was eaten once" : "a plate was lost, or eaten twice");
    uneaten.set(0);
    plate = 0;
    return is_right;
}

struct Hatch {
    FairSemaphore& empty;
    FairSemaphore& full;
};

void use_hatch(uint32_t member, Plan plan, Hatch hatch) {
    for (uint32_t i = 0; member == DINER && i < plan.all_plates(); i++) {
        sem_wait(hatch.full);
        eat();
        sem_signal(hatch.empty);
    }
    for (uint32_t i = 0; member != DINER && i < plan.rounds; i++) {
        sem_wait(hatch.empty);
        cook(member);
        sem_signal(hatch.full);
    }
}

bool run_hatch(uint32_t plates) {
    const Hatch hatch{sem_make(Room{0}, 1), sem_make(Room{1}, 0)};
    return run_threads<Hatch, use_hatch>("hatch", plates, hatch) && all_was_eaten();
}

Mutex buffet_mutex{"buffet"};
bool is_closed;

struct Buffet {
    CondVar& emptied;
    CondVar& filled;
    CondVar& closed;
};

void use_buffet(uint32_t member, Plan plan, Buffet buffet) {
    const MutexGuard guard{buffet_mutex};
    if (member == DINER) {
        for (uint32_t i = 0; i < plan.all_plates(); i++) {
            // Nobody else takes a plate, and a wait ends only by a signal, so `if` is enough.
            if (plate == 0)
                cv_wait(buffet.filled, buffet_mutex);
            eat();
            cv_signal(buffet.emptied);
        }
        is_closed = true;
        return cv_broadcast(buffet.closed);
    }
    for (uint32_t i = 0; i < plan.rounds; i++) {
        while (plate != 0)
            cv_wait(buffet.emptied, buffet_mutex);
        cook(member);
        cv_signal(buffet.filled);
    }
    while (!is_closed)
        cv_wait(buffet.closed, buffet_mutex);
}

bool run_buffet(uint32_t plates) {
    is_closed = false;
    const Buffet buffet{cv_make(Room{0}), cv_make(Room{1}), cv_make(Room{2})};
    return run_threads<Buffet, use_buffet>("buffet", plates, buffet) && all_was_eaten();
}

uint32_t pages;
Tally<uint32_t> pages_written;
Tally<uint32_t> pages_read;

void use_library(uint32_t member, Plan plan, PhaseLock* lock) {
    for (uint32_t visit = 0; visit < plan.rounds; visit++) {
        if ((member + visit) % 2 == 0) {
            rw_read_lock(*lock);
            pages_read.add(pages);
            rw_read_unlock(*lock);
        } else {
            rw_write_lock(*lock);
            pages++;
            pages_written.add(1);
            rw_write_unlock(*lock);
        }
    }
}

bool run_library(uint32_t visits) {
    if (!run_threads<PhaseLock*, use_library>("library", visits, &rw_make(Room{0})))
        return false;
    const bool is_right = pages == pages_written.sum();
    kprintf("%s\n", is_right ? "every page is in the book" : "a page was lost");
    return is_right;
}

} // namespace

WORKLOAD(run_hatch, "hatch", usual_count(50, 2), "pass plates with two FairSemaphores");
WORKLOAD(run_buffet, "buffet", usual_count(50, 2), "pass plates with a mutex and CondVars");
WORKLOAD(run_library, "library", usual_count(50, 2), "read and write under a PhaseLock");
