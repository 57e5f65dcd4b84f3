// Tells how a replayed schedule led to each finding. Of all that the threads did, it keeps what
// they share. If that is still too much, it keeps what lies nearest to the fault: the preemptions
// and failures, the writes that the faulty thread read, what those writers had read, and so on.
#include <algorithm>
#include <set>
#include <utility>

#include "host-tools/analysis/checked/beats.h"
#include "host-tools/analysis/checked/checks.h"

namespace analysis {
namespace {

constexpr size_t MOST_LINES = 18; // so that with its heading it is under 20
constexpr size_t FEW_LINES = 14;  // a story that has no more is told whole
constexpr size_t FARTHEST = 6;    // in a longer one, from a row that matters
constexpr size_t WIDEST_TEXT = 36;

struct Row {
    uint64_t actor;
    Moment moment;
    std::string text;
    bool is_marked = false;
    bool ends_turn = false; // its actor blocks or ends here, so what follows is no preemption
    std::set<uint64_t> reads{};
    std::set<uint64_t> writes{};
    size_t distance = FARTHEST + 1;

    void come_within(size_t most) { distance = std::min(distance, most); }
};

bool is_same(const trace::Event& one, const trace::Event& other) {
    return one.cpu == other.cpu && one.index == other.index;
}

// Those that two actors use, and that change once a second actor has appeared.
std::set<uint64_t> shared_objects(std::span<const Beat> beats) {
    std::map<uint64_t, uint64_t> first_user;
    std::set<uint64_t> used_by_two;
    std::set<uint64_t> changed;
    bool has_company = false;
    for (const Beat& beat : beats) {
        has_company = has_company || beat.actor != beats[0].actor;
        if (first_user.try_emplace(beat.object, beat.actor).first->second != beat.actor)
            used_by_two.insert(beat.object);
        if (beat.writes && has_company)
            changed.insert(beat.object);
    }
    std::erase_if(used_by_two,
                  [&](uint64_t object) { return object == 0 || !changed.contains(object); });
    return used_by_two;
}

// "reads count=1" and then "writes count=2" make "reads count=1, writes 2".
std::string joined(const std::string& first, const std::string& second) {
    const size_t name = second.find(' ');
    const size_t value = second.find('=');
    const bool is_same_variable =
        value != std::string::npos && first.find(',') == std::string::npos &&
        first.find(second.substr(name, value + 1 - name)) != std::string::npos;
    return first + ", " +
           (is_same_variable ? second.substr(0, name + 1) + second.substr(value + 1) : second);
}

// What one line does at one go is one row.
Row& add_row(std::vector<Row>& rows, Row row) {
    Row* last = rows.empty() ? nullptr : &rows.back();
    if (last == nullptr || last->actor != row.actor || last->moment.source != row.moment.source)
        return rows.emplace_back(std::move(row));
    if (!last->text.ends_with(row.text)) {
        const std::string both = joined(last->text, row.text);
        if (both.size() > WIDEST_TEXT ||
            last->text.find(row.text.substr(0, row.text.find('='))) != std::string::npos)
            return rows.emplace_back(std::move(row));
        last->text = both;
    }
    last->is_marked = last->is_marked || row.is_marked;
    return *last;
}

// A preemption matters because of what the others do meanwhile to what the thread had just used.
void seed_preemption(std::span<Row> rows, size_t last) {
    constexpr size_t RECENT = 3;
    const uint64_t actor = rows[last].actor;
    std::set<uint64_t> read;
    std::set<uint64_t> written;
    for (size_t i = last; i <= last && i + RECENT > last && rows[i].actor == actor; i--) {
        read.insert(rows[i].reads.begin(), rows[i].reads.end());
        written.insert(rows[i].writes.begin(), rows[i].writes.end());
    }
    const auto meet = [](const std::set<uint64_t>& some, const std::set<uint64_t>& others) {
        return std::ranges::any_of(some, [&](uint64_t object) { return others.contains(object); });
    };
    rows[last].come_within(1);
    size_t met = 0;
    for (Row& row : rows.subspan(last + 1)) {
        if (row.actor == actor)
            return row.come_within(1);
        if (meet(row.writes, read) || meet(row.reads, written))
            row.come_within(2 + met++ / RECENT);
    }
}

// How far each row is from the fault. Causes come earlier, so one pass from the end finds them.
void measure_distances(std::vector<Row>& rows) {
    for (size_t i = 0; i < rows.size(); i++) {
        if (rows[i].is_marked || i + 1 == rows.size())
            rows[i].come_within(0);
        if (i + 1 != rows.size() && rows[i + 1].actor != rows[i].actor && !rows[i].ends_turn)
            seed_preemption(rows, i);
    }
    std::map<uint64_t, std::vector<const Row*>> readers; // of each object, up to its next write
    std::map<uint64_t, const Row*> next_rows;            // by actor
    for (size_t i = rows.size(); i-- > 0;) {
        Row& row = rows[i];
        if (const Row* next = std::exchange(next_rows[row.actor], &row))
            row.come_within(next->distance + 2);
        if (i + 1 != rows.size())
            row.come_within(rows[i + 1].distance + 3);
        for (const uint64_t object : row.writes) {
            for (const Row* reader : std::exchange(readers[object], {}))
                row.come_within(reader->distance + (reader->actor != row.actor ? 1 : 3));
        }
        for (const uint64_t object : row.reads)
            readers[object].push_back(&row);
    }
    for (size_t i = 1; i < rows.size(); i++)
        rows[i].come_within(rows[i - 1].distance + 4);

    // A thread that only happens to run near the fault is not worth a column.
    std::set<uint64_t> involved;
    for (const Row& row : rows) {
        if (row.distance <= 2)
            involved.insert(row.actor);
    }
    for (Row& row : rows)
        row.distance = involved.contains(row.actor) ? row.distance : FARTHEST + 1;
}

// Adds rows, the nearest first, for as long as they and the folds between them fit.
std::vector<bool> choose_rows(std::vector<Row>& rows) {
    measure_distances(rows);
    std::vector<size_t> order(rows.size());
    for (size_t i = 0; i < rows.size(); i++)
        order[i] = rows.size() - 1 - i;
    std::ranges::stable_sort(order, {}, [&](size_t i) { return rows[i].distance; });

    std::vector<bool> kept(rows.size(), rows.size() <= FEW_LINES);
    size_t lines = 1;
    for (const size_t i : order) {
        const size_t folds_beside =
            (i != 0 && !kept[i - 1] ? 1 : 0) + (i + 1 != rows.size() && !kept[i + 1] ? 1 : 0);
        if (!kept[i] && rows[i].distance <= FARTHEST && lines + folds_beside <= MOST_LINES) {
            kept[i] = true;
            lines += folds_beside;
        }
    }
    // A fold of one row would take as much room as the row.
    for (size_t i = 0; i < rows.size(); i++)
        kept[i] = kept[i] || ((i == 0 || kept[i - 1]) && (i + 1 == rows.size() || kept[i + 1]));
    return kept;
}

class Stories : public Check {
public:
    using Check::Check;

