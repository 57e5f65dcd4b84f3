// Adds up acquisitions, waits and holds for each class of lock and each call path. A path is the
// two callers of an acquisition; the waits before it, and those of its retakes, count as its own.
#pragma once

#include <functional>
#include <unordered_map>

#include "host-tools/analysis/observer.h"
#include "host-tools/analysis/report.h"

namespace analysis {

// The figures of all those paths together.
LockFigures sum_of(const std::vector<const PathRow*>& paths);

class LockTable : public Observer {
public:
    // Without percentiles, its memory does not grow with the trace.
    explicit LockTable(bool has_percentiles = true) : has_percentiles_(has_percentiles) {}

    void on_boot(const trace::Boot& boot) override { boots_.push_back(boot); }
    void on_step(const Step& step) override;
    void on_hold(const Hold& hold) override;
    void on_wait(const Wait& wait) override;

    void count_only(std::function<bool(const trace::Event&)> selects) {
        selects_ = std::move(selects);
    }
    std::vector<LockRow> rows() const;

private:
    struct Key {
        LockKind kind;
        std::string_view name;
        const trace::Caller* caller1;
        const trace::Caller* caller2;

        bool operator==(const Key&) const = default;
    };

    struct Hash {
        size_t operator()(const Key& key) const;
    };

    struct Place {
        size_t boot = 0; // in boots_
        trace::Event event{};
    };

    struct Samples {
        std::vector<uint64_t> nanoseconds;
        uint64_t count = 0;
        uint64_t total = 0;
        uint64_t longest = 0;
        std::optional<Place> longest_at;
        std::optional<Place> culprit; // of the longest
    };

    struct Tally {
        Place first;
        uint64_t acquisitions = 0;
        uint64_t contentions = 0;
        Samples waits;
        Samples holds;
    };

    bool counts(const trace::Event& event) const { return !selects_ || selects_(event); }
    Tally& tally_of(const Lock& lock, const trace::Event& event);
    void add(Samples& samples, uint64_t ticks, const trace::Event& event,
             const std::optional<trace::Event>& culprit) const;
    PathRow row_of(const Tally& tally) const;
    std::optional<Moment> moment(const std::optional<Place>& place) const;

    bool has_percentiles_;
    std::function<bool(const trace::Event&)> selects_;
    std::vector<trace::Boot> boots_;
    std::unordered_map<Key, Tally, Hash> tallies_;
};

} // namespace analysis
