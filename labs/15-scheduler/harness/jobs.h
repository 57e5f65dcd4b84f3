// Threads that a Policy schedules. setup.patch has the scheduler call the last two functions.
#pragma once

#include "kernel/sched/run_queue.h"
#include "policy.h"

// Above the thread that carries the trace out, so that it takes nothing from the jobs.
constexpr int JOB_PRIORITY = PRIORITY_HIGH + 1;

// The policy has just been made, and there is no job.
void jobs_begin(Policy& policy);

// Starts a job on this CPU. The caller has a higher priority, and joins the thread.
Thread& job_start(const char* name, uint32_t tickets, void (*body)(void*), void* argument);

// How long the calling job has run.
Duration job_time();

// The scheduler is about to run the first thread of its queue. If that is a job, this puts the
// policy's pick there instead. Returns the length of the turn.
Duration jobs_choose(RunQueue& queue);

// The timer has woken the thread.
void jobs_timed_out(RunQueue& queue, const Thread& thread);
