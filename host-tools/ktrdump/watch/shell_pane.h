// The latest lines of the kernel's console, with a source line for each frame of a crash report.
#pragma once

#include <deque>

#include "host-tools/analysis/crash.h"
#include "host-tools/ktrdump/watch/screen.h"
#include "host-tools/trace/console_lines.h"

namespace ktrdump::watch {

class ShellPane {
public:
    static constexpr size_t MOST_LINES = 2000;

    void begin_boot(const trace::Boot& boot) { crash_reader_.begin_boot(boot); }
    void feed(std::string_view text);
    // Says how the boot went wrong, if it did: "the kernel panicked".
    std::string end_boot(const trace::BootEnd& end);
    // Adds lines that are the host's own.
    void tell(const std::string& text);

    bool is_at_prompt() const;
    // The latest command and what followed it, or the crash report; before either, all the lines.
    std::vector<std::string> answer() const;
    // How many lines it takes to show those and the prompt.
    size_t wanted_height(size_t width) const;

    void scroll_back(ptrdiff_t lines);
    void scroll_to_end() { back_ = 0; }
    size_t lines_back() const { return back_; }
    Picture picture(size_t width, size_t height);

private:
    void add(const std::vector<std::string>& lines, Style style = Style::plain);

    trace::ConsoleLines console_;
    analysis::CrashReader crash_reader_;
    std::deque<Piece> lines_;
    size_t answer_lines_ = 0;
    size_t back_ = 0;
};

} // namespace ktrdump::watch
