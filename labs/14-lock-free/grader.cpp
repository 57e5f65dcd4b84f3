// The lab's grader. The searches find orders that are too weak, as races on what the structures
// pass on. The checked runs show each atomic operation, and so orders that are too strong.

#include "labs/runner/lab.h"

#include <map>

namespace darter::labs::THIS_LAB {
namespace {

void has_no_complaint(const Run& run) {
    for (const Event& event : run.all("test_wrong"))
        fail("{} {}", event.text("WHAT"), event.number("NUMBER"));
    require(!run.all("test_ended").empty() && run.commands_succeeded, "the test did not finish");
}

void uses_only_weak_atomics(const Run& run) {
    has_no_complaint(run);
    size_t atomics = 0;
    for (const Event& event : run.events) {
        if (event.student_line().empty())
            continue;
        require_at(event, !event.takes_built_in_lock(), "this takes a lock");
        require_at(event, !event.is("check_sleep"), "this sleeps");
        require_at(event, !event.is("check_*") || !event.has("IRQ") || event.text("IRQ") == "on",
                   "this keeps other threads off the CPU");
        if (event.has("ORDER")) {
            atomics++;
            require_at(event, event.text("ORDER") != "seq_cst", "seq_cst is more than this needs");
        }
    }
    require(atomics != 0, "the trace shows no atomic operation of yours");
}

// The checker lets every load see the latest store, so it cannot show a link that is stale.
void acquires_the_top_before_its_link(const Run& run) {
    struct Pop {
        int64_t top = 0; // the address of its first atomic operation
        bool has_acquired = false;
    };
    has_no_complaint(run);
    std::map<uint32_t, Pop> pops; // by thread
    for (const Event& event : run.all("test_pop test_popped check_load check_update check_fence")) {
        if (event.is("test_pop"))
            pops[event.thread_id()] = {};
        else if (event.is("test_popped"))
            pops.erase(event.thread_id());
        if (!pops.contains(event.thread_id()) || !event.has("ORDER"))
            continue;
        Pop& pop = pops[event.thread_id()];
        const bool acquires = event.text("ORDER") != "relaxed" && event.text("ORDER") != "release";
        if (event.is("check_fence")) {
            pop.has_acquired = pop.has_acquired || acquires;
        } else if (pop.top == 0 || event.number("ADDR") == pop.top) {
            pop = {event.number("ADDR"), acquires};
        } else if (event.is("check_load")) {
            require_at(
                event, pop.has_acquired,
                "this link may be stale, as the pop has not acquired the top that leads to it");
        }
    }
}

Scenario search(const char* commands, uint32_t cpus, Check check) {
    return {.commands = commands, .cpus = cpus, .checks = {std::move(check)}, .search = Search{}};
}

const Registration REGISTRATION{{
    .title = "Memory order: a lock-free ring and stack",
    .files = {"starter/ring.cpp", "starter/stack.cpp"},
    .scenarios = {{.commands = "run ring-alone; run stack-alone",
                   .cpus = 1,
                   .seeds = 1,
                   .watchdog_ms = 100,
                   .checks = {{"both are right for one thread", 5, has_no_complaint, ESSENTIAL}}},
                  {.commands = "run ring 8; run stack 6",
                   .cpus = 3,
                   .seeds = 2,
                   .watchdog_ms = 100,
                   .is_checked = true,
                   .checks = {{"several threads use them, with no lock and no seq_cst", 15,
                               uses_only_weak_atomics},
                              {"a pop acquires the top before it reads the link", 5,
                               acquires_the_top_before_its_link}}},
                  search("run ring 4", 2, {"no schedule of the ring goes wrong", 25}),
                  search("run stack 1", 2,
                         {"no schedule of the stack goes wrong with two threads", 25}),
                  search("run stack 1", 3, {"nor does one with three", 10}),
                  search("run ring-cut-in; run stack-cut-in", 1,
                         {"a call ends though another is stopped half-way", 15})},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
