// Tells on standard error what the rows cannot: damage, lost events, and how a boot ended. It is
// the pipeline's first stage, so no filter hides any of that. It also flushes and closes the
// output.
#pragma once

#include <map>

#include "host-tools/analysis/crash.h"
#include "host-tools/ktrdump/options.h"
#include "host-tools/trace/event.h"
#include "host-tools/trace/output.h"

namespace ktrdump {

// Prints "PROGRAM: MESSAGE" on standard error, over the progress bar if there is one.
void say(std::string_view program, std::string_view message);

class Notices : public trace::Relay {
public:
    // Past these, only the totals are told.
    static constexpr uint64_t MAX_DAMAGES_TOLD = 1000;
    static constexpr uint64_t MAX_GAPS_TOLD = 20;

    struct Settings {
        std::string program;
        bool tell_gaps; // the output has no place for them, nor for the start of a boot
        bool show_console;
        bool tell_rate = false; // the output is in ticks, and has no place for their rate
    };

    Notices(Settings settings, trace::Output& output, Consumer& next)
        : Relay(next), settings_(std::move(settings)), output_(output) {}

    void on_boot(const trace::Boot& boot) override;
    void on_gap(const trace::Gap& gap) override;
    void on_boot_end(const trace::BootEnd& end) override;
    void on_console(std::string_view text) override;
    void on_damage(const trace::Damage& damage) override;
    void on_idle() override;
    void on_finish() override;

    bool saw_damage() const { return damages_ != 0; }
    // Whether the latest boot has said that it is over.
    bool saw_ending() const { return ended_; }

private:
    void tell(const std::string& message);
    void end_console_line();
    void show_console(const std::vector<std::string>& lines);

    Settings settings_;
    trace::Output& output_;
    uint32_t boot_ = 0;
    bool ended_ = false;
    uint64_t damages_ = 0;
    uint64_t gaps_ = 0;
    std::map<std::pair<uint32_t, trace::Gap::Cause>, uint64_t> lost_; // by CPU and cause
    std::string console_line_;
    analysis::CrashReader crash_reader_;
};

} // namespace ktrdump
