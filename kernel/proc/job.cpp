#include "kernel/proc/job.h"

#include "kernel/console/console.h"
#include "kernel/drivers/input.h"
#include "kernel/lib/format.h"
#include "kernel/proc/pipe.h"
#include "kernel/proc/system_call.h"
#include "kernel/proc/terminal.h"
#include "kernel/sched/sleep.h"

// Only its keeper uses one. To a process it is just an address.
struct Job {
    int first_pid = 0;
    int status = 0; // of that process
};

namespace {

constexpr int STANDARD_DESCRIPTORS = 3; // input, output and errors

// A program that ignores Ctrl-C and never reads again must not take the console for good.
constexpr uint32_t INTERRUPTS_THAT_END_ALL = 3;

bool is_in_job(const Process& process, const void* job) {
    return process.job == job;
}

bool is_in_foreground(const Process& process, const void* job) {
    return process.job == job && !process.ignores_interrupt;
}

Result<int> start_first_process(const Job& job, Span<const char* const> words) {
    ArgumentList arguments;
    for (const char* word : words) {
        if (arguments.room().empty() || !copy_text(arguments.room(), word))
            return Error::too_large;
        arguments.add();
    }
    Process& process = *TRY(process_create(job));
    const Error error = program_load(process.program, words[0], arguments);
    CHECK_HOOK(program_loaded);
    if (error != Error::none) {
        process_discard(process);
        return error;
    }
    for (int descriptor = 0; descriptor < STANDARD_DESCRIPTORS; descriptor++)
        process.descriptors.share(descriptor, terminal());
    return process_start(process, base_name(words[0]), nullptr);
}

// A keeper waits for two things, an exit and Ctrl-C, so both wake the keyboard's channel.
void wait_for_exit_or_interrupt(const Job& job) {
    sleep_prepare(input_channel());
    if (!input_take_interrupt()) {
        sleep_commit("job");
        return;
    }
    sleep_cancel();
    const bool ends_all = terminal_interrupt() >= INTERRUPTS_THAT_END_ALL;
    process_kill_if(ends_all ? is_in_job : is_in_foreground, &job, STATUS_INTERRUPTED);
}

// Returns false once the job has no process left. Every step blocks, so each one looks afresh.
bool keep_one_step(Job& job) {
    TokenGuard guard{process_token};
    bool has_process = false;
    for (Process& process : all_processes) {
        if (process.job != &job)
            continue;
        has_process = true;
        if (process.parent != nullptr || !process.exited)
            continue;
        const Ended ended = process_reap(process);
        if (ended.pid == job.first_pid) {
            job.status = ended.status;
            process_kill_if(is_in_job, &job, STATUS_KILLED);
        }
        return true;
    }
    if (has_process)
        wait_for_exit_or_interrupt(job);
    return has_process;
}

} // namespace

void process_init() {
    process_zone_init();
    user_thread_init();
    pipe_init();
    system_calls_init();
}

void job_wake_keepers() {
    wakeup(input_channel());
}

Result<int> run_program(Span<const char* const> arguments) {
    Job job;
    job.first_pid = TRY(start_first_process(job, arguments));
    while (keep_one_step(job)) {
    }
    terminal_discard_input();
    return job.status;
}

bool run_program_checked(Span<const char* const> arguments) {
    const Result<int> status = run_program(arguments);
    if (!status.ok())
        kprintf("%s: %s\n", arguments[0], error_text(status.error()));
    else if (status.value() != 0)
        kprintf("%s: ended with status %d\n", arguments[0], status.value());
    return status.ok() && status.value() == 0;
}

bool run_program_with_count(const char* path, uint32_t count) {
    char digits[sizeof "4294967295"];
    format_text(digits, "%u", count);
    const char* const arguments[] = {path, digits};
    return run_program_checked(arguments);
}
