// Ordinary mistakes in a user's own file: what the compiler makes of them, and what the crash says.

#include "tests/support/boot.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace {

using support::Arguments;
using support::Result;
using support::operator+;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// A comment in capitals marks a line that a report should name.
const std::string KERNEL_MISTAKES = R"(#include "kernel/sched/sleep.h"
#include "kernel/sched/thread.h"
#include "kernel/shell/command.h"
#include "kernel/sync/rwlock.h"
#include "kernel/workloads/team.h"
#define MISTAKE(name) static bool name(uint32_t); WORKLOAD(name, #name, 0, ""); \
    static bool name([[maybe_unused]] uint32_t zero)
Spinlock spin{"brass"};
Mutex mutex{"copper"};
RwLock rwlock{"tin"};
Token token{"zinc"};
bool ready;

void nap(uint32_t, void*) { tsleep(&ready, "dawn"); } // SLEEPS
void spin_on(void*) { while (!ready) {} } // SPINS
MISTAKE(never_ends) {
    (void)thread_spawn("spinner", spin_on, nullptr, {.cpu = CpuId{1}});
    return run_team("napper", 1, nap, nullptr);
}
MISTAKE(loops) { while (true) {} } // LOOPS

MISTAKE(keeps) { spin_lock(spin); return true; } // KEEPS
MISTAKE(naps_locked) {
    const SpinGuard guard{spin}; // GUARDS
    sleep_for(milliseconds(1)); // NAPS
    return true;
}
void unlock(uint32_t, void*) { mutex_unlock(mutex); } // UNLOCKS
MISTAKE(lends) {
    mutex_lock(mutex); // LOCKS
    return run_team("thief", 1, unlock, nullptr);
}
void leave(uint32_t, void*) { lwkt_gettoken(token); } // LEAVES
MISTAKE(exits) { return run_team("leaver", 1, leave, nullptr); }
MISTAKE(twice) {
    write_lock(rwlock); // WRITES
    read_lock(rwlock); // READS
    return true;
}

[[gnu::noinline]] bool touch(volatile char* bytes) { *bytes = 1; return true; }
MISTAKE(big) { char bytes[40 << 10]; return touch(bytes); } // BIG
MISTAKE(varying) { char bytes[(40 << 10) + zero]; return touch(bytes); } // VARYING

MISTAKE(null) { int* nothing = nullptr; *nothing = 1; return true; } // NULL
bool (*volatile no_function)();
MISTAKE(calls_null) { return no_function(); } // CALLS
volatile int64_t large = -5'000'000'003;
MISTAKE(divides) { return large % zero != 0; } // DIVIDES

struct Shape {
    Shape() { announce(); }
    [[gnu::noinline]] void announce() { sides(); } // PURE
    virtual ~Shape() = default;
    virtual int sides() = 0;
};
struct Square : Shape { int sides() override { return 4; } };
MISTAKE(pure) { Square square; return true; }

int destroyed;
struct alignas(64) Base { virtual ~Base() { destroyed++; } };
struct Derived : Base { ~Derived() override { destroyed += 10; } };
MISTAKE(sound) {
    static Derived for_ever;
    { Derived brief; }
    return destroyed == 11 && large % (7 + zero) == -5 && large / -int64_t{7 + zero} == 714'285'714 &&
           -large % -(0x1'0000'0000 + zero) == 705'032'707;
}
)";

class Mistakes : public support::OnBothArches {
protected:
    Result run(const std::string& file, const std::string& text, const Arguments& more = {}) const {
        support::write_file(folder_ / file, text);
        return support::run_darter(
            Arguments{"run", "--arch", arch(), "--cpus", "2", "--with", file} + more,
            {.directory = folder_.path()});
    }

    // These are the ordinary kernel's own reports, so nothing is checked.
    Result make(const std::string& mistake, const Arguments& more = {}) const {
        return run("mine.cpp", KERNEL_MISTAKES,
                   Arguments{"--unchecked", "--deterministic", "-c", "run " + mistake} + more);
    }

    static std::string line_of(const std::string& mark) {
        const std::string before = KERNEL_MISTAKES.substr(0, KERNEL_MISTAKES.find("// " + mark));
        return fmt::format("mine.cpp:{}", std::ranges::count(before, '\n') + 1);
    }

    // What is the same on both architectures is tried on one.
    static bool is_left_to_the_other() { return arch() == "i386" && !support::full_tests(); }

    const support::TemporaryFolder folder_;
};
DARTER_ON_BOTH_ARCHES(Mistakes);

