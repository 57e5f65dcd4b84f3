#include "kernel/shell/shell.h"

#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/console/line_editor.h"
#include "kernel/drivers/input.h"
#include "kernel/options.h"
#include "kernel/sched/thread.h"
#include "kernel/shell/dispatch.h"
#include "kernel/shell/parser.h"
#include "kernel/trace/drain.h"

namespace {

constexpr const char* PROMPT = "darter> ";
// Long enough for a short command's rows to come before the prompt. A long one's follow it.
constexpr Duration PROMPT_DELAY = milliseconds(300);

enum class Source : uint8_t { script, user };

struct Job {
    ParsedCommand command;
    Source source = Source::user;
    Thread* thread = nullptr; // until it is joined
    bool worked = true;
};

LineEditor editor;
Job job;                    // the one command that may run in the background
Atomic<bool> script_failed; // these two are relaxed: each announces nothing but itself
Atomic<bool> script_ended;

void note_result(bool worked, Source source) {
    if (!worked && source == Source::script)
        script_failed.store(true, relaxed);
}

void run_job(void* /*argument*/) {
    job.worked = dispatch(job.command.words());
    note_result(job.worked, job.source);
}

bool job_is_running() {
    return job.thread != nullptr && !job.thread->finished.load(acquire); // pairs with thread_exit()
}

// Returns whether the job worked, or true if there is none.
bool join_job() {
    if (job.thread == nullptr)
        return true;
    thread_join(*job.thread);
    job.thread = nullptr;
    return job.worked;
}

bool wait(Arguments /*arguments*/) {
    return job.thread == &current_thread() || join_job(); // `wait &` has nothing to wait for
}
SHELL_COMMAND(wait, "wait", "", 0, 0, "wait for the command in the background");

// `text` starts with the command.
bool start_job(const char* text, Source source) {
    if (shell_report_running_job())
        return false;
    join_job();
    parse_command(text, job.command);
    job.source = source;
    job.thread = thread_create("job", run_job, nullptr);
    if (job.thread != nullptr)
        thread_start(*job.thread);
    else
        kprintf("there is no memory for another thread\n");
    return job.thread != nullptr;
}

void run_commands(const char* text, Source source) {
    static ParsedCommand command;
    while (*text != '\0') {
        const char* start = text;
        text = parse_command(text, command);
        if (command.word_count == 0)
            continue;
        // A script's commands each start with empty rings, so a long one loses no more than a
        // short.
        if (source == Source::script && !job_is_running())
            drain_flush();
        input_take_interrupt(); // a Ctrl-C from before the command is not meant for it
        const size_t interrupts = input_interrupts();

        if (command.error != nullptr)
            kprintf("%s\n", command.error);
        const bool worked =
            command.error == nullptr &&
            (command.in_background ? start_job(start, source) : dispatch(command.words()));
        note_result(worked, source);
        if (!worked && source == Source::user && input_interrupts() != interrupts)
            return; // Ctrl-C ends the rest of a typed line too
    }
}

const char* read_line() {
    size_t interrupts = input_interrupts();
    editor.begin(PROMPT);
    for (;;) {
        const int typed = input_get(FOREVER, interrupts);
        if (typed >= 0) {
            if (editor.feed(static_cast<char>(typed)) == LineEditor::Result::entered)
                return editor.line();
        } else { // Ctrl-C. The flag stays set, for a job in the background to see.
            interrupts = input_interrupts();
            kprintf("^C\n");
            editor.begin(PROMPT);
        }
    }
}

void shell_main(void* /*argument*/) {
    input_set_unattended(boot_options().unattended);
    run_commands(boot_options().commands, Source::script);
    script_ended.store(true, relaxed);
    input_set_unattended(false);
    for (;;) {
        drain_flush(PROMPT_DELAY);
        run_commands(read_line(), Source::user);
    }
}

} // namespace

void shell_start() {
    const Thread* shell = thread_spawn("shell", shell_main, nullptr, {.cpu = BOOT_CPU});
    KASSERT(shell != nullptr, "too little memory: there is none for the shell");
}

bool shell_report_running_job() {
    if (!job_is_running() || job.thread == &current_thread())
        return false;
    kprintf("'%s' is still running in the background; `wait` waits for it\n",
            job.command.words()[0]);
    return true;
}

bool shell_script_failed() {
    return script_failed.load(relaxed);
}

bool shell_runs_script() {
    return !script_ended.load(relaxed);
}
