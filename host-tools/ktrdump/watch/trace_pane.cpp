#include "host-tools/ktrdump/watch/trace_pane.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

namespace ktrdump::watch {
namespace {

bool has_text(const std::string& whole, const std::string& pattern) {
    const char* rest = whole.c_str();
    std::istringstream parts{pattern};
    for (std::string part; std::getline(parts, part, '*'); rest += part.size()) {
        rest = strcasestr(rest, part.c_str());
        if (rest == nullptr)
            return false;
    }
    return true;
}

} // namespace

// Of that row, or of the nearest to it that is shown. There must be one.
size_t TracePane::place_of(History::Number number) const {
    const auto& shown = history_.shown();
    return std::min<size_t>(std::ranges::lower_bound(shown, number) - shown.begin(),
                            shown.size() - 1);
}

size_t TracePane::selected_place() const {
    return place_of(selected_.value_or(UINT64_MAX));
}

void TracePane::move(ptrdiff_t rows) {
    const auto& shown = history_.shown();
    const ptrdiff_t last = std::ssize(shown) - 1;
    selected_ = last < 0 ? 0
                         : shown[std::clamp<ptrdiff_t>(
                               static_cast<ptrdiff_t>(selected_place()) + rows, 0, last)];
}

bool TracePane::find(const std::string& text, bool backwards) {
    const auto& shown = history_.shown();
    // While it follows, no row is selected yet, so the newest may be the one.
    size_t place = is_paused() && !shown.empty() ? selected_place()
                   : backwards                   ? 0
                                                 : shown.size() - 1;
    for (size_t tried = 0; tried < shown.size(); tried++) {
        place = (place + (backwards ? shown.size() - 1 : 1)) % shown.size();
        if (has_text(searched_text(history_.row(shown[place])), text)) {
            selected_ = shown[place];
            return true;
        }
    }
    return false;
}

const Row* TracePane::selected() const {
    return history_.shown().empty() ? nullptr : &history_.row(history_.shown()[selected_place()]);
}

std::string TracePane::position() const {
    const size_t count = history_.shown().size();
    std::string text = is_paused() && count != 0
                           ? fmt::format("row {} of {}", selected_place() + 1, count)
                           : fmt::format("{} row{}", count, count == 1 ? "" : "s");
    if (count != history_.kept())
        text += fmt::format(", {} hidden", history_.kept() - count);
    if (history_.forgotten() != 0)
        text += fmt::format(", {} older not kept", history_.forgotten());
    return text;
}

Lines TracePane::lines(size_t width, size_t height, bool by_thread) {
    const auto& shown = history_.shown();
    if (shown.empty() || height < 2)
        return wrapped(history_.kept() == 0 ? "No event has come yet."
                                            : "No row passes the filters. x clears them.",
                       width, Style::faint);
    const size_t count = std::min(height - 1, shown.size());
    const size_t chosen = selected_place();
    size_t top = place_of(top_);
    // A step scrolls by one row. After a jump, the selected row has others on both sides.
    if (chosen + 1 < top || chosen > top + count)
        top = chosen - std::min(chosen, count / 2);
    top = std::clamp(top, chosen - std::min(chosen, count - 1), chosen);
    top = std::min(top, shown.size() - count);
    top_ = shown[top];

    Rows rows;
    for (size_t place = top; place < top + count; place++)
        rows.push_back(&history_.row(shown[place]));
    Lines lines = by_thread ? as_thread_columns(rows, width) : as_table(rows, width);
    lines[1 + chosen - top].is_selected = is_paused();
    return lines;
}

} // namespace ktrdump::watch
