// What the groups of measurements share: the ways to take figures, and the rows so far.
#pragma once

#include "host-tools/darter/commands/bench/row.h"
#include "host-tools/darter/machine/build.h"
#include "host-tools/darter/system/child.h"

#include <cstdint>
#include <functional>

namespace darter::bench {

// The figures that a script or the kernel has printed, one a line, as "NAME: NUMBER".
struct Readings {
    std::string text{};
    std::string why_not{}; // if they could not be taken

    Figure operator[](const std::string& name) const;
    // Throws if it is missing.
    double get(const std::string& name) const;
};

// An exact run is deterministic, and its clock counts instructions.
enum class Timing : uint8_t { exact, ordinary };

struct Scenario {
    std::string commands;
    uint64_t cpus = 4;
    Timing timing = Timing::exact;
    std::string capture_path{};
};

struct Observed {
    Readings console;
    uint64_t events = 0;
    uint64_t first_timestamp = UINT64_MAX;
};

// Throws unless the run is clean and loses no event.
Observed observe(const Build& build, const std::string& arch, const Scenario& scenario);

// The program's standard output. If it fails, throws its last words.
std::string output_of(const Arguments& command);

struct Session {
    Build build;
    std::vector<std::string> arches;
    bool with_peers = true;
    bool counts_only = false; // only what does not vary from run to run
    std::vector<Row> rows{};
    bool failed = false; // some figure of Darter's own is missing

    void add(Row row, const std::string& arch, const Figure& figure);
    // Calls `take` once for each architecture, and has it say why if that throws.
    std::vector<Readings> on_each_arch(const std::function<std::string(const std::string&)>& take);
    // Adds the row for each architecture, with the reading that its id names.
    void add(const Row& row, const std::vector<Readings>& readings);

    // Runs a script of tests/bench/.
    Readings script(const std::string& name, const Arguments& arguments = {}) const;
    // One of Linux's figures. It boots once.
    Figure linux_figure(const std::string& name);
    std::optional<Readings> linux_readings{};
};

std::string last_line(std::string text);
double median(std::vector<double> values);

// A line for Readings.
std::string reading(const std::string& name, double value);

void measure_event(Session& session);
void measure_wire(Session& session);
void measure_ktrdump(Session& session);
void measure_boot(Session& session);
void measure_build(Session& session);
void measure_check(Session& session);
void measure_explore(Session& session);
void measure_threads(Session& session);

} // namespace darter::bench
