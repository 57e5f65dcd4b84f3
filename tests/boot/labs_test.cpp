// Every lab's grader against the answers in its solutions/. A student copy has no solutions, and
// skips what needs them.

#include "tests/support/labs.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <gmock/gmock.h>
#include <map>
#include <nlohmann/json.hpp>

namespace {

using namespace support;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

// The limit on time is out of the way, so that a busy host gets the same verdict.
Result explore(const std::string& answer, const Arguments& flags) {
    return run(Arguments{build_path("bin/darter"), "explore", "--lab", answer, "--time", "600"} +
                   flags,
               {.timeout = seconds{900}});
}

// The folders of the labs, by name. They are read from the tree, so that a lab whose grader is
// missing fails.
std::map<std::string, std::string> lab_folders() {
    std::map<std::string, std::string> folders;
    for (const auto& entry : fs::directory_iterator{source_path("labs")}) {
        const std::string folder = entry.path().filename();
        if (entry.is_directory() && folder != "runner")
            folders[folder.substr(folder.find('-') + 1)] = "labs/" + folder;
    }
    return folders;
}

std::vector<std::string> lab_names() {
    const char* only = std::getenv("DARTER_LAB");
    std::vector<std::string> names;
    for (const auto& [name, folder] : lab_folders()) {
        if (only == nullptr || name == only)
            names.push_back(name);
    }
    return names;
}

class EachLab : public testing::TestWithParam<std::string> {
protected:
    static std::string solutions() {
        return source_path(lab_folders().at(GetParam()) + "/solutions");
    }

    // One has threads and locks, one a user program, and one changes the kernel's own files.
    static bool is_always_graded() {
        return std::getenv("DARTER_LAB") != nullptr || GetParam() == "deadlock" ||
               GetParam() == "syscall" || GetParam() == "lazy";
    }

    std::string patch(const std::string& variant) const {
        return solutions() + "/" + variant + ".patch";
    }

    std::vector<std::string> variants(const std::string& prefix) const {
        std::vector<std::string> names;
        for (const auto& entry : fs::directory_iterator{solutions()}) {
            if (entry.path().extension() == ".patch" &&
                entry.path().stem().string().starts_with(prefix))
                names.push_back(entry.path().stem());
        }
        std::sort(names.begin(), names.end());
        return names;
    }

    void expect_grade(const std::string& variant, int status, const std::string& text) const {
        const Arguments grade{"grade", GetParam() + ":" + variant};
        const Result first = darter_lab(full_tests() ? grade : grade + Arguments{"--seeds", "1"});
        EXPECT_EQ(first.status, status) << variant << "\n" << first;
        EXPECT_THAT(first.out, HasSubstr(text)) << variant;
        EXPECT_THAT(first.out, Not(HasSubstr("the answer builds"))) << variant;
        const bool repeated = full_tests() && (variant == "starter" || variant == "solution");
        for (int again = 0; repeated && again < 4; again++)
            EXPECT_EQ(darter_lab(grade).out, first.out) << variant;
    }

