// What checking costs a user: the wait for a finding, and the explorer's rate and memory. Each
// figure is of the command that the user would type.

#include "host-tools/darter/commands/bench/session.h"
#include "host-tools/darter/system/descriptor.h"
#include "host-tools/darter/system/files.h"
#include "host-tools/darter/system/temporary_folder.h"
#include "host-tools/trace/json.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <sys/resource.h>

namespace darter::bench {
namespace {

using namespace std::chrono_literals;

constexpr size_t EDITS = 3;
constexpr uint64_t FEW_SCHEDULES = 2'000;
constexpr uint64_t MANY_SCHEDULES = 10 * FEW_SCHEDULES;
constexpr uint64_t MANY_SEEDS = 11;
constexpr auto MEMORY_PERIOD = 20ms;

// Three threads take a mutex six times each. That has 17 million orders, so no search here ends.
std::string test_source(bool takes_mutex) {
    return fmt::format(R"(#include "kernel/sched/thread.h"
#include "kernel/shell/command.h"
#include "kernel/sync/mutex.h"

static Mutex mutex{{"total"}};
static int total;

static void add(void*) {{
    for (int i = 0; i < 6; i++) {{
        {}
        total++;
    }}
}}

static bool adders(uint32_t) {{
    Thread* threads[3];
    for (Thread*& thread : threads)
        thread = thread_spawn("adder", add);
    for (Thread* thread : threads)
        thread_join(*thread);
    return total == 18;
}}
WORKLOAD(adders, "adders", 0, "add to a total from three threads");
)",
                       takes_mutex ? "const MutexGuard guard{mutex};" : "");
}

struct Usage {
    int status = 0;
    std::string errors;
    double cpu_seconds = 0; // with all that it has started
    double own_mib = 0;
    double qemu_mib = 0;
};

double cpu_seconds_of_ended_children() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

// 0 if the process has ended, or runs another program.
double peak_mib(pid_t process, std::string_view program) {
    std::ifstream status{fmt::format("/proc/{}/status", process)};
    std::string word;
    if (!(status >> word >> word) || !word.starts_with(program))
        return 0;
    while (status >> word && word != "VmHWM:") {
    }
    double kib = 0;
    status >> kib;
    return kib / 1024;
}

// Linux gives only one peak for an ended process and its children together. So the two are read
// while they run.
Usage usage_of(const Arguments& command) {
    const Descriptor errors = make_memory_file();
    const double before = cpu_seconds_of_ended_children();
    Child child{command, {.error = errors.get()}};
    Usage usage;
    while (!child.wait_until(Clock::now() + MEMORY_PERIOD)) {
        usage.own_mib = std::max(usage.own_mib, peak_mib(child.id(), "darter"));
        std::ifstream children{fmt::format("/proc/{0}/task/{0}/children", child.id())};
        for (pid_t other = 0; children >> other;)
            usage.qemu_mib = std::max(usage.qemu_mib, peak_mib(other, "qemu"));
    }
    usage.status = child.wait();
    usage.errors = read_file(errors.path());
    usage.cpu_seconds = cpu_seconds_of_ended_children() - before;
    return usage;
}

std::string own_program() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

// ./darter first sees whether anything must be installed or built, and that is part of the wait.
std::string time_to_finding(const Build& build, const std::string& arch) {
    const bool has_script = build.folder == build.sources() + "/build";
    const TemporaryFolder folder;
    const std::string file = folder / "adders.cpp";
    std::vector<double> times;
    while (times.size() < EDITS) {
        write_file(file, fmt::format("{}int edit_{};\n", test_source(false), times.size()));
        const Usage run = usage_of({has_script ? build.sources() + "/darter" : own_program(), "run",
                                    "--arch", arch, "--with", file});
        if (run.status != 1 || run.errors.find("\nrace: ") == std::string::npos)
            throw std::runtime_error{"darter run did not find the race: " + last_line(run.errors)};
        times.push_back(run.cpu_seconds);
    }
    return reading("finding", median(times));
}

// Throws unless the search runs just so many schedules, and finds nothing.
Usage search(const std::string& arch, const std::string& limit, uint64_t count,
             const std::string& program = "") {
    const TemporaryFolder folder;
    write_file(folder / "adders.cpp", test_source(true));
    const std::string file = program.empty() ? folder / "adders.cpp" : program;
    Usage run = usage_of({own_program(), "explore", "--arch", arch, "--with", file, "--time",
                          "3600", limit, std::to_string(count), "--json", folder / "verdict"});
    if (run.status != 0 || trace::Json::parse(read_file(folder / "verdict"))["schedules"] != count)
        throw std::runtime_error{fmt::format("darter explore {} {} gave status {}: {}", limit,
                                             count, run.status, last_line(run.errors))};
    return run;
}

// A long search and a short one pay alike for the build, so their difference is free of it.
std::string measure_searches(const std::string& arch) {
    const Usage few = search(arch, "--schedules", FEW_SCHEDULES);
    const Usage many = search(arch, "--schedules", MANY_SCHEDULES);
    const Usage one_seed = search(arch, "--seeds", 1);
    const Usage seeds = search(arch, "--seeds", MANY_SEEDS);
    if (few.qemu_mib == 0 || many.qemu_mib == 0)
        throw std::runtime_error{"/proc does not show the explorer's QEMU"};
    return reading("schedules",
                   (MANY_SCHEDULES - FEW_SCHEDULES) / (many.cpu_seconds - few.cpu_seconds)) +
           reading("seeds", (MANY_SEEDS - 1) / (seeds.cpu_seconds - one_seed.cpu_seconds)) +
           reading("explore_memory_few", few.own_mib) +
           reading("explore_memory_many", many.own_mib) + reading("qemu_memory_few", few.qemu_mib) +
           reading("qemu_memory_many", many.qemu_mib);
}

} // namespace

