// A scheduling policy: it says which job runs next, and for how long. A job is a real thread, and
// all share one CPU. In this lab's kernel, kernel/sched/scheduler.cpp consults the policy whenever
// a turn ends, or a job arrives, wakes, sleeps or exits. First it charges the job that was running,
// then it tells of any that have arrived or woken, and then it asks for a pick.
//
// The calls come one at a time with interrupts off, so they need no lock and may not sleep. All
// times are in microseconds.
#pragma once

#include "labs/runner/guest/room.h"

// A job has a number below this. Once it has exited, a new job may get the same number.
constexpr uint32_t MOST_JOBS = 16;
constexpr uint32_t MOST_TICKETS = 1000;

struct Turn {
    uint32_t job;
    uint32_t length; // the timer needs 10, so anything less counts as that
};

class Policy {
public:
    // A new job is ready. It has from 1 to MOST_TICKETS tickets.
    virtual void arrive(uint32_t job, uint32_t tickets) = 0;
    // A job that slept is ready again.
    virtual void wake(uint32_t job) = 0;
    // Chooses among the jobs that are ready, of which there is at least one. `now` is the time
    // since the policy was made.
    virtual Turn pick(uint64_t now) = 0;
    // The job that was picked has run for `used`. If it is not ready, it has slept or exited.
    // `used` is less than its turn if that was cut short. It may be more: the timer is a little
    // late, and a job that is alone is not interrupted.
    virtual void charge(uint32_t job, uint32_t used, bool is_ready) = 0;

protected:
    ~Policy() = default;
};

// ---- stride.cpp ----
// At every moment, a ready job is due its tickets' part of the tickets of all ready jobs. It must
// never get more than a few turns ahead of what it has been due, nor behind. So a job earns nothing
// while it sleeps, or before it arrives; and to sleep neither clears its debt nor loses its credit.
constexpr uint32_t STRIDE_TURN = 200;
Policy& make_stride(Room room);

// ---- feedback.cpp ----
// Tickets mean nothing here. There are three levels, and level 0 is the highest.
//  1. A job runs only if no job of a higher level is ready. Those of one level take turns, each for
//     what is left of its allotment.
//  2. A new job starts at level 0.
//  3. Once a job has used up its level's allotment, over any number of turns and sleeps, it moves
//     down a level. At the lowest it just gets a new allotment.
//  4. Every BOOST_PERIOD, all jobs go back to level 0, with a new allotment.
constexpr uint32_t LEVELS = 3;
constexpr uint32_t ALLOTMENTS[LEVELS] = {200, 400, 800};
constexpr uint32_t BOOST_PERIOD = 10'000;
Policy& make_feedback(Room room);
