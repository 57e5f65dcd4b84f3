// The searches of host-tools/explore/ against plain enumeration, on random programs.

#include "host-tools/explore/schedule_text.h"
#include "host-tools/explore/search.h"
#include "host-tools/explore/shrink.h"
#include "tests/host/small_guest.h"
#include "tests/support/process.h"

#include <deque>
#include <gtest/gtest.h>
#include <sstream>
#include <unordered_set>

namespace {

using namespace exploration;
using small::Program;
using small::Result;

// Calls `visit` for so many programs that have at most so many states, and more than one result.
template <typename Visit>
void for_programs(size_t count, size_t most_states, Visit visit) {
    count *= support::full_tests() ? 10 : 1;
    for (uint32_t seed = 0; count > 0 && !testing::Test::HasFatalFailure(); seed++) {
        const Program program = small::Generator::program(seed);
        const auto results = small::all_results(program, most_states);
        if (!results || results->size() < 2)
            continue;
        SCOPED_TRACE("seed " + std::to_string(seed));
        visit(program);
        count--;
    }
}

// Each result, and the fewest preemptions that lead to it.
std::map<Result, uint32_t> enumerate(const Program& program) {
    std::map<Result, uint32_t> results;
    std::unordered_set<std::string> visited;
    std::deque<std::pair<small::Guest, uint32_t>> queue{{small::Guest{program}, 0}};
    while (!queue.empty()) {
        const small::Guest guest = std::move(queue.front().first);
        const uint32_t preemptions = queue.front().second;
        queue.pop_front();
        if (!visited.insert(guest.key()).second)
            continue;
        if (guest.enabled().empty())
            results.emplace(guest.result(), preemptions);
        for_each_actor(guest.enabled(), [&](uint32_t actor) {
            small::Guest next = guest;
            next.step(static_cast<int>(actor));
            if (guest.is_preemption(static_cast<int>(actor)))
                queue.emplace_back(std::move(next), preemptions + 1);
            else
                queue.emplace_front(std::move(next), preemptions);
        });
    }
    return results;
}

std::set<Result> within(const std::map<Result, uint32_t>& results, uint32_t most_preemptions) {
    std::set<Result> some;
    for (const auto& [result, preemptions] : results) {
        if (preemptions <= most_preemptions)
            some.insert(result);
    }
    return some;
}

template <typename AnySearch>
std::pair<Execution, Result> run_next(AnySearch& search, const Program& program) {
    small::Guest guest{program};
    Execution execution = guest.run(search.next());
    if (!search.learn(execution))
        throw std::runtime_error{"the search took the program to be erratic"};
    return {std::move(execution), guest.result()};
}

// Two runs are of one class if each object has had the same conflicting uses in the same order.
size_t class_of(const Execution& execution) {
    size_t sum = 0;
    std::vector<size_t> names;
    size_t counts[small::MOST_THREADS] = {};
    for (size_t later = 0; later < execution.steps.size(); later++) {
        const uint32_t actor = execution.steps[later].actor;
        names.push_back(counts[actor]++ * small::MOST_THREADS + actor);
        for (size_t earlier = 0; earlier < later; earlier++) {
            const auto conflicts = [&](const Touch& one) {
                return !one.is_of_cpu() &&
                       std::ranges::any_of(execution.touches_of(earlier), [&](const Touch& other) {
                           return one.conflicts_with(other);
                       });
            };
            const size_t pair = (names[earlier] << 16 | names[later]) * 0x9e3779b97f4a7c15;
            if (std::ranges::any_of(execution.touches_of(later), conflicts))
                sum += (pair ^ pair >> 29) * 0xbf58476d1ce4e5b9;
        }
    }
    return sum;
}

// A bare yield changes nothing, so the search does not try a stuck run both with and without it. A
// real thread ends in a step of its own, but one of these can end in such a yield.
std::set<std::string> texts_but_for_last_yields(const std::set<Result>& results,
                                                const Program& program) {
    std::set<std::string> texts;
    for (Result result : results) {
        const bool is_stuck = result.is_stuck(program);
        for (size_t t = 0; is_stuck && t < program.threads.size(); t++)
            result.finished[t] &= program.threads[t].back().kind != small::Op::yield ? 1 : 0;
        texts.insert(small::text_of(result));
    }
    return texts;
}

TEST(CompleteSearch, ReachesEveryResultInFewMoreRunsThanThereAreClasses) {
    size_t runs = 0;
    size_t classes = 0;
    for_programs(2000, 200, [&](const Program& program) {
        std::set<Result> reached;
        std::set<size_t> seen;
        for (CompleteSearch search; !search.is_done(); runs++) {
            const auto [execution, result] = run_next(search, program);
            reached.insert(result);
            seen.insert(class_of(execution));
        }
        classes += seen.size();
        EXPECT_EQ(texts_but_for_last_yields(reached, program),
                  texts_but_for_last_yields(within(enumerate(program), UINT32_MAX), program));
    });
    fmt::print("{} runs for {} classes\n", runs, classes);
    EXPECT_LT(runs, classes * 3 / 2);
}

TEST(BoundedSearch, HasReachedJustTheResultsOfEachBoundThatItClaims) {
    for_programs(300, 100, [](const Program& program) {
        const auto results = enumerate(program);
        std::set<Result> reached;
        BoundedSearch search{false};
        while (!search.is_done() && search.covered() < 2U) {
            const auto before = search.covered();
            reached.insert(run_next(search, program).second);
            if (search.covered() != before)
                ASSERT_EQ(small::texts_of(reached),
                          small::texts_of(within(results, *search.covered())));
        }
        if (search.is_done())
            ASSERT_EQ(reached.size(), results.size());
    });
}

TEST(Search, NeverClaimsMoreThanItHasRun) {
    size_t bounds = 0;
    for_programs(60, 2000, [&](const Program& program) {
        const auto results = enumerate(program);
        std::set<Result> reached;
        Search search{false};
        while (!search.is_done() && search.coverage().schedules < 1000)
            reached.insert(run_next(search, program).second);
        const Coverage coverage = search.coverage();
        ASSERT_EQ(coverage.is_complete, search.is_done());
        if (coverage.is_complete || coverage.preemptions)
            ASSERT_TRUE(std::ranges::includes(
                reached, within(results, coverage.preemptions.value_or(UINT32_MAX))));
        bounds += coverage.preemptions ? 1 : 0;
    });
    EXPECT_GT(bounds, 0U);
}

TEST(Search, ClaimsNothingIfAChoiceWasHidden) {
    const Program program{2, {{{small::Op::store}}, {{small::Op::store}}}, {0, 1}};
    for (const uint32_t doubt : {Outcome::UNCHECKED_LOOP, Outcome::FALSE_WAIT}) {
        Search search{false};
        while (!search.is_done()) {
            Execution execution = small::Guest{program}.run(search.next());
            execution.outcome.flags = doubt;
            ASSERT_TRUE(search.learn(execution));
        }
        EXPECT_FALSE(search.coverage().is_complete);
        EXPECT_FALSE(search.coverage().preemptions);
    }
}

TEST(Shrink, KeepsTheFailureAndReachesTheFewestPreemptions) {
    std::mt19937 random{1};
    size_t improved = 0;
    for_programs(300, 60, [&](const Program& program) {
        Plan shaken;
        shaken.policy.is_lenient = 1;
        for (int step = 0; step < 50; step++)
            shaken.add_step(random() % program.threads.size());
        small::Guest first{program};
        Execution execution = first.run(shaken, false);
        const Failure failure{execution, execution.steps.size()};

        const Failure shrunk = shrink(failure, [&](const Plan& plan) {
            small::Guest guest{program};
            execution = guest.run(plan, false);
            return Trial{&execution, guest.result() == first.result()
                                         ? std::optional{execution.steps.size()}
                                         : std::nullopt};
        });
        small::Guest again{program};
        again.run(shrunk.plan(), false);
        ASSERT_EQ(again.result(), first.result());
        EXPECT_EQ(shrunk.preemptions(), enumerate(program).at(first.result()));
        improved += shrunk.preemptions() < failure.preemptions() ? 1 : 0;
    });
    EXPECT_GT(improved, 100U);
}

TEST(ScheduleText, ComesBackWholeFromItsCommands) {
    std::mt19937 random{1};
    for (const size_t count : {0, 1, 2, 50, 3000}) {
        std::vector<Step> steps;
        std::vector<uint32_t> actors;
        while (steps.size() < count) {
            actors.insert(actors.end(), 1 + random() % 3, random() % MOST_ACTORS);
            steps.resize(actors.size(), Step{.actor = actors.back()});
        }
        std::vector<uint32_t> read;
        size_t fingerprints = 0;
        for (std::string line : support::lines_of(schedule_commands(schedule_text(steps)))) {
            ASSERT_LT(line.size(), 1024U);
            ASSERT_TRUE(line.starts_with("schedule "));
            ASSERT_EQ(fingerprints, 0U);
            fingerprints += std::ranges::count(line, '@');
            std::istringstream turns{line.substr(9, line.find('@') - 9)};
            for (std::string turn; std::getline(turns, turn, ',');)
                read.insert(read.end(), std::stoul(turn.substr(turn.find(':') + 1)),
                            turn[0] == 'i' ? MOST_THREADS + std::stoul(turn.substr(1))
                                           : std::stoul(turn));
        }
        EXPECT_EQ(fingerprints, 1U);
        EXPECT_EQ(read, actors);
    }
}

TEST(ScheduleText, RefusesWhatIsNoSchedule) {
    for (const char* text :
         {"",           "search",          "0:9",        "0:9,",    "0:9@",
          "0:9@7x",     "0:9@65536",       "0@7",        "0:@7",    ":9@7",
          "0:0@7",      "224:1@7",         "i32:1@7",    "ii1:1@7", "-1:1@7",
          "0:100001@7", "0:99999999999@7", "0:1,,1:1@7", "0:1 @7",  "0:1@7; poweroff",
          "0:1@7\n",    "0:1@7@7"})
        EXPECT_THROW(schedule_commands(text), std::runtime_error) << text;
}

} // namespace
