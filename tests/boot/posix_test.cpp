// POSIX threads programs. Each file of tests/programs/posix/ is right as it stands, and the host's
// own compiler and C library say what it must print. With WRONG defined it has one mistake, and a
// comment with the kind of finding marks a line that the finding must name.

#include "tests/support/boot.h"

#include <filesystem>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <regex>

namespace {

using namespace support;
using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string text_of(const std::string& program) {
    return read_file(source_path("tests/programs/posix/" + program + ".c"));
}

// The lines keep their numbers.
std::string wrong_twin(const std::string& program) {
    const std::string text = text_of(program);
    return "#define WRONG" + text.substr(text.find('\n'));
}

std::vector<std::string> programs(std::vector<std::string> unless_full) {
    if (!full_tests())
        return unless_full;
    std::vector<std::string> all;
    for (const auto& file :
         std::filesystem::directory_iterator{source_path("tests/programs/posix")})
        all.push_back(file.path().stem());
    std::ranges::sort(all);
    return all;
}

class Posix : public OnBothArches {
protected:
    Result darter(const std::string& command, const std::string& text,
                  const Arguments& more = {}) const {
        write_file(folder_ / "test.c", text);
        return run_darter(Arguments{command, "--arch", arch(), "--with", "test.c"} + more,
                          {.directory = folder_.path()});
    }

    json explore(const std::string& text, const std::string& schedules, int status) const {
        const Result result = darter(
            "explore", text, {"--time", "200", "--schedules", schedules, "--json", "verdict"});
        EXPECT_EQ(result.status, status) << result;
        json verdict = json::parse(read_file(folder_ / "verdict"));
        verdict["text"] = result.out;
        return verdict;
    }

    std::string printed_on_host(const std::string& text) const {
        write_file(folder_ / "host.c", text);
        const Result result =
            run({"sh", "-ec", "cc -w -std=gnu99 -fpermissive -pthread host.c -lm; ./a.out"},
                {.directory = folder_.path()});
        EXPECT_EQ(result.status, 0) << result;
        return result.out;
    }

    static bool is_left_to_the_other() { return !full_tests() && arch() == "i386"; }

    TemporaryFolder folder_;
};
DARTER_ON_BOTH_ARCHES(Posix);

TEST_P(Posix, ARightProgramPrintsTheSameAsOnTheHostAndGetsNoFinding) {
    for (const std::string& name :
         programs({"library", arch() == "i386" ? "singleton" : "stencil"})) {
        SCOPED_TRACE(name);
        const std::string text = text_of(name);
        const Result here = darter("run", text);
        EXPECT_EQ(here.status, 0) << here.err;
        EXPECT_THAT(here.err, HasSubstr(" free\n" + printed_on_host(text) + "\nNo findings"));
        if (full_tests())
            explore(text, name == "crowd" ? "20" : "400", 0);
    }
}

TEST_P(Posix, AWrongProgramIsCaughtAtItsLine) {
    const std::regex mark{"[;)] // ([a-z-]+)\n"};
    for (const std::string& name : programs({arch() == "i386" ? "turns" : "cut_short"})) {
        SCOPED_TRACE(name);
        const std::string text = wrong_twin(name);
        std::smatch found;
        if (!std::regex_search(text, found, mark)) {
            EXPECT_THAT(text_of(name), Not(HasSubstr("WRONG")));
            continue;
        }
        const json verdict = explore(text, "400", 1);
        ASSERT_FALSE(verdict.at("findings").empty());
        const json& first = verdict.at("findings").at(0);
        const auto line = 1 + std::count(text.begin(), text.begin() + found.position(), '\n');
        EXPECT_EQ(first.at("kind"), found[1].str()) << first;
        EXPECT_THAT(first.at("events").dump(), HasSubstr(fmt::format("\"test.c:{}\"", line)));
    }
}

TEST_P(Posix, ExitKillExecForkSbrkAndFaultsAreRightAmongThreads) {
    const Result result = run_darter({"run", "--arch", arch(), "--cpus", "3", "--unchecked",
                                      "--with", source_path("tests/programs/threads.c"), "-c",
                                      "ktr disable *; zones; exec threads; zones"});
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, HasSubstr("threads: 0 failed"));
    EXPECT_THAT(result.err, HasSubstr(": stack overflow"));
    std::vector<std::string> free_pages = lines_of(result.err);
    std::erase_if(free_pages,
                  [](const std::string& line) { return !line.starts_with("free pages"); });
    ASSERT_EQ(free_pages.size(), 2U);
    EXPECT_EQ(free_pages[0], free_pages[1]);
}

