// The lab's grader. The scripts in harness/ hold each part to its rules, one move at a time, and
// the searches of harness/teams.cpp look for the races and lost wakeups that a script cannot have.

#include "labs/runner/lab.h"

#include <map>

namespace darter::labs::THIS_LAB {
namespace {

std::string line_of_script(const Event& event) {
    if (event.is("test_alarm"))
        return "a false alarm wakes a waiter";
    return fmt::format("guest/{} {}", event.number("GUEST"),
                       event.is("test_back") ? "is done" : event.text("WHAT"));
}

void follows_the_script(const Run& run) {
    constexpr size_t LINES_SHOWN = 12;
    const Events script = run.all("test_cue test_back test_alarm test_wrong");
    for (size_t at = 0; at < script.size(); at++) {
        if (!script[at].is("test_wrong"))
            continue;
        std::string lines = at > LINES_SHOWN ? "\n  ..." : "";
        for (size_t i = at - std::min(at, LINES_SHOWN); i < at; i++)
            lines += "\n  " + line_of_script(script[i]);
        fail("{}. Before that:{}", line_of_script(script[at]), lines);
    }
    require(run.exactly(1, "test_curtain")[0].number("RIGHT") == 1, "the script did not finish");
}

// Not between errands, nor for a lock.
bool is_a_waiters_sleep(const Event& event) {
    return event.is("sched_sleep") && event.thread != nullptr &&
           event.thread->name.starts_with("guest/") && event.text("WHY") != "cue" &&
           event.text("WHY") != "mutex" && event.text("WHY") != "token";
}

void wakes_only_the_next_in_line(const Run& run) {
    follows_the_script(run);
    std::map<uint32_t, int> sleeps; // by thread, in one errand and since the last false alarm
    for (const Event& event : run.events) {
        if (event.is("test_alarm"))
            sleeps.clear();
        else if (event.is("test_back"))
            sleeps.erase(event.thread_id());
        else if (is_a_waiters_sleep(event))
            require_at(event, ++sleeps[event.thread_id()] == 1,
                       "this waiter was woken though the permit was not for it, and sleeps again");
    }
}

// semaphore_wait() logs that it has to wait, and then sleeps until it has a permit.
void waits_on_semaphores(const Run& run) {
    follows_the_script(run);
    std::map<uint32_t, bool> is_in_semaphore; // by thread
    size_t sleeps = 0;
    for (const Event& event : run.all("declared_contend declared_take sched_sleep")) {
        if (event.is("declared_*")) {
            is_in_semaphore[event.thread_id()] =
                event.is("declared_contend") && event.caller1 != nullptr &&
                event.caller1->text.starts_with("builtin::semaphore_wait");
        } else if (is_a_waiters_sleep(event)) {
            sleeps++;
            require_at(event, is_in_semaphore[event.thread_id()],
                       "this thread sleeps, but not in the kernel's semaphore_wait()");
        }
    }
    require(sleeps != 0, "no waiter sleeps in the kernel's semaphore_wait()");
}

Scenario script(const char* commands, std::vector<Check> checks) {
    return {.commands = commands,
            .cpus = 1,
            .seeds = 1,
            .watchdog_ms = 200,
            .checks = std::move(checks)};
}

Scenario search(const char* commands, Check check) {
    return {.commands = commands, .cpus = 3, .checks = {std::move(check)}, .search = Search{}};
}

const Registration REGISTRATION{{
    .title = "Semaphores, condition variables, and a lock that starves nobody",
    .files = {"starter/fair_semaphore.cpp", "starter/cond_var.cpp", "starter/phase_lock.cpp"},
    .scenarios = {script("run line", {{"permits go to waiters in order", 15, follows_the_script},
                                      {"a signal wakes only the next in line", 10,
                                       wakes_only_the_next_in_line}}),
                  search("run hatch", {"no schedule of the semaphore goes wrong", 5}),
                  script("run signals", {{"a condition, made of semaphores, wakes just the right "
                                          "threads",
                                          25, waits_on_semaphores}}),
                  search("run buffet", {"no schedule of the condition goes wrong", 5}),
                  script("run phases", {{"readers and writers go in by the three rules", 30,
                                         follows_the_script}}),
                  search("run library", {"no schedule of the lock goes wrong", 5}),
                  search("run rush", {"no new writer slips in as another leaves", 5})},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
