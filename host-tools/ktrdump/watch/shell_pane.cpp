#include "host-tools/ktrdump/watch/shell_pane.h"

#include <algorithm>

#include "host-tools/trace/escape.h"

namespace ktrdump::watch {

using trace::SHELL_PROMPT;

void ShellPane::add(const std::vector<std::string>& lines, Style style) {
    for (const std::string& line : lines) {
        const bool is_command = line.starts_with(SHELL_PROMPT);
        // What the kernel says as it boots is no answer to anything.
        answer_lines_ =
            is_command ? 1 : answer_lines_ + (answer_lines_ != 0 || style != Style::plain ? 1 : 0);
        lines_.push_back({line, is_command ? Style::strong : style});
        back_ += back_ != 0 ? 1 : 0;
    }
    while (lines_.size() > MOST_LINES)
        lines_.pop_front();
    answer_lines_ = std::min(answer_lines_, lines_.size());
}

void ShellPane::feed(std::string_view text) {
    for (const std::string& line : console_.feed(text))
        add(crash_reader_.add_line(line));
    // A prompt shows that the kernel lives, so what looked like a crash report was not one.
    if (is_at_prompt())
        add(crash_reader_.release());
    if (console_.take_clear_request()) {
        lines_.clear();
        answer_lines_ = 0;
    }
}

std::string ShellPane::end_boot(const trace::BootEnd& end) {
    const std::vector<std::string> report = crash_reader_.release();
    answer_lines_ = report.empty() ? answer_lines_ : 0;
    add(report, Style::strong);
    if (const auto crash = crash_reader_.end_boot(end))
        return std::string{crash->outcome()};
    return end.ending == ktr::Ending::panic ? "the kernel panicked" : "";
}

void ShellPane::tell(const std::string& text) {
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);)
        add({trace::terminal_text(line)}, Style::caller);
}

bool ShellPane::is_at_prompt() const {
    return console_.unfinished().starts_with(SHELL_PROMPT);
}

std::vector<std::string> ShellPane::answer() const {
    std::vector<std::string> texts;
    for (size_t place = answer_lines_ != 0 ? lines_.size() - answer_lines_ : 0;
         place < lines_.size(); place++)
        texts.push_back(lines_[place].text);
    return texts;
}

size_t ShellPane::wanted_height(size_t width) const {
    size_t height = 1;
    for (size_t back = 1; back <= std::min(answer_lines_, Screen::height()); back++)
        height += wrapped(lines_[lines_.size() - back].text + "\n", width).size();
    return height;
}

void ShellPane::scroll_back(ptrdiff_t lines) {
    back_ = std::max<ptrdiff_t>(static_cast<ptrdiff_t>(back_) + lines, 0);
}

Picture ShellPane::picture(size_t width, size_t height) {
    Picture picture;
    back_ = std::min(back_, lines_.size() - std::min(lines_.size(), height / 2));
    // A line wider than the screen scrolls sideways while it is typed.
    const size_t first = console_.cursor() - std::min(console_.cursor(), width - 1);
    const std::string typed = console_.unfinished() + std::string(first, ' ');
    const bool shows_typing = back_ == 0 && height != 0;
    if (shows_typing)
        picture.lines.push_back({{{typed.substr(first, width), Style::strong}}});
    for (size_t place = lines_.size() - back_; place > 0 && picture.lines.size() < height;
         place--) {
        const Lines parts = wrapped(lines_[place - 1].text + "\n", width, lines_[place - 1].style);
        picture.lines.insert(picture.lines.end(), parts.rbegin(), parts.rend());
    }
    picture.lines.resize(std::min(picture.lines.size(), height));
    std::ranges::reverse(picture.lines);
    if (shows_typing)
        picture.cursor = {picture.lines.size() - 1, console_.cursor() - first};
    return picture;
}

} // namespace ktrdump::watch
