// Checked code: each mistake in tests/programs/ is found at its line, and correct code is let be.

#include "tests/support/boot.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <regex>

namespace {

using namespace support;
using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string program_path(const std::string& file) {
    return source_path("tests/programs/" + file);
}

struct Program {
    std::string name;
    std::string kind;
    bool is_explored;
    std::vector<std::string> lines{};
};

// tests/programs/program.h describes the marks.
std::vector<Program> programs_in(const std::string& file) {
    const std::regex mark{R"(// (\w+): ([a-z-]+)(, explored)?$)"};
    std::vector<Program> programs;
    size_t number = 0;
    for (const std::string& line : lines_of(read_file(program_path(file)))) {
        number++;
        std::smatch found;
        if (!contains(line, "// ") || !std::regex_search(line, found, mark))
            continue;
        if (programs.empty() || programs.back().name != found[1])
            programs.push_back({found[1], found[2], found[3].matched});
        programs.back().lines.push_back(fmt::format("{}:{}", file, number));
    }
    return programs;
}

struct Verdict : Result {
    std::vector<json> findings{};
    json whole{}; // what explore wrote
};

class Checked : public OnBothArches {
protected:
    static Result darter(const std::string& command, const Arguments& arguments) {
        return run_darter(Arguments{command, "--arch", arch()} + arguments,
                          {.directory = program_path("")});
    }

    static Verdict check(const Arguments& arguments) {
        Verdict verdict{darter("run", arguments + Arguments{"--", "--check", "--format", "json"})};
        for (const std::string& line : lines_of(verdict.out)) {
            if (const json row = json::parse(line); row.contains("kind"))
                verdict.findings.push_back(row);
        }
        return verdict;
    }

    Verdict explore(const Arguments& arguments) const {
        const std::string path = folder_ / "verdict.json";
        write_file(path, "");
        Verdict verdict{darter("explore", arguments + Arguments{"--json", path})};
        if (verdict.status != 2) {
            verdict.whole = json::parse(read_file(path));
            verdict.findings = verdict.whole.at("findings");
        }
        return verdict;
    }

    // The text becomes a file of that name.
    Arguments with_text(const std::string& name, const std::string& text) const {
        write_file(folder_ / name, text);
        return {"--with", folder_ / name};
    }

    static Arguments companions_of(const std::string& file) {
        if (file == "faults.cpp")
            return {"--faults"};
        return file == "in_c.c" ? Arguments{"--with", "in_c.cpp"} : Arguments{};
    }

    // Without --full, the architectures take turns at a spread of the programs.
    static bool is_chosen(size_t number, size_t one_in) {
        return full_tests() || number % one_in == (arch() == "i386" ? 0 : one_in / 2);
    }

    void expect_found(const std::string& file, const Program& program) const {
        SCOPED_TRACE(program.name);
        const Arguments arguments =
            Arguments{"--with", file, "-c", "run " + program.name} + companions_of(file);
        const Verdict verdict = program.is_explored
                                    ? explore(arguments + Arguments{"--time", "120"})
                                    : check(arguments);
        EXPECT_EQ(verdict.status, 1) << verdict;
        ASSERT_THAT(verdict.findings, Not(IsEmpty())) << verdict;
        const json& first = verdict.findings.front();
        std::vector<std::string> sources;
        for (const json& event : first.at("events"))
            sources.push_back(event.at("source").is_null() ? "" : event.at("source"));
        EXPECT_EQ(first.at("kind"), program.kind) << first;
        ASSERT_THAT(sources, testing::IsSupersetOf(program.lines)) << first;
        EXPECT_THAT(program.lines, testing::Contains(sources.front())) << first;
    }

    static void expect_clean(const Result& result) {
        EXPECT_EQ(result.status, 0) << result;
        EXPECT_THAT(result.err, testing::ContainsRegex("No findings in [0-9]+ events\\.\n"));
    }

    // For what is the same on both architectures.
    static bool is_left_to_the_other() { return arch() == "i386" && !full_tests(); }

