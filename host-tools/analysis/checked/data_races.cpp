// The `race` check for checked code. Two accesses race if they touch the same byte, one of them
// writes, they are not both atomic, and neither happens before the other.
#include <algorithm>
#include <map>
#include <set>

#include "host-tools/analysis/checked/checks.h"
#include "host-tools/analysis/checked/happens_before.h"

namespace analysis {
namespace {

constexpr uint64_t CELL_BYTES = 8;

struct HeldLock {
    Lock lock;
    bool shared;
};
using HeldLocks = std::shared_ptr<const std::vector<HeldLock>>;

struct Access {
    uint64_t start;
    uint64_t end;
    HappensBefore::Epoch epoch;
    Act::Verb verb;
    HeldLocks locks; // null if there are none
    trace::Event event;

    bool writes() const { return verb != Act::Verb::read && verb != Act::Verb::load; }
    bool is_atomic() const { return verb >= Act::Verb::load && verb <= Act::Verb::update; }

    bool conflicts_with(const Access& other) const {
        return start < other.end && other.start < end && (writes() || other.writes()) &&
               !(is_atomic() && other.is_atomic());
    }
    bool is_same_code(const Access& other) const {
        return event.caller1 == other.event.caller1 && event.caller2 == other.event.caller2 &&
               verb == other.verb;
    }
};

// The accesses to one page that a later one could still race with. Most lie within one cell.
struct PageHistory {
    std::map<uint64_t, std::vector<Access>> cells;
    std::vector<Access> wide;
};

class DataRaces : public CodeCheck {
public:
    using CodeCheck::CodeCheck;

    void on_step(const Step& step, const Act& act) override {
        order_.before(step, act);
        if (act.is_access())
            access(step, act, act.bytes);
        else if (act.verb == Act::Verb::alloc || act.verb == Act::Verb::fresh)
            begin_life(act);
        else if (act.verb == Act::Verb::free)
            end_life(step, act);
        else if (step.is_of_lock())
            held_.erase(step.thread());
        order_.after(step, act);
    }

private:
    using Callers = std::array<const trace::Caller*, 4>; // of two accesses

    template <typename Visit>
    static void for_each_page(uint64_t start, uint64_t end, Visit visit) {
        for (uint64_t next = 0; start < end; start = next) {
            next = std::min(start / PAGE_BYTES * PAGE_BYTES + PAGE_BYTES - 1, end - 1) + 1;
            visit(start, next);
        }
    }

    void begin_life(const Act& act) {
        forget(act.address, act.address + act.bytes);
        if (act.verb == Act::Verb::alloc)
            block_sizes_[act.address] = act.bytes;
    }

    // Freeing an item is as good as writing all of it. A page has a count of references, which
    // says for itself that the others are done.
    void end_life(const Step& step, const Act& act) {
        const auto block = block_sizes_.extract(act.address);
        const uint64_t bytes = block ? block.mapped() : 0;
        const trace::Caller* caller = step.event->caller2;
        if (kernel().is_users(act.address) || (bytes < PAGE_BYTES && caller != nullptr &&
                                               kernel().contents().checker->is_checked(caller->pc)))
            write_what_was_used(step, act, act.address + bytes);
        forget(act.address, act.address + bytes);
    }

    // A block may be huge, and only its pages with a history can have a race.
    void write_what_was_used(const Step& step, const Act& whole, uint64_t end) {
        for (auto page = pages_.lower_bound(whole.address / PAGE_BYTES);
             page != pages_.end() && page->first * PAGE_BYTES < end; ++page) {
            Act part = whole;
            part.address = std::max(whole.address, page->first * PAGE_BYTES);
            access(step, part,
                   std::min(end - part.address, PAGE_BYTES - part.address % PAGE_BYTES));
        }
    }

    void forget(uint64_t start, uint64_t end) {
        order_.forget(start, end);
        auto page = pages_.lower_bound(start / PAGE_BYTES);
        while (start < end && page != pages_.end() && page->first <= (end - 1) / PAGE_BYTES) {
            auto& [cells, wide] = page->second;
            cells.erase(cells.lower_bound(start / CELL_BYTES),
                        cells.upper_bound((end - 1) / CELL_BYTES));
            std::erase_if(wide,
                          [&](const Access& one) { return one.start < end && start < one.end; });
            page = cells.empty() && wide.empty() ? pages_.erase(page) : std::next(page);
        }
    }

    HeldLocks locks_held(const Step& step, const Act& act) {
        const std::span<const Held> held = tracker().locks().held(step);
        if (held.empty())
            return nullptr;
        const bool in_handler = act.context == Act::Context::handler;
        HeldLocks unshared;
        HeldLocks& known = in_handler ? unshared : held_[step.thread()];
        if (known == nullptr) {
            std::vector<HeldLock> locks;
            for (const Held& entry : held) {
                if (entry.active && !entry.recursive && entry.hold.in_handler == in_handler)
                    locks.push_back({entry.hold.lock, entry.hold.shared});
            }
            known = std::make_shared<const std::vector<HeldLock>>(std::move(locks));
        }
        return known;
    }

