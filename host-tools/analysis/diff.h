// Two lock tables, matched up. Addresses and offsets differ from build to build, and one capture
// may hold several builds. So a lock is known by its kind and name, and a path by its two functions
// and the lines of their calls. Where a file has been edited, a pair of functions' call sites are
// matched in the order of their lines; if the builds do not show the same number, they share one
// row.
#pragma once

#include <memory>

#include "host-tools/analysis/report.h"

namespace analysis {

// A side is null if its capture has no such row.
struct PathPair {
    std::string caller2; // with no offset; "-" if there is none
    std::string caller1;
    bool has_several_sites = false;
    std::shared_ptr<const PathRow> ours{};
    std::shared_ptr<const PathRow> theirs{};
};

struct LockPair {
    LockKind kind{};
    std::string name;
    const LockRow* ours = nullptr;
    const LockRow* theirs = nullptr;
    std::vector<PathPair> paths;
};

// The greatest change in total wait comes first, then the greatest in total hold.
std::vector<LockPair> match_locks(const Report& ours, const Report& theirs);

} // namespace analysis
