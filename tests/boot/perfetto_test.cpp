// The Perfetto export in Perfetto's own trace processor, held against the capture's rows.

#include "tests/support/boot.h"

#include <filesystem>
#include <gmock/gmock.h>

namespace {

using namespace support;
using testing::ElementsAre;
using testing::IsEmpty;

// Where `./darter test --full` has put it, or nothing.
std::string perfetto_folder() {
    std::error_code absent;
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator{build_path("perfetto"), absent}) {
        if (entry.path().filename() == "trace_processor.wasm")
            return entry.path().parent_path();
    }
    return "";
}

class Perfetto : public testing::Test {
protected:
    void SetUp() override {
        ONLY_IN_FULL_TESTS();
        if (perfetto_folder().empty())
            GTEST_SKIP() << "Perfetto is not installed";
    }

    Trace record(const std::string& commands, int copies = 1) {
        Trace trace = boot("x86_64", commands, {"--seed", "3", "--save", folder_ / "capture"});
        EXPECT_EQ(trace.status, 0) << trace;
        std::string capture;
        for (int copy = 0; copy < copies; copy++)
            capture += read_file(folder_ / "capture");
        const Result exported = run_ktrdump({"--format", "perfetto", "-o", folder_ / "export", "-"},
                                            {.input = capture});
        EXPECT_EQ(exported.status, 0) << exported;
        return trace;
    }

    std::vector<std::string> query(const std::string& sql) const {
        const Result result = run({"node", source_path("tests/perfetto/query.js"),
                                   perfetto_folder(), folder_ / "export", sql});
        EXPECT_EQ(result.status, 0) << result;
        return lines_of(result.out);
    }

    void expect_no_complaint() const {
        EXPECT_THAT(query("select name from stats where value > 0 and severity != 'info'"),
                    IsEmpty());
    }

private:
    TemporaryFolder folder_;
};

// A deterministic run's ticks are nanoseconds.
TEST_F(Perfetto, HasEachThreadSwitchAndWakeupOfTheTrace) {
    const Trace trace = record("ktr enable *; run contend 200; run fork 3");
    expect_no_complaint();

    std::set<std::string> turns;
    for (const std::string& turn : query("select cpu || ' ' || ts from sched"))
        turns.insert(turn);
    const std::vector<Row> switches = trace.named("sched_switch");
    ASSERT_GT(switches.size(), 20U);
    for (const Row& row : switches)
        EXPECT_TRUE(turns.contains(std::to_string(row.cpu) + " " + std::to_string(row.timestamp)));

    // Perfetto must have each event's thread on that CPU just then.
    const std::string with_cpu =
        " from slice e join thread_track t on e.track_id = t.id join thread using (utid) "
        "where e.category = 'event' and e.name = 'tokens_get'";
    EXPECT_THAT(query("select count(*) || ''" + with_cpu +
                      " and exists (select 1 from sched s where s.utid = thread.utid and s.ts <= "
                      "e.ts and e.ts <= s.ts + s.dur and s.cpu = extract_arg(e.arg_set_id, "
                      "'debug.cpu'))"),
                ElementsAre(std::to_string(trace.named("tokens_get").size())));
    EXPECT_THAT(query("select name from thread where name like 'contend%' order by name"),
                ElementsAre("contend/0", "contend/1"));
    EXPECT_THAT(query("select distinct state from thread_state join thread using (utid) where "
                      "name like 'contend%' order by state"),
                testing::IsSupersetOf({"R", "Running", "S"}));

    // The shell sleeps until the team has ended.
    EXPECT_THAT(
        query("select distinct waker.name from thread_state s join thread using (utid) join "
              "thread waker on waker.utid = s.waker_utid where thread.name = 'shell'"),
        testing::Contains(testing::StartsWith("contend/")));
}

TEST_F(Perfetto, KeepsBootsApartAndGivesNobodyTheTimeThatTheTraceLacks) {
    record("ktr enable sched_*; run contend 20; ktr disable *; run contend 20; "
           "ktr enable sched_*; run pmap 1",
           2);
    expect_no_complaint();
    EXPECT_THAT(query("select process.name from thread join process using (upid) where thread.name "
                      "= 'contend/1' order by 1"),
                ElementsAre("Darter boot 1", "Darter boot 2"));
    EXPECT_THAT(query("select (count(*) >= 2) || '' from sched join thread using (utid) where name "
                      "= 'not in the trace' and cpu = 0 and dur > 0"),
                ElementsAre("1"));
}

} // namespace
