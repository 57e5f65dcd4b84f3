// The checks that follow each item and page from its allocation: `use-after-free`, `leak`, and the
// `out-of-bounds` of an item.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "host-tools/analysis/checked/checks.h"

namespace analysis {
namespace {

using Area = ktr::Place::Area;

struct Block {
    uint64_t bytes;
    trace::Event allocation;
    std::optional<trace::Event> free{};

    // "an item of the zone nodes"
    std::string name() const {
        if (allocation.site->type->kernel->is_users(act_of(allocation).address))
            return trace::HEAP_BLOCK;
        const std::string zone = text_field(allocation, "ZONE");
        return zone.empty() ? "a page" : "an item of the zone " + zone;
    }
};

class Heap : public CodeCheck {
public:
    using CodeCheck::CodeCheck;

    void on_step(const Step& step, const Act& act) override {
        const trace::Event& event = *step.event;
        if (act.is_access() && (act.place.area == Area::item || act.place.area == Area::page))
            return use(event, act, act.address);
        if ((step.action == Action::acquire || step.action == Action::release) && !step.permanent)
            return use(event, act, step.address, &step);
        switch (act.verb) {
        case Act::Verb::alloc:
        case Act::Verb::fresh:
            blocks_.erase(blocks_.lower_bound(act.address),
                          blocks_.lower_bound(act.address + act.bytes));
            if (act.verb == Act::Verb::fresh && act.bytes == PAGE_BYTES)
                zone_pages_.insert(act.address);
            if (act.verb == Act::Verb::alloc)
                blocks_.emplace(act.address, Block{act.bytes, event});
            break;
        case Act::Verb::free:
            free(event, act);
            break;
        case Act::Verb::ended:
            if (text_field(event, "HOW") == "exit" && act.value == 0)
                note_what_is_kept();
            break;
        case Act::Verb::leak:
            leak(event, act);
            break;
        case Act::Verb::bounds:
            if (act.place.area == Area::item || act.place.area == Area::page)
                overrun(event, act);
            break;
        default:
            break;
        }
    }

    void finish(const Crash* /*crash*/) override {
        // The kernel tells of a workload's leaks in no order. They are put in that of allocation.
        std::multimap<uint64_t, const Leaked*> by_allocation;
        for (const auto& [at, leaked] : leaks_)
            by_allocation.emplace(leaked.first.allocation.timestamp, &leaked);
        uint64_t latest = 0;
        for (const auto& [time, leaked] : by_allocation) {
            const auto& [first, count, noticed, callers] = *leaked;
            const std::string zone = text_field(first.allocation, "ZONE");
            const std::string things = count == 1 ? first.name()
                                       : zone.empty()
                                           ? fmt::format("{} pages", count)
                                           : fmt::format("{} items of the zone {}", count, zone);
            Finding finding = about(first, Finding::Kind::leak);
            finding.summary =
                fmt::format("{} {} never freed, and nothing points to {} any more", things,
                            count == 1 ? "is" : "are", count == 1 ? "it" : "them");
            finding.lines = {
                {(count == 1 ? "allocates it" : "allocates them") + called_from(callers),
                 moment(first.allocation, act_of(first.allocation).at)}};
            finding.noticed = latest = std::max(latest + 1, noticed.timestamp);
            finding.advice =
                "Free what this line allocates on every path, before the last pointer "
                "to it is overwritten or goes out of scope. An address that is kept in another "
                "form, such as a page's number, does not count as a pointer.";
            add(std::move(finding));
        }
    }

private:
    struct Leaked {
        Block first;
        size_t count;
        trace::Event noticed;
        std::set<uint64_t> callers{};
    };

    // The line that allocates or frees is often in a small function that many others call.
    std::string called_from(const std::set<uint64_t>& callers) const {
        constexpr size_t MOST_NAMED = 3;
        std::vector<std::string> sources;
        for (const uint64_t caller : callers) {
            const std::vector<Frame> frames = frames_of_calls(kernel(), {caller});
            const Frame* own = leading_frame(frames);
            // The compiler makes an __invoke for a lambda that is passed as a plain function.
            if (own != nullptr && is_own_code(own->file) && !own->function.ends_with("__invoke") &&
                std::ranges::count(sources, own->source()) == 0)
                sources.push_back(own->source());
        }
        if (sources.size() > MOST_NAMED) {
            sources.resize(MOST_NAMED);
            sources.emplace_back("elsewhere");
        }
        return sources.empty() ? "" : ", called from " + listed(sources);
    }

    Finding::Line line(const trace::Event& event, std::string what) const {
        const Act act = act_of(event);
        return {std::move(what) + called_from({act.from}), moment(event, act.at)};
    }

    static Finding about(const Block& block, Finding::Kind kind) {
        Finding finding;
        finding.kind = kind;
        finding.subjects = {block.name()};
        return finding;
    }

    // The block at or below the address, and how far into it that is.
    std::pair<Block*, uint64_t> block_below(uint64_t address) {
        const auto next = blocks_.upper_bound(address);
        if (next == blocks_.begin())
            return {nullptr, 0};
        return {&std::prev(next)->second, address - std::prev(next)->first};
    }

    // The kernel stops an access that lands in the gap after an item, but a longer stride lands in
    // the place of another, which may never have been handed out. `offset` is from `below`.
    // Only a page that checked code has had items of since it was fresh is known well enough.
    bool is_in_unused_item(const Act& act, const Block& below, uint64_t offset) const {
        return act.place.area == Area::item && offset <= act.address % PAGE_BYTES &&
               offset != act.place.offset &&
               zone_pages_.contains(act.address - act.address % PAGE_BYTES) &&
               kernel().contents().checker->is_checked(act_of(below.allocation).at);
    }

