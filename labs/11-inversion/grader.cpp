// The lab's grader. What it judges is the trace of harness/harness.cpp.

#include "labs/runner/lab.h"

namespace darter::labs::THIS_LAB {
namespace {

constexpr int STORIES = 6;
constexpr size_t PRIORITY_READINGS = 12;

Event done(const Run& run, int story, const char* who) {
    for (const Event& event : run.exactly(3 * STORIES, "test_done")) {
        if (event.number("STORY") == story && event.text("WHO") == who)
            return event;
    }
    fail("in story {}, the {} thread never finishes", story, who);
}

// The hog has the least reason to finish last, unless a loan was never paid back.
void loans_end(const Run& run) {
    require(run.all("mutex_contend").size() >= STORIES, "the trace shows no wait for a mutex");
    for (int story = 1; story <= STORIES; story++) {
        const Event humble = done(run, story, "humble");
        require_at(humble, done(run, story, "hog").timestamp < humble.timestamp,
                   "in story {}, the humble thread holds nothing, but runs ahead of the hog",
                   story);
    }
}

template <int Story>
void urgent_goes_first(const Run& run) {
    const Event urgent = done(run, Story, "urgent");
    require_at(urgent, urgent.timestamp < done(run, Story, "hog").timestamp,
               "in story {}, the urgent thread gets its mutex only after the hog has finished",
               Story);

    // Nor may the hog have had a turn since the urgent thread began to wait.
    uint64_t began = 0;
    for (const Event& event : run.all("mutex_contend")) {
        if (event.thread_id() == urgent.thread_id() && began == 0)
            began = event.timestamp;
    }
    require_at(urgent, began != 0, "in story {}, the urgent thread does not wait", Story);
    const uint32_t hog = done(run, Story, "hog").thread_id();
    for (const Event& event : run.events) {
        if (event.timestamp > began && event.timestamp < urgent.timestamp)
            require_at(event, event.thread_id() != hog,
                       "in story {}, the hog runs while the urgent thread waits", Story);
    }
}

template <int Story>
void lends_what_is_due(const Run& run) {
    for (const Event& event : run.exactly(PRIORITY_READINGS, "test_priority")) {
        if (event.number("STORY") == Story)
            require_at(event, event.number("PRIO") == event.number("DUE"),
                       "in story {}, the humble thread has priority {}, and should have {}", Story,
                       event.number("PRIO"), event.number("DUE"));
    }
    urgent_goes_first<Story>(run);
}

const Registration REGISTRATION{{
    .title = "Priority inversion",
    .files = {"starter/inheritance.cpp"},
    .scenarios =
        {{.commands = "run inversion",
          .cpus = 1,
          .seeds = 2,
          .watchdog_ms = 500,
          .checks = {{"a thread that holds nothing has its own priority", 10, loans_end, ESSENTIAL},
                     {"an owner inherits from its waiter", 20, urgent_goes_first<1>},
                     {"a loan passes along a chain of owners", 15, urgent_goes_first<2>},
                     {"a loan outlasts the unlock of another mutex", 10, urgent_goes_first<3>},
                     {"a loan acts at once, and ends with its mutex", 10, lends_what_is_due<4>},
                     {"an owner has the priority of its highest waiter", 10, lends_what_is_due<5>},
                     {"when one loan ends, the next highest holds", 10, lends_what_is_due<6>}}},
         {.commands = "run inversion-apart",
          .checks = {{"no schedule of a chain across CPUs goes wrong", 5}},
          .search = Search{}},
         {.commands = "run inversion-turns",
          .cpus = 2,
          .checks = {{"a chain ends, though a new owner still counts as a waiter", 5}},
          .search = Search{}},
         {.commands = "run inversion-late",
          .cpus = 2,
          .checks = {{"a loan that comes during an unlock is not lost", 5}},
          .search = Search{}}},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
