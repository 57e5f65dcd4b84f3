// The search of chances against plain enumeration, on random programs. In these, which chances a
// thread meets depends both on the order of the threads and on its earlier chances.

#include "host-tools/explore/schedule_text.h"
#include "host-tools/explore/shrink.h"
#include "host-tools/explore/twist_search.h"
#include "tests/support/process.h"

#include <algorithm>
#include <fmt/core.h>
#include <gtest/gtest.h>

namespace {

using namespace exploration;

// Each step reads or writes a variable. A read of an odd value, or a twist, skips the next step.
struct Op {
    bool writes;
    uint32_t variable;
    Chance kind;
    uint32_t outcomes; // 1 if it meets no chance
};
using Threads = std::vector<std::vector<Op>>;

Threads random_threads(uint32_t seed) {
    std::mt19937 random{seed};
    Threads threads(1 + random() % 3);
    for (std::vector<Op>& ops : threads) {
        for (size_t count = 1 + random() % (8 / threads.size()); count > 0; count--)
            ops.push_back({random() % 2 == 0, static_cast<uint32_t>(random() % 2),
                           static_cast<Chance>(random() % CHANCE_KINDS),
                           random() % 2 == 0 ? 1 : static_cast<uint32_t>(2 + random() % 2)});
    }
    return threads;
}

struct Machine {
    const Threads* threads;
    std::array<size_t, 3> at{};
    std::array<uint32_t, 2> variables{};
    std::array<std::string, 3> seen{}; // by each thread: what it read, and its chances' outcomes

    std::string result() const { return fmt::format("{}|{}|{}", seen[0], seen[1], seen[2]); }
    const Op& op_of(uint32_t thread) const { return (*threads)[thread][at[thread]]; }

    ActorSet enabled() const {
        ActorSet set{};
        for (uint32_t thread = 0; thread < threads->size(); thread++) {
            if (at[thread] < (*threads)[thread].size())
                set.add(thread);
        }
        return set;
    }

    void step(uint32_t thread, uint32_t outcome) {
        const Op& op = op_of(thread);
        if (op.writes)
            variables[op.variable] = thread + outcome + 1;
        seen[thread] += fmt::format("{}.{} ", variables[op.variable], outcome);
        at[thread] += outcome != 0 || (!op.writes && variables[op.variable] % 2 != 0) ? 2 : 1;
    }
};

struct Reached {
    std::string result;
    uint32_t failures;
    uint32_t preemptions;
};

void enumerate(const Machine& machine, uint32_t last, Reached so_far, std::vector<Reached>& all) {
    const ActorSet enabled = machine.enabled();
    if (enabled.empty())
        all.push_back({machine.result(), so_far.failures, so_far.preemptions});
    for_each_actor(enabled, [&](uint32_t thread) {
        const Op& op = machine.op_of(thread);
        for (uint32_t outcome = 0; outcome < op.outcomes; outcome++) {
            Machine next = machine;
            next.step(thread, outcome);
            enumerate(next, thread,
                      {"", so_far.failures + (outcome != 0 && op.kind != Chance::lost_write),
                       so_far.preemptions + (thread != last && enabled.has(last))},
                      all);
        }
    });
}

std::pair<Execution, std::string> run(const Threads& threads, const Plan& plan) {
    std::vector<uint32_t> dictated;
    for (const Turn& turn : plan.turns)
        dictated.insert(dictated.end(), std::min(turn.steps, 8U), turn.actor);
    Machine machine{&threads};
    Execution execution;
    uint32_t met[3][CHANCE_KINDS] = {};
    auto next = dictated.begin();
    for (uint32_t thread = 0; !machine.enabled().empty();) {
        const ActorSet enabled = machine.enabled();
        next = std::find_if(next, dictated.end(), [&](uint32_t one) { return enabled.has(one); });
        thread = next != dictated.end() ? *next++ : enabled.has(thread) ? thread : enabled.next(0);
        const Op& op = machine.op_of(thread);
        execution.steps.push_back({.pc = static_cast<uint32_t>(machine.at[thread]),
                                   .actor = thread,
                                   .cpu = static_cast<uint8_t>(thread),
                                   .enabled = enabled});
        execution.first_touches.push_back(execution.touches.size());
        execution.touches.push_back(
            {op.variable, Touch::Space::memory, op.writes ? Touch::Use::write : Touch::Use::read});
        Twist here{};
        if (op.outcomes > 1) {
            here = {++met[thread][static_cast<size_t>(op.kind)], static_cast<uint8_t>(thread),
                    op.kind, 0};
            for (const Twist& twist : plan.twists)
                here = twist.is_at(here) && twist.outcome < op.outcomes ? twist : here;
            execution.chances.push_back(
                {here, op.outcomes, static_cast<uint32_t>(execution.steps.size())});
        }
        machine.step(thread, here.outcome);
    }
    execution.first_touches.push_back(execution.touches.size());
    return {execution, machine.result()};
}

void expect_claim_holds(const Coverage& coverage, const std::vector<Reached>& all,
                        const std::set<std::string>& reached) {
    for (const Reached& one : all) {
        const bool is_claimed = coverage.is_complete || one.failures <= coverage.failures_in_full ||
                                (one.preemptions <= coverage.preemptions &&
                                 one.failures <= coverage.failures.value_or(UINT32_MAX));
        ASSERT_TRUE(!is_claimed || reached.contains(one.result)) << one.result;
    }
}

TEST(TwistSearch, EndsWithEveryResultAndNeverClaimsMoreThanItHasRun) {
    size_t partial_claims = 0;
    for (uint32_t seed = 0; seed < (support::full_tests() ? 2000 : 100); seed++) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        const Threads threads = random_threads(seed);
        std::vector<Reached> all;
        enumerate({&threads}, 3, {}, all);
        std::set<std::string> reached;
        TwistSearch search{false, {Faults::ANY}};
        while (!search.is_done()) {
            const auto [execution, result] = run(threads, search.next());
            reached.insert(result);
            ASSERT_TRUE(search.learn(execution));
            const Coverage coverage = search.coverage();
            ASSERT_NO_FATAL_FAILURE(expect_claim_holds(coverage, all, reached));
            partial_claims += coverage.failures > 0U ? 1 : 0;
        }
        // A schedule gets two spurious wakeups at most, and the search must not hide that.
        size_t spurious = 0;
        for (const std::vector<Op>& ops : threads)
            spurious += std::ranges::count_if(
                ops, [](const Op& op) { return op.kind == Chance::spurious && op.outcomes > 1; });
        EXPECT_TRUE(search.coverage().is_complete || spurious > 2);
    }
    EXPECT_GT(partial_claims, 100U);
}