    void on_step(const Step& step) override {
        if (tracker().boot().kernel == nullptr || !tracker().boot().kernel->contents().checker)
            return;
        const Act act = act_of(*step.event);
        if (act.verb == Act::Verb::replay)
            beats_.emplace(tracker().boot());
        if (beats_ && step.thread() != 0)
            beats_->on_step(step, act);
    }

    void on_boot_end(const trace::BootEnd& /*end*/) override {
        std::set<Finding::Kind> told;
        for (Finding& finding : report().findings) {
            const uint32_t boot =
                finding.lines.empty() ? finding.boot : finding.lines[0].moment.boot;
            if (beats_ && boot == tracker().boot().number && told.insert(finding.kind).second)
                finding.story = story_of(finding, *beats_);
        }
        beats_.reset();
    }

private:
    std::vector<Row> rows_for(const Finding& finding, const Beats& all) const {
        const uint64_t end = finding.time();
        const std::span<const Beat> beats{all.all().begin(),
                                          std::ranges::find_if(all.all(), [&](const Beat& beat) {
                                              return beat.event.timestamp > end;
                                          })};
        const auto cited = [&](const Beat& beat) {
            return std::ranges::find_if(finding.lines, [&](const Finding::Line& line) {
                return is_same(line.moment.event, beat.event);
            });
        };
        std::set<uint64_t> objects = shared_objects(beats);
        const bool is_solo = objects.empty();
        for (const Beat& beat : beats) {
            if (cited(beat) != finding.lines.end() && beat.object != 0)
                objects.insert(beat.object);
        }

        const bool has_company = std::ranges::any_of(
            beats, [&](const Beat& beat) { return beat.actor != beats[0].actor; });
        const size_t set_up = all.set_up() < beats.size() && has_company ? all.set_up() : 0;

        std::vector<Row> rows;
        for (const Beat& beat : beats) {
            const auto line = cited(beat);
            const bool is_cited = line != finding.lines.end();
            const Act act = act_of(beat.event);
            // What is set up before there is a second thread shows in the values that are read.
            const bool is_set_up = static_cast<size_t>(&beat - beats.data()) < set_up;
            const bool is_minor = act.is_access() && act.place.area == ktr::Place::Area::stack;
            const bool matters = objects.contains(beat.object) || (is_solo && !is_minor) ||
                                 (beat.kind != Beat::Kind::access && beat.kind != Beat::Kind::lock);
            const std::string text = is_cited || (matters && !is_set_up) ? all.text_of(beat) : "";
            const bool blocks = beat.kind == Beat::Kind::block;
            if (blocks && !rows.empty() && rows.back().actor == beat.actor)
                rows.back().ends_turn = true;
            if (text.empty() && !is_cited)
                continue;

            Row& row = add_row(rows, {beat.actor, is_cited ? line->moment : moment_of(beat),
                                      text.empty() ? line->what : text, is_cited});
            if (beat.kind == Beat::Kind::twist)
                row.come_within(0);
            row.ends_turn = blocks || beat.is_kernels;
            // A thread that waits for a lock depends on whoever took it.
            if (blocks || !beat.writes || act.verb == Act::Verb::update)
                row.reads.insert(beat.object);
            if (beat.writes && !blocks && beat.object != 0)
                row.writes.insert(beat.object);
        }
        if (finding.lines.empty() && !finding.stacks.empty() && !beats.empty())
            rows.push_back(crash_row(finding.stacks.front(), all));
        return rows;
    }

