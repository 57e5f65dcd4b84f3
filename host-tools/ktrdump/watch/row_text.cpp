#include "host-tools/ktrdump/watch/row_text.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "host-tools/analysis/stack.h"
#include "host-tools/trace/escape.h"

namespace ktrdump::watch {
namespace {

using trace::terminal_text;

enum Column : uint8_t { TIME, CPU, THREAD, CALLER2, CALLER1, EVENT, DETAILS, COLUMNS };
using Texts = std::array<std::string, COLUMNS>;

constexpr Style COLUMN_STYLES[] = {Style::faint,  Style::faint, Style::plain, Style::caller,
                                   Style::caller, Style::event, Style::plain};
constexpr size_t WIDTH_FOR_TIMES = 110;
constexpr size_t NARROWEST_THREAD_COLUMN = 24;
constexpr uint32_t LINES_ROUND_A_CALL = 3;

// What a narrow screen does without.
enum class Brevity : uint8_t { none, offsets, scopes };

std::string caller_cell(const trace::Caller* caller, Brevity brevity) {
    if (caller == nullptr)
        return "-";
    const std::string& name = caller->function;
    const size_t scope = name.rfind("::", name.find_first_of("<({"));
    if (brevity == Brevity::scopes && scope != std::string::npos)
        return name.substr(scope + 2);
    return brevity == Brevity::none ? caller->text : name;
}

// Names come first and bare addresses last, since the end may be cut off. The thread that logs has
// a column of its own, and a token's REF says nothing at a glance.
std::string details_of(const Row& row) {
    const trace::EventType& type = *row.event.site->type;
    std::string names, values, addresses;
    for (const trace::Parameter& parameter : type.parameters) {
        const size_t label =
            std::min(parameter.before.find_first_not_of(' '), parameter.before.size());
        if (parameter.before.substr(label) != parameter.label + "=" || !type.after.empty()) {
            names.clear();
            row.facts->cells.append_trace(names, row.event); // a sentence, to be left as it is
            return names;
        }
        const trace::Argument argument{row.event, parameter};
        const std::string_view name = row.facts->cells.name_of(argument);
        if (parameter.kind == ktr::Kind::named && !name.empty())
            names.append(name) += ' ';
        else if (parameter.kind == ktr::Kind::other_thread && !name.empty())
            values += fmt::format("{}={} ", parameter.label, name);
        else if (parameter.kind != ktr::Kind::current_thread && parameter.label != "REF") {
            std::string& list = argument.is_address() ? addresses : values;
            argument.append_to(list.append(parameter.label) += '=');
            list += ' ';
        }
    }
    std::string text = names + values + addresses;
    return type.parameters.empty() ? type.after : text.erase(text.find_last_not_of(' ') + 1);
}

std::string time_of(const Row& row) {
    const uint64_t ticks = row.event.timestamp - row.facts->first_time.value_or(0);
    const auto rate = static_cast<double>(std::max<uint64_t>(row.facts->boot.timestamp_hz, 1));
    return fmt::format("{:.6f}", static_cast<double>(ticks) / rate);
}

std::string thread_of(const Row& row) {
    return row.event.thread != nullptr ? terminal_text(row.event.thread->name) : "?";
}

Texts texts_of(const Row& row, Brevity brevity) {
    const trace::Event& event = row.event;
    return {time_of(row),
            std::to_string(event.cpu),
            thread_of(row),
            terminal_text(caller_cell(event.caller2, brevity)),
            terminal_text(caller_cell(event.caller1, brevity)),
            terminal_text(event.site->type->name),
            terminal_text(details_of(row))};
}

// Half of a number would mislead, so it is cut between words if it can be.
std::string words_within(const std::string& text, size_t width) {
    const size_t space = text.rfind(' ', width - std::min<size_t>(width, 2));
    return width_of(text) <= width || space == std::string::npos ? text
                                                                 : text.substr(0, space) + " ~";
}

Line note_line(const Row& row) {
    return {{{"*** " + row.note, Style::warning}}};
}

// The heading first. Each width includes the space that follows its column.
struct Table {
    Table(const Rows& rows, Brevity brevity, size_t width) {
        texts.push_back({"seconds", "cpu", "thread", "caller2", "caller1", "event", "details"});
        for (const Row* row : rows)
            texts.push_back(row->facts != nullptr ? texts_of(*row, brevity) : Texts{});
        for (const Texts& line : texts) {
            for (size_t column = width < WIDTH_FOR_TIMES ? CPU : TIME; column < DETAILS; column++)
                widths[column] = std::max(widths[column], width_of(line[column]) + 1);
        }
    }

    size_t width() const { return std::reduce(widths.begin(), widths.end()); }

