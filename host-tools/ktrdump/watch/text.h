// What the view's parts hand to the screen: lines of text in a few styles.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ktrdump::watch {

enum class Style : uint8_t { plain, faint, strong, caller, event, name, warning };

// Its text is safe to print: see trace::terminal_text().
struct Piece {
    std::string text;
    Style style = Style::plain;
};

struct Line {
    std::vector<Piece> pieces{};
    bool is_selected = false;
};

using Lines = std::vector<Line>;

// In the terminal's columns.
size_t width_of(std::string_view text);
// Padded to that width, or cut to it with a ~ at the end.
std::string fitted(std::string_view text, size_t width);
// Breaks lines that are too wide, between words if it can, and keeps their indentation.
Lines wrapped(std::string_view text, size_t width, Style style = Style::plain);
// What the terminal can show of it: any other character becomes a question mark.
std::wstring widened(std::string_view text);

// Takes from the widest of these until they add up to no more than `room`.
void shrink_to(std::vector<size_t>& widths, size_t room);

} // namespace ktrdump::watch