    void expect_rejection(const std::string& variant) const {
        constexpr std::string_view EXPECT = "Expect: ";
        for (const std::string& line : lines_of(read_file(patch(variant)))) {
            if (line.starts_with(EXPECT))
                return expect_grade(variant, 1, line.substr(EXPECT.size()));
        }
        ADD_FAILURE() << patch(variant) << " does not say what to expect";
    }
};

TEST_P(EachLab, StartsAndNamesItsHandout) {
    const TemporaryFolder folder;
    const Result started = darter_lab({"start", GetParam(), "--into", folder.path()});
    ASSERT_EQ(started.status, 0) << started;
    const std::string handout = lab_folders().at(GetParam()) + "/README.md";
    EXPECT_THAT(started.out, HasSubstr(handout));
    EXPECT_THAT(read_file(source_path(handout)), HasSubstr("## Questions"));
}

TEST_P(EachLab, RightAnswersPassAndWrongOnesFailForTheirOwnReason) {
    if (!has_solutions())
        GTEST_SKIP() << "this is a student copy";
    const std::vector<std::string> right = variants("right-");
    const std::vector<std::string> wrong = variants("wrong-");
    ASSERT_GE(right.size(), 1U);
    ASSERT_GE(wrong.size(), 2U);
    if (full_tests() || is_always_graded()) {
        expect_grade("solution", 0, "Score: 100/100");
        expect_rejection(wrong[0]);
    }
    if (!full_tests()) {
        // A change to the kernel must not leave the others behind unnoticed.
        const TemporaryFolder folder;
        for (const std::string& variant : variants("")) {
            const Result made =
                darter_lab({"start", GetParam() + ":" + variant, "--into", folder / variant});
            EXPECT_EQ(made.status, 0) << made;
        }
        return;
    }
    expect_grade("starter", 1, "FAIL");
    for (const std::string& variant : right)
        expect_grade(variant, 0, "Score: 100/100");
    for (size_t i = 1; i < wrong.size(); i++)
        expect_rejection(wrong[i]);
}

TEST_P(EachLab, TheExplorerFindsNothingInARightAnswer) {
    if (!has_solutions() || !full_tests())
        GTEST_SKIP() << "this needs the solutions, and --full";
    for (const std::string& variant : variants("right-") + Arguments{"solution"}) {
        const Result result = explore(GetParam() + ":" + variant, {"--schedules", "40"});
        EXPECT_EQ(result.status, 0) << variant << "\n" << result;
    }
}

INSTANTIATE_TEST_SUITE_P(Labs, EachLab, testing::ValuesIn(lab_names()), [](const auto& lab) {
    std::string name = lab.param;
    std::replace(name.begin(), name.end(), '-', '_');
    return name;
});

struct PlantedFault {
    std::string lab;
    std::string kind;
    std::string source; // of the finding's first event
};

class StarterOf : public testing::TestWithParam<PlantedFault> {};

TEST_P(StarterOf, FailsAtTheStudentsLineWithAShortStoryAndItsSolutionDoesNot) {
    const auto& [lab, kind, source] = GetParam();
    const TemporaryFolder folder;
    const Result found =
        explore(lab + ":starter", {"--schedules", "200", "--json", folder / "json"});
    ASSERT_EQ(found.status, 1) << found;
    const auto finding = nlohmann::json::parse(read_file(folder / "json"))["findings"].at(0);
    EXPECT_EQ(finding["kind"], kind) << found;
    EXPECT_THAT(finding["events"].at(0)["source"].get<std::string>(),
                testing::MatchesRegex(source));

    const std::vector<std::string> lines = lines_of(found.out);
    const auto heading = std::ranges::find_if(
        lines, [](const std::string& line) { return line.starts_with("    line "); });
    const auto length = std::find(heading, lines.end(), "") - heading;
    EXPECT_THAT(length, testing::AllOf(testing::Ge(3), testing::Le(20))) << found;

    if (has_solutions() && full_tests()) {
        const Result sound = explore(lab + ":solution", {"--schedules", "60"});
        EXPECT_EQ(sound.status, 0) << sound;
    }
}

INSTANTIATE_TEST_SUITE_P(
    Labs, StarterOf,
    testing::Values(PlantedFault{"race", "race", "work/race/box_office.cpp:18"},
                    PlantedFault{"deadlock", "lock-order", "work/deadlock/bank.cpp:1[56]"},
                    PlantedFault{"tokens", "token-lost", "work/tokens/name_cache.cpp:20"},
                    PlantedFault{"wakeup", "stuck", "work/wakeup/mailbox.cpp:(11|23)"}),
    [](const auto& fault) { return fault.param.lab; });

TEST(Course, AnAuditRejectsAMutantAndNamesTheCheck) {
    if (!has_solutions())
        GTEST_SKIP() << "this is a student copy";
    const Result audit = darter_lab({"audit", "events", "--only", "early exit"});
    EXPECT_EQ(audit.status, 0) << audit;
    EXPECT_THAT(audit.out, HasSubstr("1 mutants: 1 rejected"));
    EXPECT_THAT(audit.out, HasSubstr("It fails \"the prices are unchanged\""));
}

TEST(Course, ASearchEndsThoughItsSceneGetsStuck) {
    if (!has_solutions())
        GTEST_SKIP() << "this is a student copy";
    const Result result = explore("buffers:wrong-wakes-nobody",
                                  {"-c", "run buffers-fill; explore; run buffers-full"});
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, HasSubstr("stuck: no thread can go on"));
}

