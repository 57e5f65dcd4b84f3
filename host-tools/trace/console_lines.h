// The kernel's console as a terminal would show it: finished lines, and the line being written.
// The few controls that a line editor needs are acted on here, and any other byte that is not
// printable ASCII becomes \xNN, so what comes out is safe to print anywhere.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trace {

constexpr std::string_view SHELL_PROMPT = "darter> ";

class ConsoleLines {
public:
    // Returns the lines that this text finishes.
    std::vector<std::string> feed(std::string_view text);

    const std::string& unfinished() const { return line_; }
    size_t cursor() const { return cursor_; }
    // Whether the kernel has asked, since the last call, for the screen to be cleared.
    bool take_clear_request() { return std::exchange(clear_requested_, false); }

private:
    void put(char character);
    void put_visibly(std::string_view bytes);
    void continue_sequence(char byte);
    void obey(char command, size_t count);

    std::string line_;
    size_t cursor_ = 0;
    std::string sequence_; // an escape sequence so far
    bool clear_requested_ = false;
};

} // namespace trace
