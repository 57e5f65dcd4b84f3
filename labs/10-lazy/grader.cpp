// The lab's grader. What it judges is the trace of harness/sparse.c.

#include "labs/runner/lab.h"
#include "labs/runner/user_program.h"

#include <map>
#include <set>

namespace darter::labs::THIS_LAB {
namespace {

constexpr int64_t HEAP_BYTES = 1 << 30;
constexpr size_t PAGES_USED = 16;

SystemCall sbrk_by(const Run& run, int64_t bytes) {
    for (const SystemCall& call : system_calls(run, "sbrk")) {
        if (call.enter.number("ARG1") == bytes)
            return call;
    }
    fail("the trace does not show sbrk({})", bytes);
}

// Once the heap has grown, the program maps nothing else but its stack, which is far above.
Events in_heap(const Run& run, const char* globs) {
    const uint64_t grown = sbrk_by(run, HEAP_BYTES).enter.timestamp;
    Events events = run.all(globs);
    std::erase_if(events, [grown](const Event& event) {
        const int64_t address = event.number(event.has("VA") ? "VA" : "START");
        return event.timestamp < grown || address < 0 || address >= 2 * HEAP_BYTES;
    });
    return events;
}

void maps_only_what_is_touched(const Run& run) {
    require_program_content(run);
    const size_t mapped = in_heap(run, "pmap_enter").size();
    require(mapped == PAGES_USED, "{} pages of the heap are written to, but pmap_enter maps {}",
            PAGES_USED, mapped);
}

void readers_share_a_page(const Run& run) {
    require_program_content(run);
    const Events enters = in_heap(run, "pmap_enter");
    require(enters.size() >= PAGES_USED, "the trace does not show the pages being mapped");
    for (size_t i = 0; i < PAGES_USED; i++)
        require_at(enters[i], enters[i].number("PA") == enters[0].number("PA"),
                   "a page that is only read gets memory of its own");
}

// A TLB never holds a missing page, so only a change to a mapping needs a shootdown.
void shoots_down_each_change(const Run& run) {
    readers_share_a_page(run);
    std::map<int64_t, int> shootdowns;
    std::set<int64_t> mapped;
    for (const Event& event : in_heap(run, "pmap_enter pmap_shootdown")) {
        if (event.is("pmap_shootdown")) {
            shootdowns[event.number("START")]++;
            continue;
        }
        const int due = mapped.insert(event.number("VA")).second ? 0 : 1;
        require_at(event, shootdowns[event.number("VA")] == due,
                   "this page has had {} shootdowns, and needs {}", shootdowns[event.number("VA")],
                   due);
    }
    require(shootdowns.size() >= PAGES_USED, "the trace does not show the pages being replaced");
}

void shrinks_with_one_shootdown(const Run& run) {
    require_program_content(run);
    const SystemCall shrink = sbrk_by(run, -HEAP_BYTES);
    size_t shootdowns = 0;
    for (const Event& event : run.all("pmap_shootdown"))
        shootdowns += shrink.spans(event) ? 1 : 0;
    require_at(shrink.enter, shootdowns == 1, "shrinking the heap takes {} shootdowns, not one",
               shootdowns);
}

const Registration REGISTRATION{{
    .title = "Lazy allocation, and its TLB shootdowns",
    .files = {"kernel/proc/memory.cpp"},
    .scenarios = {{.commands = "run sparse-write",
                   .cpus = 2,
                   .seeds = 1,
                   .checks = {{"only the pages that are touched get mapped", 20,
                               maps_only_what_is_touched, ESSENTIAL}}},
                  {.commands = "run sparse-edges",
                   .cpus = 2,
                   .seeds = 1,
                   .checks = {{"system calls, forks and the heap's end work as before", 15,
                               require_program_content},
                              {"shrinking takes one shootdown", 10, shrinks_with_one_shootdown}}},
                  {.commands = "run sparse-read",
                   .cpus = 2,
                   .seeds = 1,
                   .checks = {{"pages that are only read share one page of zeros", 15,
                               readers_share_a_page},
                              {"a page is shot down when it changes, and only then", 10,
                               shoots_down_each_change}}},
                  {.commands = "run heaps",
                   .cpus = 2,
                   .checks = {{"two processes can fault at once", 15}},
                   .search = Search{.schedules = 100}},
                  {.commands = "run heaps",
                   .cpus = 1,
                   .checks = {{"any allocation can fail", 10}},
                   .search = Search{.schedules = 100, .faults = 1}},
                  {.commands = "run first-reads",
                   .cpus = 2,
                   .checks = {{"even while two processes first want the page of zeros", 5}},
                   .search = Search{.faults = 1}}},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
