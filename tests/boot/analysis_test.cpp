// ktrdump --check, --locks and --diff, on what the real kernel logs.

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/boot.h"

namespace {

using nlohmann::json;
using support::Arguments;
using support::Result;
using support::operator+; // NOLINT(misc-unused-using-decls): clang-tidy misses operators
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A boot whose capture is kept, to be analysed in several ways.
struct Recording {
    Recording(const std::string& arch, const std::string& commands, const Arguments& options)
        : run(support::run_darter(
              Arguments{"run", "--arch", arch, "--save", capture, "-c", commands} + options +
              Arguments{"--", "--check"})) {}

    Result ktrdump(const Arguments& flags) const {
        return support::run_ktrdump(flags + Arguments{capture});
    }

    // The rows that have this key.
    std::vector<json> rows(const Arguments& flags, const std::string& key) const {
        std::vector<json> found;
        for (const std::string& line :
             support::lines_of(ktrdump(flags + Arguments{"--format", "json"}).out)) {
            if (json row = json::parse(line); row.contains(key))
                found.push_back(std::move(row));
        }
        return found;
    }

    support::TemporaryFolder folder;
    std::string capture = folder.path() + "/capture.ktr";
    Result run;
};

// The line of the kernel's source that "FILE:LINE" names.
std::string source_line(const std::string& place) {
    const size_t colon = place.rfind(':');
    const std::string line = support::lines_of(support::read_file(
        support::source_path(place.substr(0, colon))))[std::stoul(place.substr(colon + 1)) - 1];
    return line.substr(line.find_first_not_of(' '));
}

// "KIND FUNCTION: SOURCE", for the first and the last event of each finding.
std::multiset<std::string> blame(const Recording& recording) {
    std::multiset<std::string> blamed;
    for (const json& finding : recording.rows({"--check"}, "kind")) {
        for (const json& event : {finding["events"].front(), finding["events"].back()}) {
            const std::string caller = event["caller1"];
            blamed.insert(finding["kind"].get<std::string>() + " " +
                          caller.substr(0, caller.find('+')) + ": " + source_line(event["source"]));
        }
    }
    return blamed;
}

// Acquisitions and contentions, by "KIND NAME".
using Counts = std::map<std::string, std::pair<uint64_t, uint64_t>>;

Counts counted_by_kernel(const std::string& console) {
    constexpr size_t NAME_COLUMN = 6;
    constexpr size_t NAME_WIDTH = 20;
    Counts counts;
    for (const std::string& line : support::lines_of(console)) {
        const std::string kind = line.substr(0, line.find(' '));
        if (kind != "token" && kind != "spin" && kind != "mutex")
            continue;
        const std::string name = line.substr(NAME_COLUMN, NAME_WIDTH);
        auto& [acquisitions, contentions] =
            counts[kind + " " + name.substr(0, name.find_last_not_of(' ') + 1)];
        std::istringstream{line.substr(NAME_COLUMN + NAME_WIDTH)} >> acquisitions >> contentions;
    }
    return counts;
}

Counts counted_by_ktrdump(const Recording& recording, const Arguments& filters = {}) {
    Counts counts;
    for (const json& row : recording.rows(Arguments{"--locks"} + filters, "lock"))
        counts[row["type"].get<std::string>() + " " + row["lock"].get<std::string>()] = {
            row["acquisitions"], row["contentions"]};
    return counts;
}

// The trace ends between two readings of the kernel's counters. They are equal, but for any lock
// that the scheduler happened to take just then.
void expect_between(const Counts& before, const Counts& traced, const Counts& after) {
    ASSERT_EQ(traced.size(), before.size());
    for (const auto& [lock, counts] : traced) {
        if (lock == "spin run_queue" || lock == "spin sleep_queue") {
            EXPECT_LE(before.at(lock), counts) << lock;
            EXPECT_LE(counts, after.at(lock)) << lock;
        } else {
            EXPECT_EQ(counts, before.at(lock)) << lock;
        }
    }
}

using Analysis = support::OnBothArches;
DARTER_ON_BOTH_ARCHES_IF_FULL(Analysis);

TEST_P(Analysis, FindsEachPlantedFaultAndNothingElse) {
    std::vector<std::string> cpu_counts{arch() == "i386" ? "1" : "2"};
    if (support::full_tests())
        cpu_counts = {"1", "2", "3", "8"};
    for (const std::string& cpus : cpu_counts) {
        // The second token-sleep has its variable where the first had.
        const Recording recording{
            arch(),
            "run abba; run race; run token-sleep; run token-sleep; run deadlock",
            {"--cpus", cpus}};
        EXPECT_EQ(recording.run.status, 1) << recording.run;
        EXPECT_THAT(recording.run.out, HasSubstr("4 findings"));
        EXPECT_EQ(recording.ktrdump({"--check"}).status, 1);
        EXPECT_THAT(
            blame(recording),
            ElementsAre("lock-order grab_both_mutexes: const MutexGuard first{mine};",
                        "lock-order grab_both_mutexes: const MutexGuard second{other};",
                        "lock-order take_a_then_b: const SpinGuard first{lock_a};",
                        "lock-order take_b_then_a: const SpinGuard second{lock_a};",
                        "race add_without_lock: counter.add(1);",
                        "race add_without_lock: counter.add(1);",
                        "token-lost deposit_across_sleep: account.balance.write(before + DEPOSIT);",
                        "token-lost deposit_across_sleep: const int before = "
                        "account.balance.read();"));
    }
}

TEST_P(Analysis, FindsNothingInTheKernelAndCountsAsItDoes) {
    // `zones` waits until USB is quiet, so that no lock is taken while `locks` prints.
    const Recording recording{
        arch(),
        "run pmap; run contend 300; run fork 5; run files 5; zones; locks; ktr disable *; locks",
        {"--cpus", "2", "--option", "events=*"}};
    ASSERT_EQ(recording.run.status, 0) << recording.run;
    EXPECT_THAT(recording.rows({"--check"}, "unproven"), IsEmpty());
    EXPECT_THAT(recording.run.out, HasSubstr("were off for part of the run"));

    const Counts counts = counted_by_ktrdump(recording);
    const std::string& console = recording.run.err;
    const size_t second_table = console.rfind("kind ");
    expect_between(counted_by_kernel(console.substr(0, second_table)), counts,
                   counted_by_kernel(console.substr(second_table)));
    EXPECT_EQ(counts.at("token counter").first, 600U);
    EXPECT_EQ(counted_by_ktrdump(recording, {"--thread", "contend/1"}).at("token counter").first,
              300U);
}

TEST(LockTable, GivesTheLineThatCalledTheLockAndNotItsCallers) {
    const Recording recording{"x86_64", "run pmap 2", {"--cpus", "1"}};
    size_t paths = 0;
    for (const json& row : recording.rows({"--locks"}, "lock")) {
        for (const json& path : row["paths"]) {
            if (path["caller1"].get<std::string>().starts_with("pmap_enter+")) {
                EXPECT_THAT(path["source"].get<std::string>(),
                            testing::StartsWith("kernel/mm/pmap.cpp:"));
                paths++;
            }
        }
    }
    EXPECT_GE(paths, 1U);
}

TEST(AnalysisOfAHang, SaysWhoHoldsWhichSpinlock) {
    const Recording recording{"x86_64",
                              "run spin-deadlock",
                              {"--cpus", "2", "--deterministic", "--option", "watchdog=50"}};
    EXPECT_THAT(recording.run.out,
                HasSubstr("spinner/0 (cpu 0) waits for spinlock knife, held by spinner/1"))
        << recording.run;
    EXPECT_THAT(recording.run.out,
                HasSubstr("spinner/1 (cpu 1) waits for spinlock fork, held by spinner/0"));
}

TEST(Diff, MatchesTheLocksOfTwoBuilds) {
    const Recording before{"i386", "run contend 10", {"--cpus", "1", "--option", "events=*"}};
    const Recording after{"x86_64", "run contend 30", {"--cpus", "1"}};
    EXPECT_THAT(before.run.out, testing::MatchesRegex("No findings in [0-9]+ events\\.\n"));

    const Arguments diff{"-N", support::kernel_path("i386"), "--diff", after.capture,
                         "--diff-kernel"};
    std::map<std::string, json> rows;
    for (const json& row : before.rows(diff + Arguments{support::kernel_path("x86_64")}, "lock"))
        rows[row["lock"]] = row;
    const json& path = rows.at("counter")["paths"].at(0);
    EXPECT_EQ(path["a"]["acquisitions"], 10);
    EXPECT_EQ(path["b"]["acquisitions"], 30);
    EXPECT_TRUE(rows.at("run_queue")["b"].is_null());

    const Result wrong_kernel = before.ktrdump(diff + Arguments{support::kernel_path("i386")});
    EXPECT_EQ(wrong_kernel.status, 2);
    EXPECT_THAT(wrong_kernel.err, HasSubstr(after.capture));
    EXPECT_EQ(before.ktrdump({"--check", "--cpu", "0"}).status, 2);

    std::string damaged = support::read_file(after.capture);
    damaged[damaged.find("~{1E") + 20] ^= 1;
    support::write_file(after.capture, damaged);
    EXPECT_EQ(before.ktrdump({"--diff", after.capture}).status, 3);
}

// Each call site takes the lock a number of times that is its own, so a crossed pair shows.
class DiffOfEdits : public testing::Test {
protected:
    std::string capture_of(const std::string& body, const std::string& arch = "x86_64") {
        support::write_file(folder_ / "sites.cpp", R"(#include "kernel/shell/command.h"
            #include "kernel/sync/spinlock.h"
            Spinlock sites_lock{"sites"};
            #define TAKE(times) for (int i = 0; i < times; i++) { SpinGuard guard{sites_lock}; }
            bool sites(uint32_t count) {
            )" + body + R"(
                return true;
            }
            WORKLOAD(sites, "sites", 0, "");)");
        const Result result = support::run_darter(
            {"run", "--arch", arch, "--seed", "0", "--cpus", "1", "--unchecked", "--with",
             "sites.cpp", "--save", "capture", "-c", "ktr enable spin_*; run sites 1"},
            {.directory = folder_.path()});
        EXPECT_EQ(result.status, 0) << result;
        return support::read_file(folder_ / "capture");
    }

