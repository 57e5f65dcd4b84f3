#include "jobs.h"

#include "kernel/base/panic.h"
#include "kernel/interrupt.h"
#include "ktr/event.h"
#include "labs/runner/guest/checking.h"

KTR_EVENT(test, job, "ID=%u JOB=%u TICKETS=%u", unsigned, unsigned, unsigned);
KTR_EVENT(test, pick, "JOB=%u TURN=%u", unsigned, unsigned);
KTR_EVENT(test, charge, "JOB=%u USED=%u READY=%u", unsigned, unsigned, unsigned);

BEGIN_UNCHECKED
namespace {

constexpr uint32_t SHORTEST_TURN = 10;

struct Job {
    // As far as the policy has been told.
    enum class State : uint8_t { coming, ready, asleep };

    Thread* thread; // null if the number is free
    uint32_t tickets;
    State state;
    uint64_t ticks; // of its turns before this one
};

// Only the jobs' CPU uses these, with interrupts off.
Policy* policy;
uint64_t policy_made;
Job jobs[MOST_JOBS] = {};
Job* running;
uint64_t turn_began;

uint32_t number_of(const Job& job) {
    return static_cast<uint32_t>(&job - jobs);
}

void charge_running() {
    Job& job = *running;
    running = nullptr;
    // Whole microseconds are charged, and what is left over is charged next time.
    const uint64_t before = to_duration(job.ticks).microseconds;
    job.ticks += clock_now() - turn_began;
    const auto used = static_cast<uint32_t>(to_duration(job.ticks).microseconds - before);
    const bool is_ready = job.thread->state == Thread::State::runnable;
    KTR_LOG(test_charge, number_of(job), used, is_ready ? 1U : 0U);
    policy->charge(number_of(job), used, is_ready);
    job.state = is_ready ? Job::State::ready : Job::State::asleep;
    if (job.thread->state == Thread::State::exited)
        job = {};
}

void tell_of_newly_ready() {
    for (Job& job : jobs) {
        if (job.thread == nullptr || job.thread->state != Thread::State::runnable)
            continue;
        if (job.state == Job::State::coming)
            policy->arrive(number_of(job), job.tickets);
        else if (job.state == Job::State::asleep)
            policy->wake(number_of(job));
        job.state = Job::State::ready;
    }
}

} // namespace

void jobs_begin(Policy& new_policy) {
    policy = &new_policy;
    policy_made = clock_now();
}

Thread& job_start(const char* name, uint32_t tickets, void (*body)(void*), void* argument) {
    Thread* thread = thread_create(name, body, argument, {current_cpu(), JOB_PRIORITY});
    KASSERT(thread != nullptr, "there is no memory for a job");
    Job* job = jobs;
    while (job->thread != nullptr)
        job++;
    *job = {thread, tickets, Job::State::coming, 0};
    thread_start(*thread);
    KTR_LOG(test_job, thread->id, number_of(*job), tickets);
    return *thread;
}

Duration job_time() {
    const InterruptGuard interrupts_off;
    return to_duration(running->ticks + clock_now() - turn_began);
}

Duration jobs_choose(RunQueue& queue) {
    if (current_thread().priority == JOB_PRIORITY)
        charge_running();
    if (queue.runnable.front()->priority != JOB_PRIORITY)
        return RunQueue::TURN;

    tell_of_newly_ready();
    const Turn turn = policy->pick(to_duration(clock_now() - policy_made).microseconds);
    KTR_LOG(test_pick, turn.job, turn.length);
    KASSERT(turn.job < MOST_JOBS && jobs[turn.job].state == Job::State::ready,
            "the policy has picked job %u, which is not ready", turn.job);
    running = &jobs[turn.job];
    queue.runnable.remove(*running->thread);
    queue.runnable.push_front(*running->thread);
    turn_began = clock_now();
    return microseconds(max(turn.length, SHORTEST_TURN));
}

void jobs_timed_out(RunQueue& queue, const Thread& thread) {
    if (thread.priority == JOB_PRIORITY)
        queue.turn_end = 0;
}
END_UNCHECKED
