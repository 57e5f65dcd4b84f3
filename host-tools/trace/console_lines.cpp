#include "host-tools/trace/console_lines.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/core.h>

namespace trace {
namespace {

constexpr char ESCAPE_BYTE = 0x1b;
constexpr size_t TAB_COLUMNS = 8;
constexpr size_t LONGEST_SEQUENCE = 32;
constexpr size_t LONGEST_LINE = 65536; // a longer one is broken there

} // namespace

std::vector<std::string> ConsoleLines::feed(std::string_view text) {
    std::vector<std::string> finished;
    for (const char byte : text) {
        if (byte == '\n') {
            put_visibly(std::exchange(sequence_, ""));
        } else if (byte == ESCAPE_BYTE || !sequence_.empty()) {
            continue_sequence(byte);
        } else if (byte == '\r') {
            cursor_ = 0;
        } else if (byte == '\b') {
            obey('D', 1);
        } else if (byte == '\t') {
            put_visibly(std::string(TAB_COLUMNS - cursor_ % TAB_COLUMNS, ' '));
        } else if (byte != '\a') {
            put_visibly({&byte, 1});
        }
        if (byte == '\n' || line_.size() >= LONGEST_LINE) {
            finished.push_back(std::exchange(line_, ""));
            cursor_ = 0;
        }
    }
    return finished;
}

void ConsoleLines::put(char character) {
    line_.resize(std::max(line_.size(), cursor_ + 1), ' ');
    line_[cursor_++] = character;
}

void ConsoleLines::put_visibly(std::string_view bytes) {
    for (const char byte : bytes) {
        if (byte >= ' ' && byte <= '~') {
            put(byte);
            continue;
        }
        for (const char shown : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)))
            put(shown);
    }
}

// ECMA-48, 5.4: ESC [, then parameter bytes, then one final byte.
void ConsoleLines::continue_sequence(char byte) {
    sequence_ += byte;
    if (sequence_.size() == 1 || (sequence_.size() == 2 && byte == '['))
        return;
    const bool well_begun = sequence_[1] == '[' && sequence_.size() < LONGEST_SEQUENCE;
    if (well_begun && byte >= '0' && byte <= '?')
        return;

    const std::string sequence = std::exchange(sequence_, "");
    if (well_begun && byte >= '@' && byte <= '~')
        obey(byte, std::strtoul(&sequence[2], nullptr, 10));
    else
        put_visibly(sequence);
}

// Colours and all other sequences are dropped.
void ConsoleLines::obey(char command, size_t count) {
    const size_t distance = std::clamp<size_t>(count, 1, LONGEST_LINE);
    if (command == 'C') {
        cursor_ = std::min(cursor_ + distance, line_.size());
    } else if (command == 'D') {
        cursor_ -= std::min(distance, cursor_);
    } else if (command == 'K') {
        line_.resize(cursor_);
    } else if (command == 'J' && count == 2) {
        clear_requested_ = true;
        line_.clear();
        cursor_ = 0;
    }
}

} // namespace trace