    const Arguments files_{"bounds.cpp",  "freed.cpp",   "leaks.cpp",
                           "sharing.cpp", "stuck.cpp",   "undefined.cpp",
                           "in_c.c",      "atomics.cpp", "interrupts.cpp"};
    const Arguments sound_{"--with", "sound.cpp", "--with", "sound_too.cpp"};
    const TemporaryFolder folder_;
};
DARTER_ON_BOTH_ARCHES(Checked);

TEST_P(Checked, EachMistakeIsFoundFirstAndAtItsLine) {
    size_t count = 0;
    for (const std::string& file : files_) {
        for (const Program& program : programs_in(file)) {
            if (is_chosen(count++, 24))
                expect_found(file, program);
        }
    }
    EXPECT_GE(count, 80U);
}

TEST_P(Checked, NoMendedTwinIsAccused) {
    size_t count = 0;
    for (const std::string& file : files_) {
        if (!is_chosen(count++, files_.size()))
            continue;
        SCOPED_TRACE(file);
        const Arguments twins =
            with_text("mended_" + file,
                      fmt::format("#define MENDED 1\n#include \"{}\"\n", program_path(file))) +
            companions_of(file);
        expect_clean(darter("run", twins));
        for (const Program& program : full_tests() ? programs_in(file) : std::vector<Program>{}) {
            const Verdict verdict = explore(twins + Arguments{"--schedules", "300", "--time", "120",
                                                              "-c", "run " + program.name});
            EXPECT_EQ(verdict.status, 0) << program.name << verdict;
        }
    }
}

TEST_P(Checked, EachMistakeOnAnErrorPathIsFoundAndNoMendedTwinIsAccused) {
    size_t count = 0;
    for (const Program& program : programs_in("faults.cpp")) {
        if (full_tests() || (count++ == 0 && arch() == "i386"))
            expect_found("faults.cpp", program);
    }
    if (!full_tests())
        return;
    const Arguments twins =
        with_text("mended.cpp",
                  fmt::format("#define MENDED 1\n#include \"{}\"\n", program_path("faults.cpp")));
    for (const std::string name : {"unchecked_null", "first_forgotten", "two_failures",
                                   "enter_ignored", "failed_write_trusted", "flag_before_data"}) {
        const Verdict verdict =
            explore(twins + Arguments{"--faults", "--time", "120", "-c", "run " + name});
        EXPECT_EQ(verdict.status, 0) << name << verdict;
        EXPECT_EQ(verdict.whole.at("complete"), true) << name << verdict;
    }
}

TEST_P(Checked, AFailureIsToldAndItsScheduleReplaysIt) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    const std::tuple<std::string, std::string, std::string> cases[] = {
        {"flag_before_data", "1 power cut, 1 lost write and", "a write is lost"},
        {"enter_ignored", "1 failed allocation and", "zalloc fails"},
        {"failed_write_trusted", "1 disk error and", "fails, yet is done"}};
    for (const auto& [name, makeup, told] : std::span{cases}.first(full_tests() ? 3 : 1)) {
        const Verdict verdict =
            explore({"--with", "faults.cpp", "--faults", "--time", "120", "-c", "run " + name});
        ASSERT_THAT(verdict.out, HasSubstr(makeup)) << verdict;
        EXPECT_THAT(verdict.out, ContainsRegex("faults.cpp:[0-9]+ .*" + told));
        if (!full_tests())
            continue;
        const Arguments words = verdict.whole.at("replay");
        const std::string pack = folder_ / "fault.replay";
        const Arguments replay{words.begin() + 1, words.end()};
        EXPECT_EQ(
            run_darter(replay + Arguments{"--pack", pack}, {.directory = program_path("")}).status,
            1);
        const Result again = run_darter({"run", "--replay", pack});
        EXPECT_EQ(again.status, 1);
        EXPECT_THAT(again.err, HasSubstr("returns false"));
    }
}

TEST_P(Checked, ASearchWithFaultsClaimsOnlyWhatItHasRun) {
    if (!full_tests())
        GTEST_SKIP();
    const Arguments retries{"--with", "faults.cpp", "--time", "120", "-c", "run tries_again"};
    EXPECT_EQ(explore(retries).whole.at("schedules"), 1);
    for (const Arguments& limit :
         {Arguments{"--most-faults", "3"}, Arguments{"--faults", "--schedules", "4"}}) {
        const Verdict verdict = explore(retries + limit);
        EXPECT_THAT(verdict.out, HasSubstr("every schedule with up to 3 failures, in 4 schedules"));
        EXPECT_EQ(verdict.whole.at("complete"), false);
        EXPECT_EQ(verdict.whole.at("preemptions"), nullptr);
        EXPECT_EQ(verdict.whole.at("with_failures").at("failures"), 3);
    }
    const Result unreached =
        darter("run", {"--with", "faults.cpp", "--schedule", "0a2@1", "-c", "run tries_again"});
    EXPECT_THAT(unreached.err, HasSubstr("does not fit"));
    EXPECT_EQ(darter("explore", retries + Arguments{"--faults", "--seeds", "2"}).status, 2);
}

TEST_P(Checked, TheDiskInMemoryLosesJustTheWritesThatItIsToldTo) {
    if (full_tests())
        expect_clean(darter("run", {"--with", "memory_disk.cpp"}));
}

TEST_P(Checked, OrdinaryCodeOfManyShapesIsLetBe) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    expect_clean(darter("run", sound_));
    if (!full_tests())
        return;
    for (const Arguments& more :
         {Arguments{"--cpus", "1"}, Arguments{"--cpus", "16"}, Arguments{"--mem", "32"},
          Arguments{"-c", "run classes &; length 123; run arguments; ktr show 5; zones; locks"}})
        expect_clean(darter("run", sound_ + more));
}