// One thread whose every second step meets such a chance, so that no twist skips another.
Threads in_a_row(Chance kind, size_t count) {
    Threads threads(1);
    while (count-- > 0)
        threads[0].insert(threads[0].end(), {{true, 0, kind, 2}, {true, 0, kind, 1}});
    return threads;
}

Coverage search_to_the_end(const Threads& threads, Faults faults) {
    TwistSearch search{false, faults};
    while (!search.is_done())
        EXPECT_TRUE(search.learn(run(threads, search.next()).first));
    return search.coverage();
}

TEST(TwistSearch, RunsEachSetOfTwistsOnceAndOnlyThoseAskedFor) {
    const Threads allocations = in_a_row(Chance::allocation, 4);
    EXPECT_EQ(search_to_the_end(allocations, {Faults::ANY}).schedules, 16U);
    EXPECT_EQ(search_to_the_end(allocations, {}).schedules, 1U);
    EXPECT_EQ(search_to_the_end(in_a_row(Chance::power_cut, 3), {}).schedules, 8U);

    const Coverage limited = search_to_the_end(allocations, {2});
    EXPECT_EQ(limited.schedules, 1U + 4 + 6);
    EXPECT_FALSE(limited.is_complete);
    EXPECT_EQ(limited.failures_in_full, 2U);
}

TEST(TwistSearch, ClaimsNoFailureIfTheGuestCouldNotNoteEveryChance) {
    TwistSearch search{false, {Faults::ANY}};
    while (!search.is_done()) {
        Execution execution = run(in_a_row(Chance::allocation, 2), search.next()).first;
        execution.has_more_chances = true;
        ASSERT_TRUE(search.learn(execution));
    }
    EXPECT_FALSE(search.coverage().is_complete);
    EXPECT_EQ(search.coverage().failures, 0U);
}

TEST(Shrink, KeepsOnlyTheTwistsThatTheFailureNeeds) {
    const Threads threads = in_a_row(Chance::allocation, 4);
    Plan plan;
    for (uint32_t ordinal = 1; ordinal <= 4; ordinal++)
        plan.twists.push_back({ordinal, 0, Chance::allocation, 1});
    Execution execution = run(threads, plan).first;
    const Failure shrunk = shrink({execution, execution.steps.size()}, [&](const Plan& other) {
        execution = run(threads, other).first;
        const bool fails = execution.chances[1].twist.outcome * execution.chances[3].twist.outcome;
        return Trial{&execution, fails ? std::optional{execution.steps.size()} : std::nullopt};
    });
    EXPECT_EQ(schedule_text({}, shrunk.twists()), "0a2,0a4@1");
}

TEST(ScheduleText, CarriesTwistsAndRefusesBadOnes) {
    const Twist twists[] = {{5, 0, Chance::disk_request, 2}, {1, MOST_THREADS + 1, {}, 1}};
    const Step step{.actor = 2};
    const std::string text = schedule_text({&step, 1}, twists);
    EXPECT_EQ(text, "0d5=2,i1a1,2:1@65");
    EXPECT_EQ(schedule_commands(text), "schedule " + text + "\n");

    std::string too_many;
    for (uint32_t ordinal = 1; ordinal <= MOST_TWISTS + 1; ordinal++)
        too_many += fmt::format("0a{},", ordinal);
    for (const std::string& bad : std::vector<std::string>{
             "0a@1", "0a0@1", "0x1@1", "a1@1", "0a1=@1", "0a1=0@1", "0a1=65536@1", "0a1:1@1",
             "0:1=1@1", "224a1@1", "0a1", too_many + "0:1@1"})
        EXPECT_THROW(schedule_commands(bad), std::runtime_error) << bad;
}

} // namespace
