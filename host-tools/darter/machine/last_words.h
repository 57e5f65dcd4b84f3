// Keeps the end of a run, to show how it went wrong: the console's last lines, and each CPU's last
// events. All of it is safe to print.
#pragma once

#include "host-tools/analysis/crash.h"
#include "host-tools/trace/console_lines.h"
#include "host-tools/trace/event.h"

#include <deque>

namespace darter {

class LastWords : public trace::Consumer {
public:
    void on_boot(const trace::Boot& boot) override;
    void on_event(const trace::Event& event) override;
    void on_console(std::string_view text) override;
    void on_boot_end(const trace::BootEnd& end) override;
    void on_finish() override;

    const std::optional<analysis::Crash>& crash() const { return crash_; }
    // These are indented lines. The last is ready after on_finish().
    std::string console() const;
    // The last few lines that the commands printed, before any crash.
    std::string console_of_commands() const;
    const std::string& events() const { return events_text_; }

private:
    void keep(const std::vector<std::string>& lines);

    trace::ConsoleLines splitter_;
    analysis::CrashReader crash_reader_;
    std::deque<std::string> lines_;
    std::deque<std::string> printed_;
    std::vector<std::deque<trace::Event>> events_;
    std::string events_text_;
    std::optional<analysis::Crash> crash_;
};

} // namespace darter
