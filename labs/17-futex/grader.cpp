// The lab's grader. It counts the system calls of harness/trial.c, and searches its schedules.

#include "labs/runner/lab.h"
#include "labs/runner/user_program.h"

#include <map>

namespace darter::labs::THIS_LAB {
namespace {

constexpr size_t WAITERS = 3;
constexpr size_t MOST_CALLS_OF_A_WAITER = 16;

bool is_waiter(const Event& event) {
    return event.thread != nullptr && event.thread->name.starts_with("user/");
}

void waiters_sleep(const Run& run) {
    require(run.commands_succeeded, "the program did not end well");
    for (const Event& event : run.all("user_*"))
        require_at(event, false, "this uses a lock of the C library");
    std::map<uint32_t, size_t> calls; // by thread
    std::map<uint32_t, size_t> sleeps;
    for (const Event& event : run.all("syscall_enter sched_sleep")) {
        if (!is_waiter(event))
            continue;
        if (event.is("sched_sleep")) {
            sleeps[event.thread_id()] += event.text("WHY") == "umtx" ? 1 : 0;
            continue;
        }
        require_at(event, ++calls[event.thread_id()] <= MOST_CALLS_OF_A_WAITER,
                   "this waiter makes call after call, and should sleep until it is woken");
        require_at(event, event.text("NAME") != "umtx_sleep" || event.number("ARG3") == 0,
                   "this sleep has a time-out");
    }
    const auto has_slept_twice = [](const auto& thread) { return thread.second >= 2; };
    require(std::ranges::count_if(sleeps, has_slept_twice) == WAITERS,
            "each waiter should sleep in umtx_sleep() for the mutex, and then for the condition");
}

// Until the program's first call of getpid(), it makes no broadcast.
void wakes_one_at_a_time(const Run& run) {
    waiters_sleep(run);
    for (const Event& event : run.all("syscall_exit")) {
        if (event.text("NAME") == "getpid")
            return;
        require_at(event, event.text("NAME") != "umtx_wakeup" || event.number("RESULT") <= 1,
                   "this wakes {} threads, and only one can go on", event.number("RESULT"));
    }
}

void is_quiet_with_no_waiter(const Run& run) {
    waiters_sleep(run);
    const std::vector<SystemCall> marks = system_calls(run, "getpid");
    require(marks.size() == 3, "the trace does not show the program's three calls of getpid");
    for (const Event& event : run.all("syscall_enter")) {
        require_at(event,
                   event.timestamp <= marks[1].exit.timestamp ||
                       event.timestamp >= marks[2].enter.timestamp,
                   "nobody waits, and yet this calls {}", event.text("NAME"));
    }
}

Scenario search(const char* commands, Check check) {
    return {.commands = commands, .checks = {std::move(check)}, .search = Search{}};
}

const Registration REGISTRATION{{
    .title = "A mutex and a condition variable on the futex",
    .files = {"starter/locks.c"},
    .scenarios = {{.commands = "ktr enable syscall_* sched_* user_*; exec trial quiet",
                   .cpus = 2,
                   .seeds = 2,
                   .watchdog_ms = 200,
                   .checks = {{"waiters sleep on the futex", 15, waiters_sleep, ESSENTIAL},
                              {"an unlock or a signal wakes one thread", 10, wakes_one_at_a_time},
                              {"there is no system call while nobody waits", 20,
                               is_quiet_with_no_waiter}}},
                  search("exec trial count2", {"no schedule of the mutex goes wrong", 15}),
                  search("exec trial count3", {"nor does one with three threads", 10}),
                  search("exec trial relay", {"no signal is lost", 10}),
                  search("exec trial tickets", {"two signals wake two waiters", 10}),
                  search("exec trial gate", {"a broadcast wakes them all", 10})},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