    std::vector<Texts> texts;
    std::vector<size_t> widths = std::vector<size_t>(DETAILS);
};

void add_excerpt(Lines& lines, BootFacts& facts, const analysis::Frame& frame) {
    const auto excerpt = facts.sources.excerpt(frame.file, frame.line, LINES_ROUND_A_CALL);
    if (!excerpt.why_none.empty())
        lines.push_back({{{"  " + terminal_text(excerpt.why_none), Style::faint}}});
    uint32_t number = excerpt.first_line;
    for (const std::string& code : excerpt.lines) {
        const bool is_it = number == frame.line;
        lines.push_back({{{fmt::format("{}{:5} ", is_it ? '>' : ' ', number++), Style::faint},
                          {terminal_text(code), is_it ? Style::name : Style::plain}}});
    }
}

} // namespace

Lines as_table(const Rows& rows, size_t width) {
    const size_t room = width - width / 5; // the rest is for the details
    Table table{rows, Brevity::none, width};
    for (const Brevity brevity : {Brevity::offsets, Brevity::scopes}) {
        if (table.width() > room)
            table = {rows, brevity, width};
    }
    shrink_to(table.widths, room);

    Lines lines;
    for (const Texts& texts : table.texts) {
        const bool is_heading = lines.empty();
        if (!is_heading && rows[lines.size() - 1]->facts == nullptr) {
            lines.push_back(note_line(*rows[lines.size() - 1]));
            continue;
        }
        std::vector<Piece>& pieces = lines.emplace_back().pieces;
        for (size_t column = 0; column < COLUMNS; column++) {
            if (column != DETAILS && table.widths[column] == 0)
                continue;
            pieces.push_back({column == DETAILS
                                  ? words_within(texts[column], width - table.width())
                                  : fitted(texts[column], table.widths[column] - 1) + " ",
                              is_heading ? Style::strong : COLUMN_STYLES[column]});
        }
    }
    return lines;
}

Lines as_thread_columns(const Rows& rows, size_t width) {
    const auto id_of = [](const Row* row) {
        return row->event.thread != nullptr ? row->event.thread->id : 0;
    };
    std::map<uint32_t, std::string> threads;
    for (const Row* row : rows) {
        if (row->facts != nullptr)
            threads[id_of(row)] = thread_of(*row);
    }
    // If there are too many, the oldest threads share the first column.
    const size_t count =
        std::max<size_t>(std::min(threads.size(), width / NARROWEST_THREAD_COLUMN), 1);
    const size_t sharers = threads.size() > count ? threads.size() - count + 1 : 0;
    const size_t each = std::max<size_t>(width / count, 2) - 2;
    std::map<uint32_t, size_t> columns;
    std::vector<std::string> headings(count);
    for (const auto& [id, name] : threads) {
        const size_t place = columns.size();
        columns[id] = place < sharers ? 0 : place - (threads.size() - count);
        headings[columns[id]] = place < sharers ? fmt::format("{} other threads", sharers) : name;
    }

    Lines lines{1};
    for (const std::string& heading : headings)
        lines[0].pieces.push_back({"| " + fitted(heading, each), Style::strong});
    for (const Row* row : rows) {
        if (row->facts == nullptr) {
            lines.push_back(note_line(*row));
            continue;
        }
        const Texts texts = texts_of(*row, Brevity::scopes);
        const size_t own = columns.at(id_of(row));
        const std::string text = (own == 0 && sharers != 0 ? texts[THREAD] + ": " : "") +
                                 texts[EVENT] + " " + texts[DETAILS];
        std::vector<Piece>& pieces = lines.emplace_back().pieces;
        for (size_t column = 0; column < count; column++)
            pieces.insert(
                pieces.end(),
                {{"| ", Style::faint},
                 {fitted(column == own ? words_within(text, each) : "", each), Style::event}});
    }
    return lines;
}

Lines with_source(const Row& row, size_t width) {
    if (row.facts == nullptr)
        return wrapped(row.note, width);
    const trace::Event& event = row.event;
    std::string text = fmt::format("{} on CPU {} at {} s: {} ", thread_of(row), event.cpu,
                                   time_of(row), event.site->type->name);
    row.facts->cells.append_trace(text, event);
    Lines lines = wrapped(terminal_text(text), width, Style::strong);

    std::vector<std::pair<std::string, analysis::Frame>> places;
    for (const auto& [role, caller] :
         {std::pair{"caller1", event.caller1}, {"caller2", event.caller2}}) {
        if (caller == nullptr)
            continue;
        for (analysis::Frame& frame :
             analysis::frames_of_calls(*row.facts->boot.kernel, {caller->pc}))
            places.emplace_back(role + std::string{frame.inlined ? ", inlined" : ""},
                                std::move(frame));
    }
    places.push_back({"logged by", {0, "KTR_LOG", event.site->file, event.site->line}});
    std::ranges::stable_sort(places, {}, [](const auto& place) {
        return std::pair{analysis::distance_from_user(place.second),
                         place.second.inlined && !analysis::is_own_code(place.second.file)};
    });
    for (const auto& [role, frame] : places) {
        lines.emplace_back();
        std::ranges::move(
            wrapped(role + ": " + terminal_text(analysis::frame_text(frame)), width, Style::caller),
            std::back_inserter(lines));
        add_excerpt(lines, *row.facts, frame);
    }
    return lines;
}

std::string searched_text(const Row& row) {
    if (row.facts == nullptr)
        return row.note;
    const trace::Event& event = row.event;
    std::string text = fmt::format(
        "{} {} {} {} {} {} {}:{} ", time_of(row), thread_of(row),
        caller_cell(event.caller2, Brevity::none), caller_cell(event.caller1, Brevity::none),
        event.site->type->name, details_of(row), event.site->file, event.site->line);
    for (const trace::Caller* caller : {event.caller1, event.caller2}) {
        if (caller != nullptr)
            text += row.facts->cells.source_text(*caller) + " ";
    }
    row.facts->cells.append_trace(text, event);
    return text;
}

} // namespace ktrdump::watch
