// All that the view knows of the trace. It reads a Recording, and its memory does not grow with it.
#pragma once

#include "host-tools/analysis/analyzer.h"
#include "host-tools/analysis/lock_table.h"
#include "host-tools/ktrdump/filter.h"
#include "host-tools/ktrdump/watch/errand.h"
#include "host-tools/ktrdump/watch/history.h"
#include "host-tools/ktrdump/watch/recording.h"
#include "host-tools/ktrdump/watch/shell_pane.h"
#include "host-tools/trace/reader.h"
#include "host-tools/trace/time_merger.h"

namespace ktrdump::watch {

class Model : private trace::Consumer {
public:
    struct Findings {
        size_t count = 0;
        std::string text = "Nothing has been checked yet."; // as `ktrdump --check` prints it
    };

    // The filters are those of the command line. They choose the rows, and nothing else.
    Model(Recording& recording, trace::KernelFinder find_kernel, const Filters& filters);

    // Reads for at most about so long. Returns whether any byte had come.
    bool read(std::chrono::milliseconds most);
    // No more will come. Throws if there was no trace at all.
    void finish(trace::Reader::Stop stop);
    // Starts or ends a look for findings. Returns whether they are new.
    bool update_findings();

    // These two make a new file, or throw. They take long, so they are work for an Errand.
    void save_capture(const std::string& path) const;
    void write_timeline(const std::string& path) const;

    const trace::Summary& summary() const { return reader_.summary(); }
    const Findings& findings() const { return findings_; }
    std::vector<analysis::LockRow> locks() const { return locks_.rows(); }
    // Of the latest boot, once it is over: "ended", "the kernel panicked". Otherwise empty.
    const std::string& ending() const { return ending_; }
    bool has_crashed() const { return has_crashed_; }
    bool is_recorded_whole() const { return recording_.is_whole(); }

    History history;
    ShellPane shell;

private:
    void on_boot(const trace::Boot& boot) override;
    void on_event(const trace::Event& event) override;
    void on_gap(const trace::Gap& gap) override;
    void on_switches(const ktr::Switches& switches) override;
    void on_horizon(uint64_t timestamp) override;
    void on_boot_end(const trace::BootEnd& end) override;
    void on_console(std::string_view text) override;
    void on_damage(const trace::Damage& damage) override;

    std::string findings_so_far();

    Recording& recording_;
    trace::KernelFinder find_kernel_;
    Filters filters_;
    Filter filter_;
    analysis::LockTable locks_{false};
    analysis::Analyzer analyzer_{analysis::Analyzer::Purpose::findings_and_notes};
    trace::TimeMerger merger_{static_cast<trace::Consumer&>(*this)};
    trace::Reader reader_;

    std::string ending_;
    bool has_crashed_ = false;
    bool is_finished_ = false;
    Findings findings_;
    std::optional<Errand> check_;
    bool is_checked_ = true;
    darter::Clock::time_point next_check_;
};

} // namespace ktrdump::watch