TEST_P(Checked, EveryFormatNamesTheVariableOfAnAccess) {
    ONLY_IN_FULL_TESTS();
    const std::string capture = folder_ / "capture";
    ASSERT_EQ(darter("run", sound_ + Arguments{"-c", "run names", "--save", capture}).status, 0);
    const auto has_names =
        AllOf(HasSubstr("table[2].count"), HasSubstr("12 bytes into an item of the zone things"));
    for (const char* format : {"text", "json", "csv", "perfetto"})
        EXPECT_THAT(run_ktrdump({"-a", "--format", format, capture}).out, has_names) << format;
    ASSERT_EQ(run_ktrdump({"--format", "ctf", "-o", folder_ / "ctf", capture}).status, 0);
    EXPECT_THAT(run({"grep", "-rah", "", folder_ / "ctf"}).out, has_names);
}

TEST_P(Checked, ARunThatHidesAccessesIsNotCalledClean) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    const Result result =
        darter("run", {"--with", "long.cpp", "-c", "run long; ktr disable *; run long"});
    EXPECT_THAT(result.err, AllOf(HasSubstr("incomplete"), Not(HasSubstr("No findings"))));
}

// With this little memory, a ring holds far fewer events than the loops log.
TEST_P(Checked, ALongLoopLosesNoAccessOrIsCalledTooLong) {
    ONLY_IN_FULL_TESTS();
    const Arguments small{"--with", "long.cpp", "--mem", "32", "-c"};
    const Result patient = darter("run", small + Arguments{"run long 60000"});
    expect_clean(patient);
    EXPECT_EQ(std::ranges::count_if(lines_of(patient.out),
                                    [](const auto& row) { return contains(row, "VAR=last "); }),
              60000);
    for (const char* command : {"run long-locked 60000", "run long-undisturbed 60000"}) {
        const Result result = darter("run", small + Arguments{command});
        EXPECT_EQ(result.status, 1);
        EXPECT_THAT(result.err, AllOf(HasSubstr("too long to check"), Not(HasSubstr("No findings")),
                                      Not(HasSubstr("did not send"))));
    }
}

TEST_P(Checked, ASilentLoopIsStoppedThoughItIsPreempted) {
    ONLY_IN_FULL_TESTS();
    const Result result = darter("run", {"--with", "long.cpp", "-c", "run endless"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, AllOf(HasSubstr("stopped as hung"), HasSubstr("long.cpp:1"),
                                  Not(HasSubstr("No findings"))));
}

TEST_P(Checked, AStuckLoopNamesOnlyWhatItReadsAndAStoryNamesPointersToLocals) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    const Verdict verdict = explore(with_text("wait.cpp", fmt::format(R"(#include "{}"
        int before;
        Atomic<Atomic<int>*> waiter;
        void wait(void*) {{
            Atomic<int> flag{{before}};
            waiter.store(&flag, release);
            while (flag.load(acquire) == 0) {{}}
        }}
        PROGRAM(waits) {{
            thread_join(*thread_spawn("waiter", wait));
            return true;
        }})",
                                                                      program_path("program.h"))));
    EXPECT_THAT(verdict.out, AllOf(HasSubstr("waiting for a change to the local flag\n"),
                                   HasSubstr("stores waiter=&flag")));
}

TEST_P(Checked, ALockInAssemblyIsRefusedWithItsLineAndARemedy) {
    const Result result = darter("run", with_text("lock.cpp", R"(void take(int* lock, int one) {
        asm volatile("xchgl %0, %1" : "+m"(*lock), "+r"(one));
    })"));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, AllOf(HasSubstr("lock.cpp:2"), HasSubstr("inline assembly"),
                                  HasSubstr("Atomic<T>")));
}

TEST_P(Checked, AGuardWithNoNameIsRefusedButOtherIdleStatementsAreNot) {
    if (is_left_to_the_other())
        GTEST_SKIP();
    const auto build = [&](const std::string& statement) {
        return darter("run",
                      with_text("idle.cpp", fmt::format("#include \"{}\"\nSpinlock lock{{\"a\"}};\n"
                                                        "PROGRAM(idle) {{ {}; return true; }}\n",
                                                        program_path("program.h"), statement)));
    };
    const Result guard = build("SpinGuard{lock}");
    EXPECT_EQ(guard.status, 2);
    EXPECT_THAT(guard.err, AllOf(HasSubstr("idle.cpp:3"), HasSubstr("a guard with no name")));
    const Result sum = build("zero + 1");
    EXPECT_EQ(sum.status, 0) << sum;
    EXPECT_THAT(sum.err, HasSubstr("warning: expression result unused"));
}

} // namespace
