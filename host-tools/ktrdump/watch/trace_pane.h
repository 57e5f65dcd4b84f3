// Which rows are in sight, and which is selected. It follows the newest until the user moves.
#pragma once

#include "host-tools/ktrdump/watch/row_text.h"

namespace ktrdump::watch {

class TracePane {
public:
    explicit TracePane(const History& history) : history_(history) {}

    bool is_paused() const { return selected_.has_value(); }
    void follow() { selected_.reset(); }
    // Pauses, and moves the selection by so many rows, or as far as it can go.
    void move(ptrdiff_t rows);
    // Selects the nearest row in that direction that has the text, or else goes round the end.
    // Case does not count, and * stands for anything.
    bool find(const std::string& text, bool backwards);

    // The newest, unless it is paused. Null if no row is shown.
    const Row* selected() const;
    // "row 12 of 268"
    std::string position() const;
    // A heading and the rows.
    Lines lines(size_t width, size_t height, bool by_thread);

private:
    size_t place_of(History::Number number) const;
    size_t selected_place() const;

    const History& history_;
    std::optional<History::Number> selected_;
    History::Number top_ = 0;
};

} // namespace ktrdump::watch
