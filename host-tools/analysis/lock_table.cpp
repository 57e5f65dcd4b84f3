#include "host-tools/analysis/lock_table.h"

#include <algorithm>
#include <cmath>

#include "host-tools/analysis/findings.h"

namespace analysis {
namespace {

uint64_t percentile(std::vector<uint64_t>& values, uint64_t percent) {
    const auto rank = static_cast<ptrdiff_t>((values.size() * percent + 99) / 100);
    std::nth_element(values.begin(), values.begin() + rank - 1, values.end());
    return values[rank - 1];
}

void find_percentiles(Durations& durations) {
    std::vector<uint64_t> all;
    for (const std::vector<uint64_t>* samples : durations.samples)
        all.insert(all.end(), samples->begin(), samples->end());
    if (all.empty())
        return;
    durations.median = percentile(all, 50);
    durations.p99 = percentile(all, 99);
}

// Returns whether `more` has the longest.
bool add_to(Durations& sum, const Durations& more) {
    const bool is_longest = more.count != 0 && (sum.count == 0 || more.longest > sum.longest);
    sum.count += more.count;
    sum.total += more.total;
    sum.longest = std::max(sum.longest, more.longest);
    sum.samples.insert(sum.samples.end(), more.samples.begin(), more.samples.end());
    return is_longest;
}

bool is_hotter(const LockFigures& one, const LockFigures& other) {
    return std::tie(one.wait.total, one.hold.total, one.acquisitions) >
           std::tie(other.wait.total, other.hold.total, other.acquisitions);
}

} // namespace

LockFigures sum_of(const std::vector<const PathRow*>& paths) {
    LockFigures sum;
    for (const PathRow* path : paths) {
        sum.acquisitions += path->acquisitions;
        sum.contentions += path->contentions;
        if (add_to(sum.wait, path->wait)) {
            sum.longest_wait = path->longest_wait;
            sum.longest_holder = path->longest_holder;
        }
        if (add_to(sum.hold, path->hold))
            sum.longest_hold = path->longest_hold;
    }
    find_percentiles(sum.wait);
    find_percentiles(sum.hold);
    return sum;
}

size_t LockTable::Hash::operator()(const Key& key) const {
    constexpr size_t FACTOR = 31;
    const std::hash<const trace::Caller*> hash;
    return (hash(key.caller1) * FACTOR + hash(key.caller2)) * FACTOR + key.name.size();
}

LockTable::Tally& LockTable::tally_of(const Lock& lock, const trace::Event& event) {
    const auto [found, is_new] =
        tallies_.try_emplace({lock.kind, lock.name, event.caller1, event.caller2});
    if (is_new)
        found->second.first = {boots_.size() - 1, event};
    return found->second;
}

void LockTable::add(Samples& samples, uint64_t ticks, const trace::Event& event,
                    const std::optional<trace::Event>& culprit) const {
    const auto rate = static_cast<double>(std::max<uint64_t>(boots_.back().timestamp_hz, 1));
    const auto length =
        static_cast<uint64_t>(std::llround(static_cast<double>(ticks) * 1e9 / rate));
    if (has_percentiles_)
        samples.nanoseconds.push_back(length);
    samples.count++;
    samples.total += length;
    if (samples.longest_at && length <= samples.longest)
        return;
    samples.longest = length;
    samples.longest_at = {boots_.size() - 1, event};
    samples.culprit.reset();
    if (culprit)
        samples.culprit = {boots_.size() - 1, *culprit};
}

void LockTable::on_step(const Step& step) {
    if (step.action == Action::acquire && counts(*step.event))
        tally_of(step.lock(), *step.event).acquisitions++;
}

void LockTable::on_hold(const Hold& hold) {
    if (hold.acquired && !hold.let_go && hold.cut == Cut::none && counts(*hold.acquired))
        add(tally_of(hold.lock, *hold.acquired).holds, hold.earlier_ticks + hold.end - hold.start,
            *hold.acquired, std::nullopt);
}

void LockTable::on_wait(const Wait& wait) {
    const trace::Event& path = wait.acquired ? *wait.acquired : wait.began;
    if (!counts(path))
        return;
    Tally& tally = tally_of(wait.lock, path);
    tally.contentions += wait.contentions;
    if (wait.cut == Cut::none)
        add(tally.waits, wait.end - wait.start, wait.began, wait.holder);
}

std::optional<Moment> LockTable::moment(const std::optional<Place>& place) const {
    if (!place)
        return std::nullopt;
    return call_of(boots_[place->boot], place->event);
}

PathRow LockTable::row_of(const Tally& tally) const {
    const auto durations = [](const Samples& samples) {
        Durations made{samples.count, samples.total, 0, 0, samples.longest, {&samples.nanoseconds}};
        find_percentiles(made);
        return made;
    };
    const trace::Boot& boot = boots_[tally.first.boot];
    return {{tally.acquisitions, tally.contentions, durations(tally.waits), durations(tally.holds),
             moment(tally.waits.longest_at), moment(tally.waits.culprit),
             moment(tally.holds.longest_at)},
            call_of(boot, tally.first.event),
            boot.kernel};
}

std::vector<LockRow> LockTable::rows() const {
    std::map<std::pair<LockKind, std::string_view>, std::vector<const Tally*>> classes;
    for (const auto& [key, tally] : tallies_)
        classes[{key.kind, key.name}].push_back(&tally);

    std::vector<LockRow> rows;
    for (auto& [key, tallies] : classes) {
        // Ties keep the order of the trace, not that of a hash table.
        std::sort(tallies.begin(), tallies.end(), [](const Tally* one, const Tally* other) {
            const auto order = [](const Place& place) {
                return std::tie(place.boot, place.event.timestamp, place.event.cpu,
                                place.event.index);
            };
            return order(one->first) < order(other->first);
        });
        LockRow row{{}, key.first, std::string{key.second}, {}};
        row.paths.reserve(tallies.size()); // so that the pointers stay good
        std::vector<const PathRow*> all;
        all.reserve(tallies.size());
        for (const Tally* tally : tallies)
            all.push_back(&row.paths.emplace_back(row_of(*tally)));
        static_cast<LockFigures&>(row) = sum_of(all);
        std::stable_sort(row.paths.begin(), row.paths.end(), is_hotter);
        rows.push_back(std::move(row));
    }
    std::stable_sort(rows.begin(), rows.end(), is_hotter);
    return rows;
}

} // namespace analysis
