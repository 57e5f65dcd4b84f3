// The exports of synthetic traces, read back by babeltrace2 and protoc. tests/boot/export_test.cpp
// does the same with a real kernel's.

#include <algorithm>
#include <random>
#include <unistd.h>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "host-tools/export/exports.h"
#include "host-tools/export/newest_first.h"
#include "host-tools/trace/error.h"
#include "tests/support/exported.h"
#include "tests/support/stories.h"

namespace {

using support::SyntheticTrace;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using MakeExport = std::unique_ptr<trace::Consumer> (*)(trace::Output&, exports::Wanted);

std::string exported(MakeExport make, const SyntheticTrace& trace, exports::Wanted wanted = {}) {
    trace::Output output{trace::Output::InMemory{}};
    trace.play(*make(output, std::move(wanted)));
    return output.buffer();
}

support::PerfettoTrace as_perfetto(const SyntheticTrace& trace, exports::Wanted wanted = {}) {
    return support::read_perfetto(exported(exports::make_perfetto, trace, std::move(wanted)));
}

class Ctf : public testing::Test {
protected:
    support::Result written(const SyntheticTrace& trace) {
        trace.play(*exports::make_ctf(folder_));
        return support::read_ctf(folder_);
    }

    support::TemporaryFolder temporary_;
    std::string folder_ = temporary_.path() + "/a trace";
};

TEST_F(Ctf, KeepsEveryKindOfFieldWhateverItsLabel) {
    for (const uint32_t word_bytes : {4, 8}) {
        SyntheticTrace trace{{{"test_numbers", "struct=%d N=%llu LOCK=%p", "iUn"},
                              {"test_text", "TEXT=%s", "x"},
                              {"test_bare", "nothing", ""}},
                             2,
                             word_bytes};
        trace.log({.cpu = 1, .caller1 = "inner+4", .time = 5'000'000'001}, "test_numbers",
                  {-7, UINT64_MAX, {0xc0de, "inode"}});
        trace.log({}, "test_text", {"a\xff"});
        trace.log({.thread = ""}, "test_bare");
        const support::Result read = written(trace);
        EXPECT_EQ(read.err, "");
        EXPECT_THAT(
            support::lines_of(read.out),
            ElementsAre(
                R"([00000000005000000001] boot1 test_numbers: { cpu_id = 1 }, { index = 0, )"
                R"(thread = "main", caller1 = "inner+4", caller2 = "-", )"
                R"(file = "kernel/synthetic.cpp", line = 1 }, { struct = -7, )"
                R"(N = 18446744073709551615, LOCK = 0xC0DE, LOCK_name = "inode" })",
                HasSubstr(R"({ TEXT = "a\\xff" })"),
                HasSubstr(R"(test_bare: { cpu_id = 0 }, { index = 1, thread = "-")")));
    }
}

TEST_F(Ctf, ReportsLossesBeforeAmongAndAfterTheEventsAsDiscarded) {
    SyntheticTrace trace;
    trace.gap(0, 11);
    trace.log({}, "test_seq");
    trace.gap(0, 22);
    trace.log({}, "test_seq");
    trace.gap(0, 33);
    trace.gap(2, 44);
    const support::Result read = written(trace);
    EXPECT_EQ(support::lines_of(read.out).size(), 2U);
    for (const std::string count : {"11", "22", "33", "44"})
        EXPECT_THAT(read.err, HasSubstr("discarded " + count + " events"));
}

TEST_F(Ctf, PutsBootsOneAfterAnotherAndReplacesAnEarlierExport) {
    SyntheticTrace trace;
    support::tell_of_contention(trace);
    support::play_twice(trace, *exports::make_ctf(folder_));
    const auto lines = support::lines_of(support::read_ctf(folder_).out);
    ASSERT_EQ(lines.size(), 18U);
    EXPECT_THAT(lines[8], HasSubstr("9000] boot1 "));
    EXPECT_THAT(lines[9], HasSubstr("1000] boot2 "));

    EXPECT_EQ(support::lines_of(written(trace).out).size(), 9U);
    EXPECT_NE(access((folder_ + "/boot2").c_str(), F_OK), 0);
}

TEST_F(Ctf, LeavesOtherPeoplesFilesAlone) {
    const std::string notes = temporary_.path() + "/cpu0";
    support::write_file(notes, "mine");
    EXPECT_THAT([&] { exports::make_ctf(temporary_.path()); },
                ThrowsMessage<trace::Error>(HasSubstr("not from a CTF export")));
    EXPECT_THROW(exports::make_ctf(notes), trace::Error);
    EXPECT_EQ(support::read_file(notes), "mine");
}

TEST(Perfetto, ShowsStatesHoldsAndWaitsAndLinksTheWakeup) {
    SyntheticTrace trace;
    support::tell_of_contention(trace);
    auto read = as_perfetto(trace);
    EXPECT_EQ(read.instants.size(), 9U);
    EXPECT_THAT(read.slices_on("holder #1/lock holds"), ElementsAre("inode 1000-6000"));
    EXPECT_THAT(read.slices_on("waiter #2/lock waits"), ElementsAre("inode 2000-8000"));
    EXPECT_THAT(read.slices_on("waiter #2/state"),
                ElementsAre("running 2000-3000", "blocked 3000-6500", "runnable 6500-7000",
                            "running 7000-9000"));
    EXPECT_THAT(read.slices_on("CPU 1/state"),
                ElementsAre("waiter #2 2000-3000", "idle/1 #3 3000-7000", "waiter #2 7000-9000"));

    std::map<std::string, std::map<std::string, std::string>> fields;
    for (auto& slice : read.slices)
        fields[slice.fields["categories"]] = slice.fields;
    EXPECT_EQ(fields["wait"]["holder"], "holder #1");
    EXPECT_EQ(fields["wait"]["caller1"], "vop_read+33");
    EXPECT_EQ(fields["runnable"].at("terminating_flow_ids"), read.instants[5].fields["flow_ids"]);
}

TEST(Perfetto, HoldsKeepTheirEndsHoweverTheyOverlap) {
    SyntheticTrace trace;
    std::map<uint64_t, uint64_t> held_since;
    std::vector<std::string> expected;
    uint64_t time = 1;
    const auto toggle = [&](uint64_t lock) {
        const auto [hold, takes] = held_since.emplace(lock, time);
        trace.log({.time = time}, takes ? "mutex_lock" : "mutex_unlock", {{lock, "node"}});
        if (!takes) {
            expected.push_back("node " + std::to_string(hold->second) + "-" + std::to_string(time));
            held_since.erase(hold);
        }
    };
    std::mt19937 random{1};
    for (int step = 0; step < 1000; step++, time += random() % 3)
        toggle(8 + 8 * (random() % 4));
    while (!held_since.empty())
        toggle(held_since.begin()->first);

    auto slices = as_perfetto(trace).slices_on("lock holds");
    std::sort(slices.begin(), slices.end());
    std::sort(expected.begin(), expected.end());
    EXPECT_EQ(slices, expected);
}

TEST(Perfetto, DoesNotClaimToKnowWhatAnUntracedThreadDid) {
    SyntheticTrace trace;
    trace.log({.thread = "ktr-drain", .time = 100}, "sched_switch", {0, "main", "sleep", 8});
    trace.log({.time = 200}, "sched_switch", {0, "ktr-drain", "yield", 8});
    trace.log({.cpu = 1, .thread = "other", .time = 300}, "test_seq");
    auto read = as_perfetto(trace);
    EXPECT_THAT(read.slices_on("ktr-drain #1/state"),
                ElementsAre("running 100-100", "running 200-300"));
    for (auto& slice : read.slices) {
        if (slice.track.ends_with("ktr-drain #1/state"))
            EXPECT_EQ(slice.fields["reason"], "or idle");
    }
}

TEST(Perfetto, MarksLossesAndTheHoldsThatTheyCutShort) {
    SyntheticTrace trace;
    trace.switch_on({"mutex_*", "zone_*"});
    trace.log({.time = 100}, "mutex_lock", {{8, "inode"}});
    trace.log({.time = 200}, "zone_alloc", {{16, "vnode"}});
    trace.gap(0, 5);
    trace.log({.time = 900}, "zone_alloc", {{16, "vnode"}});
    auto read = as_perfetto(trace);
    EXPECT_THAT(read.slices_on("CPU 0/lost events"), ElementsAre("5 events lost 200-900"));
    EXPECT_THAT(read.slices_on("main #1/state"), ElementsAre("seen 100-200", "seen 900-900"));
    ASSERT_THAT(read.slices_on("lock holds"), ElementsAre("inode 100-200"));
    for (auto& slice : read.slices)
        EXPECT_EQ(slice.fields["end"], slice.name == "inode" ? "not in the trace" : "");
    ASSERT_EQ(read.counters.size(), 2U);
    EXPECT_EQ(read.counters[1].name, "2");
}

TEST(Perfetto, AFilterChoosesWhatIsShownAndNotWhatIsKnown) {
    SyntheticTrace trace;
    support::tell_of_contention(trace);
    const auto read = as_perfetto(trace, [](const auto& event) { return event.timestamp < 1500; });
    EXPECT_EQ(read.instants.size(), 1U);
    EXPECT_THAT(read.slices_on("lock holds"), ElementsAre("inode 1000-6000"));
}

TEST(Perfetto, PutsBootsOneAfterAnother) {
    SyntheticTrace trace;
    support::tell_of_contention(trace);
    trace::Output output{trace::Output::InMemory{}};
    support::play_twice(trace, *exports::make_perfetto(output));
    EXPECT_THAT(support::read_perfetto(output.buffer()).slices_on("boot 2/holder #1/lock holds"),
                ElementsAre("inode 10000-15000"));
}

TEST(Schedgraph, GivesEachThreadsStatesNewestFirst) {
    SyntheticTrace trace;
    support::tell_of_contention(trace, "say \"hi\"\n");
    std::vector<std::string> states;
    for (const std::string& line : support::lines_of(exported(exports::make_schedgraph, trace))) {
        if (support::contains(line, "state:") && support::contains(line, "id:\"waiter"))
            states.push_back(line.substr(line.find("  1 ", 6) + 4));
    }
    const std::string thread = R"( KTRGRAPH group:"thread", id:"waiter #2", state:)";
    const std::string waits = R"( KTRGRAPH group:"lock wait", id:"waiter #2 waits", state:)";
    const std::string link = R"(linkedto:"say 'hi'\x0a #1")";
    EXPECT_THAT(states,
                ElementsAre("9000" + thread + R"("unknown", attributes: none)",
                            "8000" + waits + R"("idle", attributes: none)",
                            "7000" + thread + R"("running", attributes: prio:8)",
                            "6500" + thread + R"("runq add", attributes: reason:"wakeup", )" + link,
                            "3000" + thread + R"("blocked", attributes: reason:"mutex")",
                            "2000" + waits + R"("blocked", attributes: lockname:"inode", )" + link,
                            "2000" + thread + R"("running", attributes: none)"));
}

TEST(Schedgraph, RefusesSeveralBootsBeforeItWritesAnything) {
    SyntheticTrace trace;
    support::tell_of_contention(trace);
    trace::Output output{trace::Output::InMemory{}};
    EXPECT_THAT([&] { support::play_twice(trace, *exports::make_schedgraph(output)); },
                ThrowsMessage<trace::Error>(HasSubstr("several boots")));
    EXPECT_EQ(output.buffer(), "");
}

TEST(NewestFirst, GivesTheSameOrderWithLittleMemoryAsWithMuch) {
    EXPECT_TRUE(rc::check([](const std::vector<std::pair<uint8_t, std::string>>& lines) {
        exports::NewestFirst sorter{*rc::gen::element<size_t>(1, 500, 1 << 20)};
        // Some lines are longer than a block of the file.
        const std::string padding(*rc::gen::element(0, 20'000), '.');
        for (const auto& [time, text] : lines)
            sorter.add(time, text + padding);
        auto expected = lines;
        std::stable_sort(expected.begin(), expected.end(), [](const auto& one, const auto& other) {
            return one.first < other.first;
        });
        sorter.drain([&](const auto& line) {
            RC_ASSERT(!expected.empty() && line.text == expected.back().second + padding);
            expected.pop_back();
        });
        RC_ASSERT(expected.empty());
    }));
}

} // namespace
