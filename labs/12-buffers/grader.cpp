// The lab's grader. What it judges is the trace of harness/harness.cpp.

#include "labs/runner/lab.h"

#include <algorithm>
#include <map>
#include <set>

namespace darter::labs::THIS_LAB {
namespace {

constexpr size_t ROUNDS = 200;
constexpr size_t HOT_BLOCKS = 32;
constexpr size_t BUFFER_COUNT = 64;
constexpr size_t LARGEST_SHARE = 3; // no lock may serve more than one call in so many
constexpr size_t PROMISES = 4;

void each_block_has_one_buffer(const Run& run) {
    run.exactly(ROUNDS * run.cpus, "test_want");
    std::set<int64_t> held;
    std::set<int64_t> buffers;
    for (const Event& event : run.all("test_have test_give")) {
        const int64_t block = event.number("BLOCK");
        if (event.is("test_give")) {
            held.erase(block);
            continue;
        }
        require_at(event, held.insert(block).second, "block {} has two buffers at once", block);
        require_at(event, event.number("SOUND") == 1,
                   "the buffer for block {} is not locked, is another block's, or is stale", block);
        buffers.insert(event.number("BUFFER"));
        require_at(event, buffers.size() <= BUFFER_COUNT, "there are more than {} buffers",
                   BUFFER_COUNT);
    }
}

// A call of getblk(), incore() or brelse(), and the locks of the table that it took.
struct Call {
    Event start;
    std::map<int64_t, std::string> locks{}; // their names, by address

    std::string_view function() const {
        return start.is("test_want") ? "getblk" : start.is("test_peek") ? "incore" : "brelse";
    }
};

// A call lasts until the harness next logs in its thread.
std::vector<Call> calls_of(const Run& run) {
    std::vector<Call> finished;
    std::map<uint32_t, Call> open; // by thread
    for (const Event& event : run.events) {
        const auto found = open.find(event.thread_id());
        if (event.is("test_want test_peek test_have test_give")) {
            if (found != open.end())
                finished.push_back(open.extract(found).mapped());
            if (!event.is("test_have"))
                open.emplace(event.thread_id(), Call{event});
        } else if (found != open.end() && event.takes_built_in_lock() && !event.step().shared) {
            const std::string name{event.step().name};
            if (name != "buffer" && name != "run_queue" && name != "sleep_queue")
                found->second.locks.emplace(static_cast<int64_t>(event.step().address), name);
        }
    }
    return finished;
}

// In a replay, code between two lock operations is never interrupted. So a table with no lock, or
// with one for each CPU, would give right answers here, and only the trace gives it away.
void caches_under_a_lock(const Run& run) {
    each_block_has_one_buffer(run);
    size_t misses = 0;
    for (const Event& event : run.all("test_have"))
        misses += event.number("HIT") == 0 ? 1 : 0;
    // Small buckets may evict a block although all would fit.
    require(misses <= ROUNDS * run.cpus / 3,
            "{} of {} calls of getblk miss, on {} blocks that all fit in the cache: at most a "
            "third may",
            misses, ROUNDS * run.cpus, HOT_BLOCKS);

    std::map<int64_t, Call> common;   // by block: the locks that all its look-ups took
    std::map<uint32_t, Call> look_up; // by thread: its latest
    for (const Call& call : calls_of(run)) {
        const int64_t block = call.start.number("BLOCK");
        const auto is_taken = [&](const auto& lock) { return call.locks.contains(lock.first); };
        if (call.function() == "brelse") {
            require_at(call.start,
                       std::ranges::any_of(look_up.at(call.start.thread_id()).locks, is_taken),
                       "brelse takes none of the locks under which block {} was looked up", block);
            continue;
        }
        look_up.insert_or_assign(call.start.thread_id(), call);
        auto& locks = common.try_emplace(block, call).first->second.locks;
        std::erase_if(locks, [&](const auto& lock) { return !is_taken(lock); });
        require_at(call.start, !locks.empty(),
                   "no one lock of the table guards every look-up of block {}: see this {}", block,
                   call.function());
    }
}

void no_lock_is_hot(const Run& run) {
    const std::vector<Call> calls = calls_of(run);
    for (const std::string_view function : {"getblk", "incore", "brelse"}) {
        const size_t most = std::ranges::count(calls, function, &Call::function) / LARGEST_SHARE;
        std::map<int64_t, size_t> uses;
        for (const Call& call : calls) {
            if (call.function() != function)
                continue;
            for (const auto& [address, name] : call.locks)
                require_at(call.start, ++uses[address] <= most,
                           "more than a third of the calls of {} take the lock '{}' at {:#x}",
                           function, name, static_cast<uint64_t>(address));
        }
    }
}

void keeps_the_promises(const Run& run) {
    for (const Event& event : run.exactly(PROMISES, "test_promise"))
        require_at(event, event.number("KEPT") == 1, "it is not true that {}", event.text("THAT"));
}

void has_one_lock_order(const Run& run) {
    require_no_finding(run, analysis::Finding::Kind::lock_order);
}

const Registration REGISTRATION{{
    .title = "Split the buffer cache's lock",
    .files = {"kernel/fs/buffer_table.cpp"},
    .scenarios = {{.commands = "run buffers-hit 200",
                   .seeds = 1,
                   .watchdog_ms = 1000,
                   .checks = {{"blocks are cached, and looked up under a lock", 10,
                               caches_under_a_lock, ESSENTIAL},
                              {"no lock serves most look-ups", 25, no_lock_is_hot, ESSENTIAL}}},
                  {.commands = "run buffers-miss 200",
                   .seeds = 2,
                   .watchdog_ms = 1000,
                   .checks = {{"a block never has two buffers", 15, each_block_has_one_buffer},
                              {"the locks have one order", 10, has_one_lock_order}}},
                  {.commands = "run buffers-edges",
                   .cpus = 1,
                   .seeds = 1,
                   .watchdog_ms = 1000,
                   .checks = {{"incore, a second disk and a full cache work as before", 10,
                               keeps_the_promises}}},
                  {.commands = "run buffers-miss 4",
                   .cpus = 3,
                   .checks = {{"no schedule of a few misses goes wrong", 5}},
                   .search = Search{.schedules = 100}},
                  {.commands = "run buffers-new",
                   .cpus = 2,
                   .checks = {{"a block can be looked up while it is brought in", 5}},
                   .search = Search{.schedules = 100}},
                  {.commands = "run buffers-fill; explore; run buffers-full",
                   .checks = {{"two threads can wait for one block in a full cache", 15}},
                   .search = Search{.schedules = 400, .steps = 200'000}},
                  {.commands = "run buffers-fill; explore; run buffers-steal",
                   .cpus = 2,
                   .checks = {{"a buffer can move to another bucket as it is let go", 5}},
                   .search = Search{.schedules = 60}}},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
