#include "host-tools/ktrdump/watch/text.h"

#include <algorithm>
#include <cwchar>
#include <numeric>

namespace ktrdump::watch {
namespace {

struct Glyph {
    wchar_t character;
    size_t bytes;
    size_t width;
};

Glyph first_glyph(std::string_view text) {
    wchar_t character = 0;
    std::mbstate_t state{};
    const size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
    if (bytes == 0 || bytes > text.size())
        return {L'?', 1, 1};
    const int width = wcwidth(character);
    return width > 0 ? Glyph{character, bytes, static_cast<size_t>(width)} : Glyph{L'?', bytes, 1};
}

// The longest beginning that is no wider.
std::string_view head_of(std::string_view text, size_t width) {
    size_t bytes = 0;
    while (bytes < text.size()) {
        const Glyph glyph = first_glyph(text.substr(bytes));
        if (glyph.width > width)
            break;
        width -= glyph.width;
        bytes += glyph.bytes;
    }
    return text.substr(0, bytes);
}

} // namespace

std::wstring widened(std::string_view text) {
    std::wstring wide;
    while (!text.empty()) {
        const Glyph glyph = first_glyph(text);
        wide += glyph.character;
        text.remove_prefix(glyph.bytes);
    }
    return wide;
}

size_t width_of(std::string_view text) {
    const std::wstring wide = widened(text);
    return wcswidth(wide.c_str(), wide.size());
}

std::string fitted(std::string_view text, size_t width) {
    std::string kept{head_of(text, width)};
    if (kept.size() < text.size() && width != 0)
        kept = std::string{head_of(text, width - 1)} + "~";
    return kept.append(width - width_of(kept), ' ');
}

Lines wrapped(std::string_view text, size_t width, Style style) {
    constexpr size_t NARROWEST = 8;
    width = std::max(width, NARROWEST);
    Lines lines;
    while (!text.empty()) {
        std::string_view rest = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(rest.size() + 1, text.size()));
        const size_t indentation = std::min(rest.find_first_not_of(' '), width / 2);
        size_t indent = 0;
        do {
            std::string_view head = head_of(rest, width - indent);
            const size_t space = rest.substr(0, head.size() + 1).rfind(' ');
            const bool breaks_word = head.size() < rest.size() && space != std::string_view::npos &&
                                     space > head.size() / 2;
            head = breaks_word ? rest.substr(0, space) : head;
            lines.push_back({{{std::string(indent, ' ').append(head), style}}});
            rest.remove_prefix(head.size() + (breaks_word ? 1 : 0));
            indent = indentation;
        } while (!rest.empty());
    }
    return lines;
}

void shrink_to(std::vector<size_t>& widths, size_t room) {
    for (size_t sum = std::reduce(widths.begin(), widths.end()); sum > room; sum--)
        --*std::ranges::max_element(widths);
}

} // namespace ktrdump::watch
