// A lab, as its grader describes it: the files that the student may change, the runs to make, and
// the checks that each run must pass. docs/labs/writing-a-lab.md explains how to write one.
#pragma once

#include "labs/runner/run.h"

#include <optional>

namespace darter::labs {

constexpr bool ESSENTIAL = true;

struct Check {
    std::string name; // what a right answer does: "no seat is sold twice"
    int points = 0;   // a lab's add up to 100
    // Called for each seed. It fails by calling fail() or require(), and then earns nothing.
    // The check of a search has none.
    void (*judge)(const Run& run) = nullptr;
    // If this check fails, those after it earn nothing: doing no work is an easy way to be safe.
    bool essential = false;
    int forfeit = 0; // what failing it takes from the points of the others
};

// What `darter explore` does, with the student's files and the harness checked. Any finding fails
// the scenario's check, and so does a workload that returns false. The search ends when it has
// covered every schedule, or at either limit, so it is the same on any host.
struct Search {
    uint64_t schedules = 300;
    uint64_t steps = 100'000; // of all schedules together
    // How many allocations and disk requests may fail in one schedule, as with --faults: see
    // docs/faults.md. Only those fail that the student's code makes, or that are made for it.
    uint32_t faults = 0;
};

// A run that panics, hangs, floods the port or loses events fails all of its scenario's checks.
struct Scenario {
    std::string commands; // for the kernel's shell
    uint32_t cpus = 4;
    uint32_t seeds = 4;
    uint32_t watchdog_ms = 300; // a millisecond is a million instructions, over all CPUs
    std::string arch = "x86_64";
    bool against_starter = false; // also run the starter, for Run::starter
    bool is_checked = false;      // so that the checks see each access, as check_* events
    std::vector<Check> checks;
    // If there is one, it takes the place of the seeds and the watchdog.
    std::optional<Search> search{};
    // Set by add_lab(), for a lab with no search: see check_without_search().
    bool reruns_checked = false;
};

// From the top of the tree.
struct LabPlaces {
    std::string handout;
    std::string starter;
    std::string harness;
    std::string solutions;
};

struct Lab {
    // These two and `places` come from the name of the lab's folder, labs/NUMBER-NAME/.
    int number = 0;
    std::string name{};
    std::string title;
    // "starter/FILE", or a file of the kernel by its path from the top of the tree. They are edited
    // as work/NAME/BASENAME, so those must differ.
    std::vector<std::string> files;
    // Globs of events that count as trusted even though one of those files logs them.
    std::vector<std::string> vouched_events{};
    std::vector<Scenario> scenarios;
    LabPlaces places{};
};

// Each grader defines one of these, in the namespace darter::labs::THIS_LAB.
struct Registration {
    explicit Registration(Lab lab, const char* grader = __builtin_FILE());
};

// For a lab with its number, name and places filled in, and every file named from the top.
void add_lab(Lab lab);

// In order of their numbers.
const std::vector<Lab>& all_labs();
// By name or number. Throws unless there is just one.
const Lab& find_lab(const std::string& name);

} // namespace darter::labs