// Two processes run at once, so their locks lie at the same addresses.
TEST_P(Posix, ASavedCaptureNamesTheLocksAndBothCallersWhenTheProgramIsGone) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    const Result saved =
        darter("run", wrong_twin("bank"),
               {"--unchecked", "--seed", "0", "--cpus", "1", "--save", "capture", "-c",
                "ktr enable user_* sched_* spin_* mutex_* test_*; exec sh -c 'test & test; wait'"});
    ASSERT_EQ(saved.status, 0) << saved;
    std::filesystem::remove(folder_ / "test.c");
    const auto read = [&](const Arguments& flags) {
        return run_ktrdump(flags + Arguments{folder_ / "capture"}).out;
    };
    EXPECT_THAT(read({"-a", "--names"}),
                ContainsRegex("teller\\+[0-9]+ +transfer\\+[0-9]+ +user_take .*"
                              "LOCK=accounts\\[1\\].lock KIND=pthread_mutex"));
    EXPECT_THAT(read({"--locks"}), ContainsRegex("\n +4 .* accounts\\[0\\].lock"));
    EXPECT_THAT(read({"--check"}), HasSubstr("transfer+"));
    EXPECT_THAT(read({"--check"}), HasSubstr("are taken in both orders"));
    for (const std::string format : {"html", "perfetto"})
        EXPECT_THAT(read({"--format", format}), HasSubstr("accounts[1].lock")) << format;
}

TEST_P(Posix, AContendedMutexBecomesAFutexASleepAndASwitch) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    const Result result =
        darter("run", text_of("counter"), {"--", "-sqip", "--names", "--thread", "count/*"});
    std::string names;
    for (const std::string& row : lines_of(result.out)) {
        if (contains(row, "user_contend") || contains(row, "NAME=umtx_sleep ARG") ||
            contains(row, "WHY=umtx") || contains(row, "STATE=sleep"))
            names += row.substr(row.find_first_not_of(" 0123456789"), 12) + ";";
    }
    EXPECT_THAT(names, ContainsRegex("user_contend;.*syscall_ente;.*sched_sleep ;.*sched_switch"));
}

TEST_P(Posix, WhatTheLibraryLacksIsNamed) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    for (const auto& [text, name] :
         {std::pair{"#include <signal.h>\nint main() {}", "<signal.h>"},
          std::pair{"#include <pthread.h>\nint main() { pthread_cancel(1); }", "pthread_cancel"},
          std::pair{"#include <pthread.h>\nint main() { return SCHED_RR; }", "SCHED_RR"}}) {
        const Result result = darter("run", text);
        EXPECT_EQ(result.status, 2) << result;
        EXPECT_THAT(result.err,
                    ContainsRegex(fmt::format("library has no {}.*docs/posix.md", name)));
    }
}

TEST_P(Posix, EachWayToEndBadlyIsAFindingAndMemoryLeftOverIsANote) {
    ONLY_IN_FULL_TESTS();
    const std::string start = "#include <stdlib.h>\n#include <string.h>\n#include <pthread.h>\n"
                              "void* p; pthread_mutex_t m; int main() {\n";
    for (const auto& [body, summary] :
         {std::pair{"exit(3);", "failed: the program exits with status 3"},
          std::pair{"abort();", "failed: the program aborts"},
          std::pair{"strlen(p);", "failed: the program crashes: a null pointer"},
          std::pair{"main();", "failed: the program crashes: stack overflow"},
          std::pair{"p = malloc(1); free(p); free(p);", "use-after-free: a double free"},
          std::pair{"free(&p);", "undefined: a pointer is freed that did not come from malloc"},
          std::pair{"char a[4]; strcpy(a, \"four\");", "just past the end of the local a"},
          std::pair{"pthread_mutex_t l; pthread_mutex_lock(&l);", "was never initialised"},
          std::pair{"pthread_mutex_destroy(&m); pthread_mutex_lock(&m);",
                    "after it was destroyed"}}) {
        const Result result = darter("run", start + body + "}\n");
        EXPECT_EQ(result.status, 1) << result.err;
        EXPECT_THAT(result.err,
                    ContainsRegex(fmt::format("{}.*at test.c:[45].*1 finding", summary)));
    }
    const json kept = explore(start + "p = malloc(24);}\n", "5", 0);
    EXPECT_THAT(kept.at("text"),
                HasSubstr("24 bytes in 1 block were still allocated, at test.c:5"));
    const Result failing = darter("explore", start + "*(char*)malloc(1) = 0;}\n", {"--faults"});
    EXPECT_THAT(failing.out, HasSubstr("malloc fails")) << failing;
}

