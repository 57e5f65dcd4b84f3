// Killing a thread: mark it, and bring it to where it looks at the mark. A sleeping thread is
// woken, and one that runs in user mode is interrupted.

#include "arch/entry.h"
#include "kernel/proc/process.h"
#include "kernel/sched/ipi.h"
#include "kernel/sched/sleep.h"

namespace {

// The killer stores the mark and loads the channel; the sleeper stores the channel and loads the
// mark. All four are seq_cst, so at least one side sees what the other stored.
// Returns the CPUs of the threads that it has marked.
uint32_t mark_other_threads(Process& process) {
    uint32_t cpus = 0;
    for (UserThread& user : process.threads) {
        if (user.has_ended || user.thread == &current_thread())
            continue;
        user.is_killed.store(true, seq_cst);
        if (const void* channel = user.channel.load(seq_cst))
            wakeup_thread(channel, *user.thread);
        cpus |= cpu_bit(user.thread->cpu);
    }
    return cpus;
}

// The interrupt is all that is wanted: its return to user mode looks at the mark.
void interrupt(uint32_t cpus) {
    if (cpus != 0)
        ipi_call(
            cpus, [](void*) {}, nullptr);
}

} // namespace

size_t process_kill_if(bool (*chosen)(const Process&, const void*), const void* argument,
                       int status) {
    size_t count = 0;
    uint32_t cpus = 0;
    {
        TokenGuard guard{process_token};
        for (Process& process : all_processes) {
            if (!chosen(process, argument))
                continue;
            count++;
            if (!process.is_ending)
                process.status = status;
            process.is_ending = process.was_killed = true;
            cpus |= mark_other_threads(process);
            if (current_thread().process == &process)
                current_user_thread().is_killed.store(true, seq_cst);
        }
    }
    interrupt(cpus);
    return count;
}

void process_kill_other_threads(Process& process) {
    interrupt(mark_other_threads(process));
}

Error process_sleep(const void* channel, const char* reason, Duration timeout) {
    sleep_prepare(channel);
    return process_sleep_commit(channel, reason, timeout);
}

Error process_sleep_commit(const void* channel, const char* reason, Duration timeout) {
    Process& process = current_process();
    UserThread& self = current_user_thread();
    arch::TrapFrame* frame = process.frame;
    process_unlock(process);
    self.channel.store(channel, seq_cst); // see mark_other_threads()
    if (process_killed(process))
        sleep_cancel();
    else
        sleep_commit(reason, timeout);
    self.channel.store(nullptr, relaxed); // if a killer misses this, it only wakes this one early
    process_lock(process, frame);
    return process_killed(process) ? Error::interrupted : Error::none;
}

// Interrupts are off, so the interrupt of a kill that comes just too late waits for user mode.
void user_return() {
    if (process_killed(current_process())) {
        arch::interrupts_enable();
        process_lock(current_process(), nullptr);
        user_thread_exit();
    }
    arch::user_state_load(current_user_thread().state);
}