void measure_check(Session& session) {
    session.add({"finding", "Edit to finding", "s of CPU time", 3},
                session.on_each_arch(
                    [&](const std::string& arch) { return time_to_finding(session.build, arch); }));
}

void measure_explore(Session& session) {
    const std::vector<Readings> readings = session.on_each_arch(measure_searches);
    for (size_t i = 0; i < readings.size(); i++) {
        session.add({.id = "schedules",
                     .what = "Exploring",
                     .unit = "schedules a CPU-second",
                     .at_least = 500},
                    session.arches[i], readings[i]["schedules"]);
        // This peer is Darter itself, so --no-peers keeps it.
        session.rows.back().peer = {"one boot for each seed", readings[i]["seeds"], 300};
    }
    for (const auto& [id, who] : {std::pair{"explore", "darter"}, std::pair{"qemu", "QEMU"}}) {
        for (const auto& [size, count] :
             {std::pair{"few", FEW_SCHEDULES}, std::pair{"many", MANY_SCHEDULES}})
            session.add({fmt::format("{}_memory_{}", id, size),
                         fmt::format("{} in {} schedules", who, count), "peak MiB"},
                        readings);
    }
}

void measure_threads(Session& session) {
    const std::string folder = session.build.sources() + "/tests/programs/posix/";
    const auto measure_rate = [&](const std::string& arch) {
        const auto cost = [&](uint64_t schedules) {
            return search(arch, "--schedules", schedules, folder + "counter.c").cpu_seconds;
        };
        return reading("program_schedules", (MANY_SCHEDULES - FEW_SCHEDULES) /
                                                (cost(MANY_SCHEDULES) - cost(FEW_SCHEDULES)));
    };
    session.add({.id = "program_schedules",
                 .what = "Exploring a POSIX program",
                 .unit = "schedules a CPU-second",
                 .at_least = 300},
                session.on_each_arch(measure_rate));

    const std::string& arch = session.arches.back();
    for (const std::string& file : file_exists(folder) ? list_folder(folder) : Arguments{}) {
        if (read_file(folder + file).find("WRONG") == std::string::npos)
            continue;
        const std::string name = std::filesystem::path{file}.stem();
        const auto seconds = [&](const std::string& darter) {
            return session.script("catch-times", {darter, arch, name})["seconds"];
        };
        session.add({.id = "catch_" + name,
                     .what = "To catch " + file,
                     .unit = "s of CPU time",
                     .peer = {"ThreadSanitizer", session.with_peers ? seconds("-") : Figure{}}},
                    arch, seconds(own_program()));
    }
}

} // namespace darter::bench
