// The latest rows of a trace, and which of them pass the user's filters.
#pragma once

#include <deque>

#include "host-tools/ktrdump/cells.h"
#include "host-tools/trace/source_files.h"

namespace ktrdump::watch {

// What it takes to put one boot's events into words.
struct BootFacts {
    explicit BootFacts(const trace::Boot& of) : boot(of), sources(*of.kernel) {
        options.names = true;
        cells.begin_boot(of);
    }

    trace::Boot boot;
    std::optional<uint64_t> first_time;
    Options options;
    ThreadNames::Table thread_names;
    Cells cells{options, thread_names};
    trace::SourceFiles sources;
    trace::Consumer nobody;
    ThreadNames learner{thread_names, nobody};
};

// An event, or a note in its place: of a gap, of damage or of a new boot.
struct Row {
    BootFacts* facts = nullptr; // null for a note
    trace::Event event{};
    std::string note{};
};

// Each is a list of globs with commas between, or empty. A row must pass them all.
struct RowFilters {
    enum Kind : uint8_t { EVENT, THREAD, LOCK, CALLER, ANY, KINDS };
    static constexpr const char* NAMES[] = {"event", "thread", "lock", "caller", "any"};

    std::array<std::string, KINDS> globs;
};

// What a filter of that kind looks at. For LOCK, that is the name of any lock, zone or variable.
std::vector<std::string_view> names_in(const trace::Event& event, RowFilters::Kind kind);

// Put it behind a TimeMerger.
class History : public trace::Consumer {
public:
    // Rows are numbered from 0, and a row keeps its number when older ones go.
    using Number = uint64_t;
    static constexpr size_t MOST_ROWS = 200'000;

    void on_boot(const trace::Boot& boot) override;
    void on_event(const trace::Event& event) override;
    void on_gap(const trace::Gap& gap) override;
    void on_damage(const trace::Damage& damage) override;
    // For every event, even one that will not be passed on: the first gives the boot's time 0, and
    // any may name a thread.
    void learn_from(const trace::Event& event);

    const Row& row(Number number) const { return rows_[number - forgotten_]; }
    // Those that pass, the oldest first. A note always does, since it may stand for any event.
    const std::deque<Number>& shown() const { return shown_; }
    size_t kept() const { return rows_.size(); }
    Number forgotten() const { return forgotten_; }

    const RowFilters& filters() const { return filters_; }
    void set_filters(RowFilters filters);

private:
    void add(Row row);
    bool passes(const Row& row);
    bool matches(RowFilters::Kind kind, std::string_view name);

    std::deque<BootFacts> boots_;
    std::deque<Row> rows_;
    Number forgotten_ = 0;
    std::deque<Number> shown_;
    RowFilters filters_;
    std::array<std::unordered_map<std::string_view, bool>, RowFilters::KINDS> verdicts_;
};

} // namespace ktrdump::watch
