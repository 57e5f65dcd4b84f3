// What a person would read on the machine's screen. Link kernel/drivers/font.cpp.
#pragma once

#include "kernel/drivers/font.h"
#include "tests/support/boot.h"
#include "tests/support/qemu.h"

#include <gmock/gmock.h>
#include <sstream>
#include <thread>

namespace support {

// Reads the text back from a screenshot's pixels. What is no glyph of the font becomes '?'.
inline std::string read_screen(Qemu& qemu) {
    std::map<std::string, char> characters;
    for (size_t glyph = 0; glyph < Font::GLYPHS; glyph++)
        characters[{screen_font.rows[glyph], screen_font.rows[glyph] + Font::HEIGHT}] =
            static_cast<char>(Font::FIRST + glyph);

    const std::string picture = qemu.screendump();
    std::string magic;
    size_t width = 0;
    size_t height = 0;
    std::istringstream{picture.substr(0, 32)} >> magic >> width >> height;
    const char* pixels = picture.data() + picture.size() - 3 * width * height;

    std::string text;
    for (size_t top = 0; top + Font::CELL_HEIGHT <= height; top += Font::CELL_HEIGHT) {
        for (size_t left = 0; left + Font::CELL_WIDTH <= width; left += Font::CELL_WIDTH) {
            std::string rows(Font::HEIGHT, 0);
            for (size_t dot = 0; dot < Font::HEIGHT * Font::WIDTH; dot++) {
                const size_t x = dot % Font::WIDTH;
                const size_t y = dot / Font::WIDTH;
                if (pixels[3 * ((top + y) * width + left + x)] != 0)
                    rows[y] = static_cast<char>(rows[y] | 1 << x);
            }
            text += characters.contains(rows) ? characters[rows] : '?';
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

inline testing::AssertionResult comes_on_screen(Qemu& qemu,
                                                const testing::Matcher<std::string>& wanted,
                                                std::string_view keys = "") {
    std::string text;
    for (const auto end = std::chrono::steady_clock::now() + PATIENCE;
         std::chrono::steady_clock::now() < end;) {
        qemu.type(keys);
        std::this_thread::sleep_for(std::chrono::milliseconds{500});
        if (text = read_screen(qemu); wanted.Matches(text))
            return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the screen shows:\n" << text;
}

} // namespace support
