#include "host-tools/ktrdump/watch/history.h"

#include <fmt/core.h>

#include "host-tools/ktrdump/filter.h"
#include "host-tools/trace/escape.h"

namespace ktrdump::watch {

std::vector<std::string_view> names_in(const trace::Event& event, RowFilters::Kind kind) {
    const auto is_wanted = [kind](RowFilters::Kind one) {
        return kind == one || kind == RowFilters::ANY;
    };
    std::vector<std::string_view> names;
    if (is_wanted(RowFilters::EVENT))
        names.emplace_back(event.site->type->name);
    if (is_wanted(RowFilters::THREAD) && event.thread != nullptr)
        names.emplace_back(event.thread->name);
    for (const trace::Parameter& parameter : event.site->type->parameters) {
        if (is_wanted(RowFilters::LOCK) && parameter.kind == ktr::Kind::named)
            names.push_back(trace::Argument{event, parameter}.name());
    }
    for (const trace::Caller* caller : {event.caller1, event.caller2}) {
        if (is_wanted(RowFilters::CALLER) && caller != nullptr)
            names.insert(names.end(), {caller->function, caller->text});
    }
    return names;
}

void History::on_boot(const trace::Boot& boot) {
    boots_.emplace_back(boot);
    if (boot.number != 0)
        add({.note = fmt::format("boot {} starts here", boot.number + 1)});
}

void History::learn_from(const trace::Event& event) {
    BootFacts& facts = boots_.back();
    facts.first_time = facts.first_time.value_or(event.timestamp);
    facts.learner.on_event(event);
}

void History::on_event(const trace::Event& event) {
    add({&boots_.back(), event});
}

void History::on_gap(const trace::Gap& gap) {
    add({.note = gap_text(gap)});
}

void History::on_damage(const trace::Damage& damage) {
    add({.note =
             fmt::format("damage at line {}: {}", damage.line, trace::terminal_text(damage.what))});
}

void History::add(Row row) {
    if (passes(row))
        shown_.push_back(forgotten_ + rows_.size());
    rows_.push_back(std::move(row));
    if (rows_.size() <= MOST_ROWS)
        return;
    if (!shown_.empty() && shown_.front() == forgotten_)
        shown_.pop_front();
    rows_.pop_front();
    forgotten_++;
}

void History::set_filters(RowFilters filters) {
    filters_ = std::move(filters);
    verdicts_ = {};
    shown_.clear();
    for (size_t place = 0; place < rows_.size(); place++) {
        if (passes(rows_[place]))
            shown_.push_back(forgotten_ + place);
    }
}

bool History::passes(const Row& row) {
    for (uint8_t number = 0; number < RowFilters::KINDS && row.facts != nullptr; number++) {
        const auto kind = static_cast<RowFilters::Kind>(number);
        const auto is_asked_for = [&](std::string_view name) { return matches(kind, name); };
        if (!filters_.globs[kind].empty() &&
            std::ranges::none_of(names_in(row.event, kind), is_asked_for))
            return false;
    }
    return true;
}

bool History::matches(RowFilters::Kind kind, std::string_view name) {
    const auto [verdict, is_new] = verdicts_[kind].try_emplace(name, false);
    if (is_new)
        verdict->second = matches_any(items_of(filters_.globs[kind]), std::string{name});
    return verdict->second;
}

} // namespace ktrdump::watch
