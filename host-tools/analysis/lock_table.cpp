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

bool is_hotter(const LockFigures& one, const LockFigures& other) {
    return std::tie(one.wait.total, one.hold.total, one.acquisitions) >
           std::tie(other.wait.total, other.hold.total, other.acquisitions);
}

} // namespace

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

LockFigures LockTable::figures(const std::vector<const Tally*>& tallies) const {
    const auto gather = [&](Samples Tally::*member, Durations& durations) {
        std::vector<uint64_t> all;
        const Samples* longest = &(tallies.front()->*member);
        for (const Tally* tally : tallies) {
            const Samples& samples = tally->*member;
            all.insert(all.end(), samples.nanoseconds.begin(), samples.nanoseconds.end());
            durations.count += samples.count;
            durations.total += samples.total;
            if (!longest->longest_at || samples.longest > longest->longest)
                longest = &samples;
        }
        durations.longest = longest->longest;
        if (!all.empty()) {
            durations.median = percentile(all, 50);
            durations.p99 = percentile(all, 99);
        }
        return longest;
    };

    LockFigures figures;
    for (const Tally* tally : tallies) {
        figures.acquisitions += tally->acquisitions;
        figures.contentions += tally->contentions;
    }
    const Samples* waits = gather(&Tally::waits, figures.wait);
    figures.longest_wait = moment(waits->longest_at);
    figures.longest_holder = moment(waits->culprit);
    figures.longest_hold = moment(gather(&Tally::holds, figures.hold)->longest_at);
    return figures;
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
        LockRow row{figures(tallies), key.first, std::string{key.second}, {}};
        for (const Tally* tally : tallies)
            row.paths.push_back(
                {figures({tally}), call_of(boots_[tally->first.boot], tally->first.event)});
        std::stable_sort(row.paths.begin(), row.paths.end(), is_hotter);
        rows.push_back(std::move(row));
    }
    std::stable_sort(rows.begin(), rows.end(), is_hotter);
    return rows;
}

} // namespace analysis