TEST_P(Mistakes, AHangLeadsWithTheOwnLinesOfSleepersAndSpinners) {
    const Result result = make("never_ends", {"--option", "watchdog=20", "--save", "hang.ktr"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err,
                ContainsRegex("hang: watchdog[^\n]*\n  " + line_of("SPINS") +
                              ": spinner runs on cpu 1, in spin_on\n  " + line_of("SLEEPS") +
                              ": napper/0 sleeps, waiting for: dawn"));
    EXPECT_THAT(result.err, ContainsRegex("thread napper/0 sleeps, waiting for: dawn \\(channel 0x"
                                          ".* tsleep\\+[0-9]+ at kernel/sched/sleep.cpp:[0-9]+\n"
                                          "[^\n]* nap\\+[0-9]+ at " +
                                          line_of("SLEEPS")));
    EXPECT_THAT(result.err, HasSubstr("the kernel hung"));
    EXPECT_THAT(result.err, Not(ContainsRegex("panic|thread idle|drain|uncertain|broken")));
    EXPECT_THAT(result.err, Not(ContainsRegex("\\+[0-9]+\n"))) << "a frame has no line";

    const size_t start = result.err.find("hang:");
    EXPECT_THAT(support::run_ktrdump({"--console", folder_ / "hang.ktr"}).err,
                HasSubstr(result.err.substr(start, result.err.find("darter:", start) - start)));
}

TEST_P(Mistakes, AnEndlessLoopStays) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    EXPECT_THAT(make("loops", {"--option", "watchdog=20"}).err,
                ContainsRegex("hang: [^\n]*\n  " + line_of("LOOPS")));
}

TEST_P(Mistakes, APanicAboutALockNamesItAndWhereItWasTaken) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    const std::pair<std::string, std::string> cases[] = {
        {"keeps", "brass is held\n  " + line_of("KEEPS") + ": shell took the spinlock brass"},
        {"naps_locked", "brass is held\n  " + line_of("NAPS") + ": shell panics[^\n]*\n  " +
                            line_of("GUARDS") + ": shell took .*inlined. +SpinGuard::SpinGuard at"},
        {"lends", "not hold copper\n  " + line_of("UNLOCKS") + ": thief/0 panics.*\n  " +
                      line_of("LOCKS") + ": shell took the mutex copper"},
        {"exits", "zinc is still held\n  " + line_of("LEAVES") + ": leaver/0 took the token zinc"},
        {"twice", "already holds tin\n  " + line_of("READS") + "[^\n]*\n  " + line_of("WRITES")}};
    for (const auto& [mistake, report] : cases)
        EXPECT_THAT(make(mistake).err, ContainsRegex("panic: [^\n]*" + report));
}

TEST_P(Mistakes, ALargeFrameCannotStepOverTheGuardPage) {
    for (const auto& [mistake, mark] : {std::pair{"big", "BIG"}, {"varying", "VARYING"}})
        EXPECT_THAT(make(mistake).err,
                    ContainsRegex("panic: stack overflow[^\n]*\n  " + line_of(mark) +
                                  ": shell panics, in " + mistake));
}

TEST_P(Mistakes, ACrashIsAFindingAtTheOwnLine) {
    std::vector<std::array<std::string, 4>> cases{{"divides", "undefined", "zero", "DIVIDES"}};
    if (!is_left_to_the_other())
        cases.insert(cases.end(), {{"null", "undefined", "null pointer", "NULL"},
                                   {"calls_null", "undefined", "null pointer", "CALLS"},
                                   {"pure", "panic", "pure virtual", "PURE"}});
    for (const auto& [mistake, kind, cause, mark] : cases) {
        const Result result = make(mistake, {"--", "--check", "--format=json"});
        const auto finding = nlohmann::json::parse(support::lines_of(result.out).at(0));
        EXPECT_EQ(finding.at("kind"), kind) << result;
        EXPECT_THAT(finding.at("summary").get<std::string>(), HasSubstr(cause));
        EXPECT_EQ(finding.at("events").at(0).at("source"), line_of(mark)) << result;
    }
}

TEST_P(Mistakes, DestructorsAndSignedDivisionWork) {
    const Result result = make("sound");
    EXPECT_EQ(result.status, 0) << result;
}

TEST_P(Mistakes, AProgramDividesLongNumbersAndMainNeedsNoReturn) {
    const Result result = run("divide.c", R"(#include "user.h"
        int main(int count, char** words) {
            volatile long long large = -5000000003LL;
            volatile unsigned long long huge = 18000000000000000007ULL;
            printf("%d %d %u %u%c\n", (int)(large / (count * 7)), (int)(large % (count * 7)),
                   (unsigned)(huge / (9000000000ULL * count)), (unsigned)(huge % (count * 1000)),
                   words[1] == 0 ? '.' : '?');
        })");
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, HasSubstr("-714285714 -5 2000000000 7."));
}

TEST_P(Mistakes, WhatCannotWorkIsRefusedWithItsCauseAndLine) {
    const std::array<std::string, 3> cases[] = {
        {"a.cpp", "int f(int x) { if (x) return 1; }", "does not return a value"},
        {"a.cpp", "int f(int x) { return x * 0.75; }", "floating point is not available"},
        {"a.cpp", "float f(float x) { return x + x; }", "floating point is not available"},
        {"a.cpp", "int* f() { return new int[3]; }", "no heap for new"},
        {"a.cpp", "thread_local int x; int f() { return x++; }", "thread-local variables are not"},
        {"a.cpp", "void f() { throw 1; }", "exceptions disabled"},
        {"a.cpp", "#include <vector>", "no standard library"}};
    for (const auto& [file, line, cause] : cases) {
        const Result result = run(file, "\n" + line + "\n", {"-c", "help"});
        EXPECT_EQ(result.status, 2) << result;
        EXPECT_THAT(result.err, AllOf(HasSubstr(cause), HasSubstr(file + ":2")));
    }
}

} // namespace