    // `lock` is the step, if the use is to take or release a lock that lies in the block.
    void use(const trace::Event& event, const Act& act, uint64_t address,
             const Step* lock = nullptr) {
        const auto [block, offset] = block_below(address);
        if (block != nullptr && is_in_unused_item(act, *block, offset) &&
            told_.emplace(event.caller1, event.caller2).second)
            return overrun(event, act);
        if (block == nullptr || !block->free || offset >= block->bytes ||
            !told_.emplace(event.caller1, event.caller2).second)
            return;
        const std::string what =
            lock != nullptr ? fmt::format("{} {}, which is in it",
                                          lock->action == Action::acquire ? "takes" : "releases",
                                          describe(lock->lock()))
                            : (act.writes() ? "writes " : "reads ") + place_of(event, act).text;
        Finding finding = about(*block, Finding::Kind::use_after_free);
        finding.summary = block->name() + " is used after it was freed";
        finding.lines = {line(event, what), line(*block->free, "had freed it"),
                         line(block->allocation, "had allocated it")};
        finding.advice = "The memory may be somebody else's by then. Free it only when no thread "
                         "can use it again, and take what is needed from it before the free.";
        add(std::move(finding));
    }

    void free(const trace::Event& event, const Act& act) {
        const auto found = blocks_.find(act.address);
        if (found == blocks_.end())
            return;
        Block& block = found->second;
        if (!block.free) {
            block.free = event;
            return;
        }
        Finding finding = about(block, Finding::Kind::use_after_free);
        finding.summary = "a double free: " + block.name() + " is freed twice";
        finding.lines = {line(event, "frees it again"), line(*block.free, "had freed it"),
                         line(block.allocation, "had allocated it")};
        finding.advice = "Decide who owns it, and let only the owner free it.";
        finding.stops_kernel = true;
        add(std::move(finding));
    }

    // The system takes it all back, so this is no fault.
    void note_what_is_kept() const {
        const Block* first = nullptr;
        size_t count = 0;
        uint64_t bytes = 0;
        for (const auto& [address, block] : blocks_) {
            if (!kernel().is_users(address))
                break;
            if (block.free)
                continue;
            count++;
            bytes += block.bytes;
            if (first == nullptr || block.allocation.timestamp < first->allocation.timestamp)
                first = &block;
        }
        if (first != nullptr)
            note(fmt::format("At the program's exit, {} in {} {} still allocated, {}at {}.",
                             trace::bytes_text(bytes),
                             count == 1 ? "1 block" : fmt::format("{} blocks", count),
                             bytes == 1 ? "was" : "were", count == 1 ? "" : "the first ",
                             moment(first->allocation, act_of(first->allocation).at).source));
    }

    void leak(const trace::Event& event, const Act& act) {
        const auto found = blocks_.find(act.address);
        if (found == blocks_.end())
            return;
        const Block& block = found->second;
        Leaked& leaked =
            leaks_.try_emplace(act_of(block.allocation).at, Leaked{block, 0, event}).first->second;
        leaked.count++;
        leaked.callers.insert(act_of(block.allocation).from);
        if (block.allocation.timestamp < leaked.first.allocation.timestamp)
            leaked.first = block;
    }

    // The byte lies between two items, or before the first. It is put down to the nearer.
    void overrun(const trace::Event& event, const Act& act) {
        constexpr uint64_t GAP_BYTES = 32;
        const auto [below, offset] = block_below(act.address);
        const auto above = blocks_.upper_bound(act.address);
        const uint64_t past = below != nullptr ? offset - below->bytes : UINT64_MAX;
        const uint64_t before = above != blocks_.end() ? above->first - act.address : UINT64_MAX;
        const bool is_past = past < before;
        const Block* block = std::min(past, before) > 2 * GAP_BYTES ? nullptr
                             : is_past                              ? below
                                                                    : &above->second;
        Finding finding;
        finding.kind = Finding::Kind::out_of_bounds;
        finding.subjects = {block != nullptr ? block->name() : place_of(event, act).whole};
        const std::string where =
            block == nullptr
                ? "outside every item, " + place_of(event, act).text
                : fmt::format("{} {} {}, which has {}",
                              past == 0 ? "just" : trace::bytes_text(is_past ? past : before),
                              is_past ? "past the end of" : "before", block->name(),
                              trace::bytes_text(block->bytes));
        const std::string how = !act.is_access() ? text_field(event, "HOW")
                                : act.writes()   ? "write"
                                                 : "read";
        finding.summary = fmt::format("a {} {}", how, where);
        finding.lines = {line(event, how + "s there")};
        if (block != nullptr)
            finding.lines.push_back(line(block->allocation, "had allocated it"));
        finding.advice = "Check the index or the length here against the size that was allocated.";
        finding.stops_kernel = !act.is_access();
        add(std::move(finding));
    }

    std::map<uint64_t, Block> blocks_; // by address; freed ones stay until their memory is reused
    std::set<uint64_t> zone_pages_;
    std::map<uint64_t, Leaked> leaks_; // by the place of allocation
    std::set<std::pair<const trace::Caller*, const trace::Caller*>> told_;
};

} // namespace

std::unique_ptr<CodeCheck> check_heap(Tracker& tracker, CodeFindings& findings) {
    return std::make_unique<Heap>(tracker, findings);
}

} // namespace analysis
