// The lab's grader. The harness tries the cuts itself, and traces the first history that goes
// wrong. The searches add requests that fail, and the orders of two threads.

#include "labs/runner/lab.h"

#include <set>

namespace darter::labs::THIS_LAB {
namespace {

constexpr int64_t SECTOR_BYTES = 512;
constexpr int64_t GARBAGE = 256;

std::string words_for(const Event& event) {
    if (event.is("test_recover"))
        return "\n  recover:";
    if (event.is("test_commit"))
        return fmt::format("\n  commit {}:", event.number("NUMBER"));
    if (event.is("test_returned"))
        return fmt::format(" gives {}.", event.text("STATUS"));
    if (event.is("io_cut"))
        return " POWER CUT,";
    if (event.is("io_lost"))
        return fmt::format(" {} is lost,", event.number("BLOCK"));
    if (event.text("OP") == "flush")
        return " flush,";
    const int64_t first = event.number("BLOCK");
    const int64_t last = first + event.number("SIZE") / SECTOR_BYTES - 1;
    return fmt::format(" {} {}{},", event.text("OP"), first,
                       last != first ? fmt::format(" to {}", last) : "");
}

std::string source_of_data(int64_t version) {
    if (version == GARBAGE)
        return "something else";
    return version == 0 ? "zeros" : fmt::format("the data of commit {}", version);
}

void keeps_its_promises(const Run& run) {
    std::string history;
    std::set<uint32_t> threads;
    for (const Event& event : run.all("test_* io_started io_cut io_lost")) {
        if (event.is("test_reset")) {
            history.clear();
            threads.clear();
        } else if (event.is("test_wrong")) {
            fail("{}: sector {} should hold {}, and holds {}.{}", event.text("WHAT"),
                 event.number("HOME"), source_of_data(event.number("DUE")),
                 source_of_data(event.number("HOLDS")),
                 threads.size() == 1 ? " The history, by sector:" + history : "");
        } else if (!event.is("test_verdict")) {
            history += words_for(event);
            threads.insert(event.thread_id());
        }
    }
    require(run.exactly(1, "test_verdict")[0].number("RIGHT") == 1, "the test did not finish");
}

void costs_little(const Run& run) {
    keeps_its_promises(run);
    int64_t changes = 0; // of the commit in progress
    int64_t sectors = 0;
    int flushes = 0;
    for (const Event& event : run.all("test_commit test_returned io_started")) {
        if (event.is("test_*")) {
            require_at(event, changes == 0 || flushes != 0,
                       "the trace shows no flush in this commit");
            changes = event.is("test_commit") ? event.number("CHANGES") : 0;
            sectors = flushes = 0;
        } else if (changes != 0) {
            flushes += event.text("OP") == "flush" ? 1 : 0;
            sectors += event.text("OP") == "write" ? event.number("SIZE") / SECTOR_BYTES : 0;
            require_at(event, flushes <= 2, "this is the third flush of one commit");
            require_at(event, sectors <= 2 * changes + 2,
                       "a commit of {} changes may write {} sectors, and this is more", changes,
                       2 * changes + 2);
        }
    }
}

Scenario sweep(const char* commands, Check check) {
    return {.commands = commands,
            .cpus = 1,
            .seeds = 1,
            .watchdog_ms = 3000,
            .checks = {std::move(check)}};
}

const Registration REGISTRATION{{
    .title = "A write-ahead log",
    .files = {"starter/journal.cpp"},
    .scenarios = {{.commands = "run commits",
                   .cpus = 1,
                   .seeds = 1,
                   .watchdog_ms = 50,
                   .checks = {{"commits reach their homes", 5, keeps_its_promises, ESSENTIAL}}},
                  sweep("run cut",
                        {"no power cut breaks a promise", 35, keeps_its_promises, ESSENTIAL}),
                  sweep("run two-cuts",
                        {"nor does a second, in recovery or after it", 20, keeps_its_promises}),
                  {.commands = "run mishap",
                   .cpus = 1,
                   .checks = {{"nor does a request that fails", 15}},
                   .search = Search{.schedules = 900, .steps = 300'000, .faults = 1}},
                  {.commands = "run rivals",
                   .cpus = 2,
                   .seeds = 2,
                   .checks = {{"two threads may commit at once", 10, keeps_its_promises}}},
                  {.commands = "run rivals",
                   .cpus = 2,
                   .checks = {{"no schedule of those two goes wrong", 5}},
                   .search = Search{.schedules = 200}},
                  {.commands = "run commits",
                   .cpus = 1,
                   .seeds = 1,
                   .watchdog_ms = 50,
                   .checks = {{"a commit costs two flushes at most", 10, costs_little}}}},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