    Moment moment_of(const Beat& beat) const {
        const trace::Event& event = beat.call ? *beat.call : beat.event;
        Moment moment = moment_at(tracker().boot(), event, act_of(event).at);
        moment.event = beat.event;
        if (beat.is_kernels && !beat.call)
            moment.source.clear();
        return moment;
    }

    // Only one actor runs at a time, so the last to have the crash's name is the one that crashed.
    Row crash_row(const Stack& stack, const Beats& beats) const {
        const Frame* frame = leading_frame(stack.frames);
        const Beat& last = beats.all().back();
        uint64_t actor = last.actor;
        for (const auto& [other, name] : beats.thread_names()) {
            if (name == stack.thread && beats.thread_names().at(actor) != name)
                actor = other;
        }
        return {actor,
                {tracker().boot().number, last.event, frame != nullptr ? frame->source() : ""},
                "the kernel panics",
                true};
    }

    Story story_of(const Finding& finding, const Beats& beats) const {
        std::vector<Row> rows = rows_for(finding, beats);
        const std::vector<bool> kept = choose_rows(rows);
        Story story;
        std::set<uint64_t> columns; // in the order in which the threads were made
        for (size_t i = 0; i < rows.size(); i++) {
            if (kept[i])
                columns.insert(rows[i].actor);
        }
        for (const uint64_t actor : columns)
            story.threads.push_back(beats.name_of(actor));
        for (size_t i = 0; i < rows.size(); i++) {
            if (!kept[i]) {
                if (story.lines.empty() || story.lines.back().folded == 0)
                    story.lines.emplace_back();
                story.lines.back().folded++;
                continue;
            }
            const auto column =
                static_cast<size_t>(std::distance(columns.begin(), columns.find(rows[i].actor)));
            story.lines.push_back({column, rows[i].text, rows[i].moment, rows[i].is_marked});
        }
        return story;
    }

    std::optional<Beats> beats_; // only in a replay
};

} // namespace

std::unique_ptr<Check> tell_stories(Tracker& tracker, Report& report) {
    return std::make_unique<Stories>(tracker, report);
}

} // namespace analysis
