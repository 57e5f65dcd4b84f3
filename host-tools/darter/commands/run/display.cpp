#include "host-tools/darter/commands/run/display.h"

#include "host-tools/darter/system/raw_terminal.h"

#include <cstdio>
#include <fmt/core.h>

namespace darter {
namespace {

constexpr const char* WIPE_LINE = "\r\x1b[K";
constexpr const char* CLEAR_SCREEN = "\x1b[H\x1b[2J";

} // namespace

Display::Display(ktrdump::Pipeline& pipeline, Mode mode)
    : Relay{pipeline.input()}, pipeline_{pipeline}, interactive_{mode != Mode::batch} {
    if (mode == Mode::demo_then_shell)
        demo_.emplace();
}

Display::~Display() {
    // A kernel that died before it announced its boot has had no on_finish().
    for (const std::string& line : crash_reader_.release())
        print(line + "\n");
    if (prompt_is_drawn_)
        print("\n");
    else if (!interactive_ && !console_.unfinished().empty())
        print(console_.unfinished() + "\n");
}

void Display::on_boot(const trace::Boot& boot) {
    wipe_prompt();
    crash_reader_.begin_boot(boot);
    Relay::on_boot(boot);
}

void Display::on_event(const trace::Event& event) {
    if (demo_)
        return demo_->take(event);
    wipe_prompt();
    Relay::on_event(event);
}

void Display::on_gap(const trace::Gap& gap) {
    wipe_prompt();
    Relay::on_gap(gap);
}

void Display::on_horizon(uint64_t timestamp) {
    wipe_prompt();
    Relay::on_horizon(timestamp);
}

void Display::on_boot_end(const trace::BootEnd& end) {
    print_console(crash_reader_.release());
    wipe_prompt();
    Relay::on_boot_end(end);
}

void Display::on_damage(const trace::Damage& damage) {
    wipe_prompt();
    Relay::on_damage(damage);
}

void Display::on_console(std::string_view text) {
    Relay::on_console(text);
    for (const std::string& line : console_.feed(text)) {
        print_console(crash_reader_.add_line(line));
        // The user has entered a command, or the events that follow are a crash's last.
        if (line.starts_with(trace::SHELL_PROMPT) || crash_reader_.is_in_report())
            demo_.reset();
    }
    // A prompt shows that the kernel lives, so what looked like a crash report was not one.
    if (console_.unfinished().starts_with(trace::SHELL_PROMPT))
        print_console(crash_reader_.release());
    if (console_.take_clear_request() && interactive_)
        print(CLEAR_SCREEN);
}

void Display::on_idle() {
    wipe_prompt();
    Relay::on_idle();
    if (demo_ && !demo_is_shown_ && demo_->is_ready() &&
        console_.unfinished().starts_with(trace::SHELL_PROMPT)) {
        print(demo_->screen(terminal_size().columns));
        demo_is_shown_ = true;
    }
    draw_prompt();
}

void Display::on_finish() {
    print_console(crash_reader_.release());
    wipe_prompt();
    Relay::on_finish();
}

void Display::print(const std::string& text) {
    FILE* stream = interactive_ ? stdout : stderr;
    std::fwrite(text.data(), 1, text.size(), stream);
    std::fflush(stream);
}

void Display::print_console(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
        wipe_prompt();
        pipeline_.flush();
        print(line + "\n");
    }
}

void Display::wipe_prompt() {
    if (std::exchange(prompt_is_drawn_, false))
        print(WIPE_LINE);
}

// A line wider than the screen scrolls sideways, because a wrapped one could not be wiped.
void Display::draw_prompt() {
    if (!interactive_ || console_.unfinished().empty())
        return;
    const size_t width = terminal_size().columns - 1;
    const size_t first = console_.cursor() - std::min(console_.cursor(), width);
    const std::string line = console_.unfinished() + std::string(first, ' ');
    print(fmt::format("{}\x1b[{}G", line.substr(first, width), console_.cursor() - first + 1));
    prompt_is_drawn_ = true;
}

} // namespace darter