    std::multiset<std::string> rows_of(const std::string& ours, const std::string& theirs) {
        support::write_file(folder_ / "theirs", theirs);
        const Result result = support::run_ktrdump(
            {"--format", "json", "--diff", folder_ / "theirs", "-"}, {.input = ours});
        std::multiset<std::string> rows;
        for (const std::string& line : support::lines_of(result.out)) {
            const json row = json::parse(line);
            for (const json& path :
                 row.value("lock", "") == "sites" ? row["paths"] : json::array()) {
                const auto count = [&](const char* side) {
                    return path[side].is_null() ? "-" : path[side]["acquisitions"].dump();
                };
                rows.insert(count("a") + "/" + count("b") + (path["several_sites"] ? " all" : ""));
            }
        }
        return rows;
    }

private:
    support::TemporaryFolder folder_;
};

TEST_F(DiffOfEdits, PairsCallSitesByTheirLinesWhateverTheirAddresses) {
    const std::string first = capture_of("if (count) TAKE(3)\n TAKE(50)");
    // The compiler moves the first site behind the second, and both lines move down.
    const std::string second = capture_of("\nif (count) [[unlikely]] TAKE(3)\n\n TAKE(50)");
    EXPECT_THAT(rows_of(first, second), ElementsAre("3/3", "50/50"));
    EXPECT_THAT(rows_of(first + second, second), ElementsAre("100/50", "6/3"));
    EXPECT_THAT(rows_of(first, capture_of("TAKE(7)\n TAKE(3)\n TAKE(50)")),
                ElementsAre("53/60 all"));
}

} // namespace