    void access(const Step& step, const Act& act, uint64_t bytes) {
        Access now{0, 0, order_.stamp(), act.verb, locks_held(step, act), *step.event};
        for_each_page(act.address, act.address + bytes, [&](uint64_t start, uint64_t end) {
            now.start = start;
            now.end = end;
            auto& [cells, wide] = pages_[start / PAGE_BYTES];
            const uint64_t last_cell = (end - 1) / CELL_BYTES;
            const bool is_narrow = start / CELL_BYTES == last_cell;
            std::vector<Access>& home = is_narrow ? cells[last_cell] : wide;

            compare(now, is_narrow ? wide : home);
            if (is_narrow)
                compare(now, home);
            for (auto cell = is_narrow ? cells.end() : cells.lower_bound(start / CELL_BYTES);
                 cell != cells.end() && cell->first <= last_cell; ++cell)
                compare(now, cell->second);

            remember(now, home);
        });
    }

    // Whatever would race with an earlier run of the same code on the same bytes must race with
    // this one too. So a history grows with the program's text and threads, and not with time.
    void remember(const Access& now, std::vector<Access>& history) const {
        for (size_t index = history.size(); index-- > 0;) {
            Access& earlier = history[index];
            if (!order_.precedes(earlier.epoch) || !now.is_same_code(earlier))
                continue;
            if (now.start <= earlier.start)
                earlier.start = std::max(earlier.start, now.end);
            else if (now.end >= earlier.end)
                earlier.end = std::min(earlier.end, now.start);
            if (earlier.start >= earlier.end) {
                std::swap(earlier, history.back());
                history.pop_back();
            }
        }
        history.push_back(now);
    }

    void compare(const Access& now, const std::vector<Access>& history) {
        std::optional<uint64_t> variable;
        const Access* previous = nullptr;
        for (const Access& earlier : history) {
            if (!now.conflicts_with(earlier) || order_.precedes(earlier.epoch) ||
                (previous != nullptr && previous->is_same_code(earlier)))
                continue;
            previous = &earlier;
            if (!variable)
                variable = variable_of(now);
            const Callers callers{earlier.event.caller1, earlier.event.caller2, now.event.caller1,
                                  now.event.caller2};
            if (told_.insert({callers, *variable}).second)
                found(earlier, now);
        }
    }

    // One line may race on several variables, through a pointer. Each global is told, but not each
    // of its elements, nor each item of a zone.
    uint64_t variable_of(const Access& access) const {
        const ktr::Place place = act_of(access.event).place;
        if (place.area == ktr::Place::Area::stack)
            return uint64_t{place.offset} << 32 | place.name;
        const std::optional<trace::Variable> variable = kernel().variable_at(access.start, 1);
        return variable ? variable->address : place.name;
    }

    Finding::Line line_for(const Access& access, const std::string& variable) const {
        constexpr std::string_view VERBS[] = {"reads", "writes", "loads", "stores", "updates"};
        const Act act = act_of(access.event);
        std::string what = act.is_access() ? std::string{VERBS[static_cast<size_t>(act.verb)]} +
                                                 " " + place_of(access.event, act).text
                                           : "frees " + variable;
        if (act.is_atomic())
            what += " atomically";
        if (act.context == Act::Context::handler)
            what += " in an interrupt handler";

        std::vector<std::string> names;
        for (const auto& [lock, shared] : access.locks ? *access.locks : std::vector<HeldLock>{}) {
            if (act.is_access() || lock.name != variable.substr(variable.rfind(' ') + 1))
                names.push_back(describe(lock) + (shared ? " (shared)" : ""));
        }
        return {what + ", holding " + (names.empty() ? "no lock" : listed(names)),
                moment(access.event, act.at)};
    }

    static bool share_a_lock(const Access& one, const Access& other) {
        if (one.locks == nullptr || other.locks == nullptr)
            return false;
        return std::ranges::any_of(*one.locks, [&](const HeldLock& mine) {
            return std::ranges::any_of(*other.locks, [&](const HeldLock& theirs) {
                return mine.lock.address == theirs.lock.address && !(mine.shared && theirs.shared);
            });
        });
    }

    void found(const Access& earlier, const Access& now) {
        // The narrower of the two has the more exact name.
        const bool names_it =
            now.verb != Act::Verb::free && act_of(now.event).bytes <= act_of(earlier.event).bytes;
        const trace::Event& named =
            names_it || earlier.verb == Act::Verb::free ? now.event : earlier.event;
        const trace::PlaceName place = place_of(named, act_of(named));
        Finding finding;
        finding.kind = Finding::Kind::race;
        finding.subjects = {place.whole};
        finding.summary = "nothing orders two accesses to " + place.text;
        finding.lines = {line_for(earlier, place.whole), line_for(now, place.whole)};
        finding.advice =
            share_a_lock(earlier, now)
                ? "Both claim the same lock, so that lock does not do its job. If it is made of "
                  "atomics, taking it needs the order acquire, and releasing it the order release."
                : "They can happen at once. Hold one lock for both, or make the variable atomic. "
                  "If an atomic is meant to order them, its store needs the order release and its "
                  "load acquire: relaxed orders nothing.";
        add(std::move(finding));
    }

    HappensBefore order_;
    std::map<uint64_t, PageHistory> pages_; // by number
    std::unordered_map<uint64_t, uint64_t> block_sizes_;
    std::unordered_map<uint32_t, HeldLocks> held_; // by thread, until it next uses a lock
    std::set<std::pair<Callers, uint64_t>> told_;
};

} // namespace

std::unique_ptr<CodeCheck> check_data_races(Tracker& tracker, CodeFindings& findings) {
    return std::make_unique<DataRaces>(tracker, findings);
}

} // namespace analysis
