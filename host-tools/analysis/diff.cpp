#include "host-tools/analysis/diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "host-tools/analysis/lock_table.h"
#include "host-tools/analysis/stack.h"
#include "host-tools/trace/source_files.h"

namespace analysis {
namespace {

std::string function_name(const trace::Caller* caller) {
    return caller != nullptr ? caller->function : "-";
}

std::pair<uint64_t, uint64_t> change_in(const LockFigures* ours, const LockFigures* theirs) {
    const auto apart = [&](Durations LockFigures::*member) {
        const uint64_t one = ours != nullptr ? (ours->*member).total : 0;
        const uint64_t other = theirs != nullptr ? (theirs->*member).total : 0;
        return std::max(one, other) - std::min(one, other);
    };
    return {apart(&LockFigures::wait), apart(&LockFigures::hold)};
}

template <typename Key, typename Pair>
std::vector<Pair> by_change(const std::map<Key, Pair>& pairs) {
    std::multimap<std::pair<uint64_t, uint64_t>, const Pair*, std::greater<>> order;
    for (const auto& [key, pair] : pairs)
        order.emplace(change_in(std::to_address(pair.ours), std::to_address(pair.theirs)), &pair);
    std::vector<Pair> sorted;
    sorted.reserve(order.size());
    for (const auto& [change, pair] : order)
        sorted.push_back(*pair);
    return sorted;
}

// The files and lines of a path's calls, from the outermost inwards. In a kernel with no lines, an
// address stands for each.
using CallSite = std::vector<std::pair<std::string, uint64_t>>;

CallSite site_of(const PathRow& path) {
    CallSite site;
    for (const trace::Caller* caller : {path.first.event.caller2, path.first.event.caller1}) {
        if (caller == nullptr)
            continue;
        const std::vector<Frame> frames = frames_of_calls(*path.kernel, {caller->pc});
        for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame)
            site.emplace_back(frame->file, frame->line != 0 ? frame->line : caller->pc);
    }
    return site;
}

// The paths of one lock through one pair of functions.
class Family {
public:
    struct Member {
        const PathRow* path;
        bool is_ours;
        CallSite site;
    };

    void add(const PathRow& path, bool is_ours) {
        members_.push_back({&path, is_ours, site_of(path)});
        sites_by_build_[path.kernel->build_id()].insert(members_.back().site);
    }

    // Those that are the same call site, as far as can be known.
    std::vector<std::vector<Member>> rows() const {
        const bool by_line = has_same_sources();
        const bool by_order = !by_line && can_be_counted_off();
        std::map<std::pair<CallSite, ptrdiff_t>, std::vector<Member>> groups;
        for (const Member& member : members_) {
            const std::set<CallSite>& sites = sites_by_build_.at(member.path->kernel->build_id());
            groups[{by_line ? member.site : CallSite{},
                    by_order ? std::distance(sites.begin(), sites.find(member.site)) : 0}]
                .push_back(member);
        }
        std::vector<std::vector<Member>> all;
        all.reserve(groups.size());
        for (auto& [key, group] : groups)
            all.push_back(std::move(group));
        return all;
    }

private:
    bool has_same_sources() const {
        const trace::KernelImage& first = *members_.front().path->kernel;
        for (const Member& member : members_) {
            for (const auto& [file, line] : member.site) {
                const std::string_view checksum = trace::source_checksum(first, file);
                const auto agrees = [&, &name = file](const Member& other) {
                    return trace::source_checksum(*other.path->kernel, name) == checksum;
                };
                if (checksum.empty() || !std::ranges::all_of(members_, agrees))
                    return sites_by_build_.size() == 1;
            }
        }
        return true;
    }

    bool can_be_counted_off() const {
        const auto has_lines = [](const Member& member) {
            return member.site.empty() || !member.site.front().first.empty();
        };
        const auto has_as_many = [this](const auto& build) {
            return build.second.size() == sites_by_build_.begin()->second.size();
        };
        return std::ranges::all_of(members_, has_lines) &&
               std::ranges::all_of(sites_by_build_, has_as_many);
    }

    std::vector<Member> members_;
    std::map<std::string, std::set<CallSite>> sites_by_build_;
};

PathPair pair_of(const std::vector<Family::Member>& members) {
    const trace::Event& event = members.front().path->first.event;
    PathPair pair{function_name(event.caller2), function_name(event.caller1)};
    for (const bool is_ours : {true, false}) {
        std::vector<const PathRow*> paths;
        std::map<const trace::KernelImage*, CallSite> sites;
        for (const Family::Member& member : members) {
            if (member.is_ours != is_ours)
                continue;
            paths.push_back(member.path);
            pair.has_several_sites |=
                sites.try_emplace(member.path->kernel, member.site).first->second != member.site;
        }
        if (!paths.empty())
            (is_ours ? pair.ours : pair.theirs) = std::make_shared<PathRow>(
                PathRow{sum_of(paths), paths.front()->first, paths.front()->kernel});
    }
    return pair;
}

std::vector<PathPair> match_paths(const LockPair& locks) {
    std::map<std::pair<std::string, std::string>, Family> families;
    for (const LockRow* lock : {locks.ours, locks.theirs}) {
        for (const PathRow& path :
             lock != nullptr ? std::span{lock->paths} : std::span<const PathRow>{})
            families[{function_name(path.first.event.caller2),
                      function_name(path.first.event.caller1)}]
                .add(path, lock == locks.ours);
    }
    std::map<size_t, PathPair> pairs;
    for (const auto& [functions, family] : families) {
        for (const std::vector<Family::Member>& row : family.rows())
            pairs.emplace(pairs.size(), pair_of(row));
    }
    return by_change(pairs);
}

} // namespace

std::vector<LockPair> match_locks(const Report& ours, const Report& theirs) {
    std::map<std::pair<LockKind, std::string>, LockPair> pairs;
    for (const LockRow& row : ours.locks)
        pairs[{row.kind, row.name}].ours = &row;
    for (const LockRow& row : theirs.locks)
        pairs[{row.kind, row.name}].theirs = &row;
    for (auto& [key, pair] : pairs) {
        std::tie(pair.kind, pair.name) = key;
        pair.paths = match_paths(pair);
    }
    return by_change(pairs);
}

} // namespace analysis