TEST(Course, AWorkloadWithNoPlaceToSwitchHasOneSchedule) {
    const Result result = explore("events:starter", {"-c", "run answers"});
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.out, HasSubstr("the only schedule"));
}

TEST(Course, EveryLinkOfTheIndexAndTheHandoutsLeadsToAFile) {
    std::vector<std::string> pages{"docs/labs/README.md", "docs/labs/instructors.md"};
    for (const auto& [name, folder] : lab_folders())
        pages.push_back(folder + "/README.md");
    size_t handouts = 0;
    for (const std::string& page : pages) {
        const std::string text = read_file(source_path(page));
        for (size_t at = 0; (at = text.find("](", at)) != std::string::npos;) {
            at += 2;
            const std::string link = text.substr(at, text.find_first_of(")#", at) - at);
            const fs::path target = fs::path{source_path(page)}.parent_path() / link;
            EXPECT_TRUE(contains(link, "://") || fs::exists(target)) << page << ": " << link;
            handouts += page == pages[0] && link.starts_with("../../labs/") ? 1 : 0;
        }
    }
    EXPECT_GE(handouts, 17U);
}

TEST(Course, EveryOldPathOfALabsHeaderStillLeadsToIt) {
    const std::string old_paths = source_path("compat/include/kernel/labs");
    size_t headers = 0;
    for (const auto& entry : fs::recursive_directory_iterator{old_paths}) {
        if (entry.path().parent_path() != old_paths) {
            const std::string lab = lab_folders().at(entry.path().parent_path().filename());
            const std::string name = entry.path().filename();
            EXPECT_EQ(read_file(entry.path()), "#include <" + name + ">\n");
            EXPECT_TRUE(fs::exists(fs::path{source_path(lab)} / "harness" / name)) << name;
            headers++;
        }
    }
    EXPECT_EQ(headers, 9U);
}

TEST(Course, NoFloodOfMessagesHidesAnIncludeFromOutside) {
    const TemporaryFolder folder;
    write_file(folder / "secret.h", "int the_secret = ;\n");
    // Both the messages and the list of headers pass 1 MiB before the secret is included.
    std::string flood = "#define LONG \"kernel" + std::string(250, '/') + "labs/dice.h\"\n";
    for (int line = 0; line < 5000; line++)
        flood += "#include LONG\n#pragma message(LONG)\n";
    write_file(folder / "box_office.cpp", flood + "#include \"" + folder / "secret.h" + "\"\n");
    const Result graded = darter_lab({"grade", "race", "--from", folder.path()});
    EXPECT_EQ(graded.status, 1) << graded;
    EXPECT_THAT(graded.out, HasSubstr("secret.h: name each header from the top of the tree"));
    EXPECT_THAT(graded.out, Not(HasSubstr("the_secret")));
}

TEST(Course, NoAnswerCanIncludeASolution) {
    const TemporaryFolder folder;
    write_file(folder / "box_office.cpp", "#include \"labs/03-race/solutions/solution.patch\"\n");
    EXPECT_THAT(darter_lab({"grade", "race", "--from", folder.path()}).out,
                HasSubstr("solution.patch' file not found"));
}

TEST(Course, AFailureIsInTheJsonAndItsReplayRepeatsIt) {
    const TemporaryFolder folder;
    write_file(folder / "secret", "a secret");
    const Result graded = darter_lab({"grade", "race:starter", "--seeds", "1", "--private-seeds",
                                      folder / "secret", "--json", folder / "results.json"});
    ASSERT_EQ(graded.status, 1) << graded;
    const auto results = nlohmann::json::parse(read_file(folder / "results.json"));
    EXPECT_EQ(results["score"], 10);
    const std::string output = results["tests"][1]["output"];
    EXPECT_THAT(output, Not(HasSubstr("--seed 1 ")));

    const size_t audit = output.find("SHOW=");
    const std::string replay = output.substr(output.find("Replay: ") + std::strlen("Replay: "));
    const Result replayed = run({"sh", "-c", replay});
    EXPECT_EQ(replayed.status, 1) << replayed;
    EXPECT_THAT(replayed.out, HasSubstr(output.substr(audit, output.find(" (", audit) - audit)));
}

} // namespace
