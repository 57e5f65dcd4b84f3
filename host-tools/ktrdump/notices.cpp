#include "host-tools/ktrdump/notices.h"

#include <fmt/core.h>
#include <unistd.h>

#include "host-tools/ktrdump/cells.h"
#include "host-tools/trace/escape.h"

namespace ktrdump {
namespace {

constexpr size_t LONGEST_CONSOLE_LINE = 4096;

// The console's colours and cursor movements would only be clutter, once escaped.
std::string without_control_sequences(std::string_view text) {
    std::string kept;
    for (size_t start; (start = text.find("\x1b[")) != std::string_view::npos;) {
        kept += text.substr(0, start);
        const size_t last = text.find_first_not_of("0123456789;?=", start + 2);
        text.remove_prefix(std::min(last, text.size() - 1) + 1);
    }
    return kept += text;
}

} // namespace

void say(std::string_view program, std::string_view message) {
    const std::string line = fmt::format("{}{}: {}\n", isatty(STDERR_FILENO) != 0 ? "\x1b[K" : "",
                                         program, trace::terminal_text(message));
    std::fputs(line.c_str(), stderr);
}

// Where both go to one place, the rows so far must come first.
void Notices::tell(const std::string& message) {
    if (output_.is_terminal())
        Relay::on_idle();
    output_.flush();
    say(settings_.program, message);
}

void Notices::on_boot(const trace::Boot& boot) {
    boot_ = boot.number;
    ended_ = false;
    crash_reader_.begin_boot(boot);
    if (settings_.tell_gaps && boot_ != 0)
        tell(fmt::format("boot {} starts here", boot_ + 1));
    Relay::on_boot(boot);
    if (settings_.tell_rate)
        tell(fmt::format("the TSC ran at {0} GHz. Tell schedgraph so: schedgraph.py FILE {0}",
                         static_cast<double>(boot.timestamp_hz) / 1e9));
}

void Notices::on_gap(const trace::Gap& gap) {
    lost_[{gap.cpu, gap.cause}] += gap.count;
    if (settings_.tell_gaps && ++gaps_ <= MAX_GAPS_TOLD)
        tell(gap_text(gap));
    Relay::on_gap(gap);
}

void Notices::on_boot_end(const trace::BootEnd& end) {
    Relay::on_boot_end(end);
    show_console(crash_reader_.release());
    const std::optional<analysis::Crash> crash = crash_reader_.end_boot(end);
    ended_ = end.ending != ktr::Ending::none;
    const std::string boot = boot_ != 0 ? fmt::format("boot {}: ", boot_ + 1) : "";
    const bool all_told = settings_.tell_gaps && gaps_ == lost_.size() && gaps_ <= MAX_GAPS_TOLD;
    for (const auto& [whose, count] : lost_) {
        if (!all_told) {
            tell(fmt::format("{}in all, CPU {} lost {} event{}: {}", boot, whose.first, count,
                             count == 1 ? "" : "s", cause_text(whose.second)));
        }
    }
    lost_.clear();
    gaps_ = 0;
    if (end.ending == ktr::Ending::none)
        tell(boot + "the trace stops without an ending: the kernel may have logged more");
    else if (end.ending == ktr::Ending::panic && !settings_.show_console)
        tell(boot + std::string{crash ? crash->outcome() : "the kernel panicked"});
}

void Notices::on_console(std::string_view text) {
    Relay::on_console(text);
    for (const char c : text) {
        if (c != '\n' && c != '\r')
            console_line_ += c;
        if (c == '\n' || console_line_.size() >= LONGEST_CONSOLE_LINE)
            end_console_line();
    }
}

void Notices::end_console_line() {
    show_console(
        crash_reader_.add_line(trace::terminal_text(without_control_sequences(console_line_))));
    console_line_.clear();
}

void Notices::show_console(const std::vector<std::string>& lines) {
    if (!settings_.show_console || lines.empty())
        return;
    on_idle();
    for (const std::string& line : lines)
        std::fputs((line + '\n').c_str(), stderr);
}

void Notices::on_damage(const trace::Damage& damage) {
    const std::string place =
        damage.line != 0 ? fmt::format("line {}, byte {}: ", damage.line, damage.offset) : "";
    if (damage.sums_up)
        return tell(damage.what);
    if (++damages_ <= MAX_DAMAGES_TOLD)
        tell(place + damage.what);
    Relay::on_damage(damage);
}

void Notices::on_idle() {
    Relay::on_idle();
    output_.flush();
}

void Notices::on_finish() {
    if (!console_line_.empty())
        end_console_line();
    show_console(crash_reader_.release());
    Relay::on_finish();
    output_.close();
    if (damages_ > MAX_DAMAGES_TOLD)
        say(settings_.program,
            fmt::format("damage in {} more places", damages_ - MAX_DAMAGES_TOLD));
}

} // namespace ktrdump
