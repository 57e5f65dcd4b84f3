// The answers of an Analyzer, as plain data. Events in it point into the trace's Reader.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "host-tools/analysis/crash.h"
#include "host-tools/analysis/step.h"

namespace analysis {

// A place in the trace, and in the source.
struct Moment {
    uint32_t boot = 0;
    trace::Event event{};
    // "work/race/box_office.cpp:52": the innermost of its callers' lines that is in the user's own
    // code, or else where caller1 made its call. Empty if unknown.
    std::string source;
    std::string function{}; // that has the line, if that is neither of the event's callers
};

// In nanoseconds, over the intervals that the trace has whole. Percentiles are by nearest rank.
struct Durations {
    uint64_t count = 0;
    uint64_t total = 0;
    uint64_t median = 0;
    uint64_t p99 = 0;
    uint64_t longest = 0;
    std::vector<const std::vector<uint64_t>*> samples; // the Analyzer's, for sum_of()
};

struct LockFigures {
    uint64_t acquisitions = 0; // gets, locks and tries; not retakes
    uint64_t contentions = 0;
    Durations wait;
    Durations hold;
    std::optional<Moment> longest_wait;   // its contend event
    std::optional<Moment> longest_holder; // the acquisition that caused that wait
    std::optional<Moment> longest_hold;   // its acquisition
};

struct PathRow : LockFigures {
    Moment first; // its callers are the path
    const trace::KernelImage* kernel = nullptr;
};

// All the locks of one kind and name.
struct LockRow : LockFigures {
    LockKind kind{};
    std::string name;
    std::vector<PathRow> paths; // the longest total wait first, then the longest total hold
};

// Some thread took a lock of class `to` while it held one of class `from`. Tokens and tries make
// no edge. Classes can form a cycle where their instances do not.
struct OrderEdge {
    Lock from;
    Lock to;
    Moment held; // the first example
    Moment taken;
    uint64_t count = 0;
    bool in_finding = false;
};

// How a replayed schedule led to a finding, in a few lines.
struct Story {
    struct Line {
        size_t thread = 0; // its place in `threads`
        std::string what{};
        Moment moment{};
        bool is_marked = false; // the finding cites it
        size_t folded = 0;      // if not 0, this line only stands for so many that are left out
    };

    std::vector<std::string> threads;
    std::vector<Line> lines;
};

struct Finding {
    enum class Kind : uint8_t {
        lock_order,
        race,
        token_lost,
        use_after_free,
        out_of_bounds,
        undefined,
        leak,
        stuck,
        panic,
        failed,
    };

    struct Line {
        std::string what; // "takes spinlock b"; the moment says who and where
        Moment moment;
    };

    Kind kind = Kind::lock_order;
    bool deadlock = false;             // a lock-order fault that did hang
    std::vector<std::string> subjects; // the names of its locks, or of its variable
    std::string summary;
    std::vector<Line> lines; // may be empty, if there is a stack
    std::string advice;
    // Of a deadlock. Its second locks were never got, so Report::order may lack these.
    std::vector<OrderEdge> stuck;
    // Printed after the lines. Each is one of JSON's `events` too, at its leading_frame().
    std::vector<Stack> stacks{};
    uint32_t boot = 0;    // needed only where there is no line to tell it
    uint64_t noticed = 0; // when it came to light, if that is after all of its lines
    bool stops_kernel = false;
    Story story{}; // only in a replay of a schedule

    // When it came to light. One with no line is a crash, which is the last thing to happen.
    uint64_t time() const {
        uint64_t latest = lines.empty() ? UINT64_MAX : noticed;
        for (const Line& line : lines)
            latest = std::max(latest, line.moment.event.timestamp);
        return latest;
    }
};

// In the order of Finding::Kind.
inline constexpr std::string_view FINDING_KINDS[] = {
    "lock-order", "race", "token-lost", "use-after-free", "out-of-bounds",
    "undefined",  "leak", "stuck",      "panic",          "failed"};

std::string_view name_of(Finding::Kind kind);

struct Report {
    uint32_t boots = 0;
    uint64_t events = 0;
    bool has_checked_code = false;
    std::vector<LockRow> locks; // ordered as paths are
    std::vector<OrderEdge> order;
    std::vector<Finding> findings;
    // What would be findings, but that events missing from the trace might explain.
    std::vector<Finding> unproven;
    // What this trace cannot tell, a sentence or two each: about its locks, and about findings.
    // With no check note and no finding, the run was clean.
    std::vector<std::string> lock_notes;
    std::vector<std::string> check_notes;
    std::vector<std::string> remarks; // on the code, but no findings
    std::vector<Crash> crashes;       // a boot's is here before any check hears of that boot's end

    const Crash* crash_of(uint32_t boot) const {
        for (const Crash& crash : crashes) {
            if (crash.boot == boot)
                return &crash;
        }
        return nullptr;
    }
};

} // namespace analysis