TEST_P(Posix, AVerdictSaysWhatWasLeftOut) {
    ONLY_IN_FULL_TESTS();
    const std::string threads = R"(#include <pthread.h>
        #include <stdio.h>
        #include <unistd.h>
        pthread_mutex_t m; long n;
        void* add(void* p) {
            for (int i = 0; i < ROUNDS; i++) { pthread_mutex_lock(&m); n++; pthread_mutex_unlock(&m); }
            return p;
        }
        int main() { pthread_t t; FIRST; pthread_create(&t, 0, add, 0); add(0); pthread_join(t, 0); printf("%ld\n", n); })";
    const std::string is_long = "#define ROUNDS 100000\n#define FIRST\n" + threads;
    const Result ran = darter("run", is_long, {"--", "--check"});
    EXPECT_EQ(ran.status, 0) << ran;
    EXPECT_THAT(ran.err, HasSubstr("200000\n"));
    EXPECT_THAT(ran.out, HasSubstr("first 250,000 steps were checked"));
    for (const auto& [text, words] :
         {std::pair{is_long, "run for only 1,000 steps"},
          std::pair{"#define ROUNDS 1\n#define FIRST if (fork()) wait(0)\n" + threads,
                    "a second was not"}}) {
        const json verdict = explore(text, "20", 0);
        EXPECT_THAT(verdict.at("text"), HasSubstr(words));
        EXPECT_EQ(verdict.at("complete"), false);
        EXPECT_EQ(verdict.at("preemptions"), nullptr);
    }
}

// Two threads that take a mutex N times each can do so in (2N)! / (N! N!) orders, and with a
// semaphore there are as many. Each order has another outcome, and the search must find any of
// them.
TEST_P(Posix, TheSearchReachesEveryOrderOfTheHolds) {
    ONLY_IN_FULL_TESTS();
    const auto program = [](bool has_mutex, int forbidden) {
        return fmt::format(R"(#include <assert.h>
            #include <pthread.h>
            #include <semaphore.h>
            pthread_mutex_t m; sem_t s; int order;
            void* add(void* bit) {{
                for (int i = 0; i < 2; i++) {{ {}; order = 2 * order + (bit != 0); {}; }}
                return bit;
            }}
            int main() {{
                pthread_t t; sem_init(&s, 0, 1); pthread_create(&t, 0, add, &t); add(0);
                pthread_join(t, 0); assert(order != {});
            }})",
                           has_mutex ? "pthread_mutex_lock(&m)" : "sem_wait(&s)",
                           has_mutex ? "pthread_mutex_unlock(&m)" : "sem_post(&s)", forbidden);
    };
    for (const bool has_mutex : {true, false}) {
        for (const int order : {0b0011, 0b0101, 0b0110, 0b1001, 0b1010, 0b1100})
            explore(program(has_mutex, order), "2000", 1);
        const json none = explore(program(has_mutex, 0b0111), "2000", 0);
        EXPECT_EQ(none.at("complete"), true);
        EXPECT_TRUE(!has_mutex || none.at("schedules") == 6) << none;
    }
}

// The program makes wild reports, in a kernel that has the checker.
TEST_P(Posix, NoReportPanicsTheKernelOrPassesForAnEventOfItsOwn) {
    ONLY_IN_FULL_TESTS();
    const Result result =
        darter("run", "int main() {}\n",
               {"--cpus", "2", "--timeout", "200", "-c", "exec fuzz 6000; exec echo still here",
                "--", "--format", "json", "--event", "user_*", "--event", "check_[rw]*"});
    EXPECT_THAT(result.err, HasSubstr("still here"));
    size_t reported = 0;
    for (const std::string& line : lines_of(result.out)) {
        const json row = json::parse(line);
        if (!row.contains("id") || !(row.at("file") == "kernel/proc/report.cpp" ||
                                     row.at("file") == "kernel/check/program_events.cpp"))
            continue;
        reported++;
        EXPECT_TRUE(row.at("caller1").is_null()) << row;
        const json& fields = row.at("args");
        const std::string address =
            fields.value("LOCK", fields.value("ADDR", fields.value("CHAN", "0")));
        EXPECT_LT(std::stoull(address, nullptr, 16), arch() == "i386" ? 3ULL << 30 : 1ULL << 47);
    }
    EXPECT_GT(reported, 0U);
}

} // namespace
