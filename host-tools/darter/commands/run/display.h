// Shows a run: rows through ktrdump's pipeline, and the kernel's console between them.
//
// With a person at the shell, the line being typed always stays at the bottom of the screen: it is
// wiped before anything else is printed, and drawn again when the trace pauses. Otherwise the
// console goes to standard error, in whole lines.
#pragma once

#include "host-tools/analysis/crash.h"
#include "host-tools/darter/commands/run/demo.h"
#include "host-tools/ktrdump/pipeline.h"
#include "host-tools/trace/console_lines.h"

namespace darter {

class Display : public trace::Relay {
public:
    enum class Mode : uint8_t { batch, shell, demo_then_shell };

    Display(ktrdump::Pipeline& pipeline, Mode mode);
    // Leaves the cursor at the start of a line, however the run ended.
    ~Display() override;

    void on_boot(const trace::Boot& boot) override;
    void on_event(const trace::Event& event) override;
    void on_gap(const trace::Gap& gap) override;
    void on_horizon(uint64_t timestamp) override;
    void on_boot_end(const trace::BootEnd& end) override;
    void on_console(std::string_view text) override;
    void on_damage(const trace::Damage& damage) override;
    void on_idle() override;
    void on_finish() override;

private:
    void print(const std::string& text);
    void print_console(const std::vector<std::string>& lines);
    void wipe_prompt();
    void draw_prompt();

    ktrdump::Pipeline& pipeline_;
    const bool interactive_;
    trace::ConsoleLines console_;
    analysis::CrashReader crash_reader_;
    bool prompt_is_drawn_ = false;
    std::optional<Demo> demo_; // takes the events until the user enters a command
    bool demo_is_shown_ = false;
};

} // namespace darter
