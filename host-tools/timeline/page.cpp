#include "host-tools/timeline/page.h"

#include <fmt/core.h>

#include "host-tools/analysis/analyzer.h"
#include "host-tools/analysis/damage_notes.h"
#include "host-tools/timeline/page_text.h"
#include "host-tools/timeline/report_data.h"
#include "host-tools/trace/console_lines.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/source_files.h"

namespace timeline {
namespace {

constexpr size_t MOST_COMMANDS = 100;

// Each boot is analysed by itself, since its table and findings lead into its own timeline.
struct BootAnalysis {
    explicit BootAnalysis(exports::Wanted wanted) : tables(std::move(wanted)) {
        analyzer.tracker().add(tables);
    }

    analysis::Analyzer analyzer;
    Tables tables;
    std::vector<std::string> commands;
    uint64_t horizon = 0;
};

class PageWriter final : public trace::Consumer {
public:
    PageWriter(trace::Output& output, exports::Wanted wanted)
        : output_(output), wanted_(std::move(wanted)) {}

    void on_boot(const trace::Boot& boot) override {
        boot_ = std::make_unique<BootAnalysis>(wanted_);
        next().on_boot(boot);
    }

    void on_event(const trace::Event& event) override {
        next().on_event(event);
        if (earlier_events_ + boot_->tables.event_count() > MAX_PAGE_EVENTS)
            throw trace::Error{fmt::format("a page holds at most {} events: choose some with "
                                           "--since and --until, or use --format perfetto",
                                           MAX_PAGE_EVENTS)};
    }

    void on_gap(const trace::Gap& gap) override { next().on_gap(gap); }
    void on_switches(const ktr::Switches& switches) override { next().on_switches(switches); }

    void on_horizon(uint64_t timestamp) override {
        // As they crashed, older kernels sent one near the end of time.
        if (timestamp <= INT64_MAX)
            boot_->horizon = timestamp;
        next().on_horizon(timestamp);
    }

    // Each `ktr output disk` begins a stream, which says them again.
    void on_commands(std::string_view text) override {
        if (boot_->commands.empty())
            boot_->commands.emplace_back(text);
    }

    void on_console(std::string_view text) override {
        if (!boot_)
            return;
        next().on_console(text);
        for (const std::string& line : console_.feed(text)) {
            if (line.starts_with(trace::SHELL_PROMPT) && boot_->commands.size() < MOST_COMMANDS)
                boot_->commands.push_back(line.substr(trace::SHELL_PROMPT.size()));
        }
    }

    void on_damage(const trace::Damage& damage) override {
        damage_notes_.add(damage);
        if (!boot_)
            return;
        next().on_damage(damage);
        boot_->horizon = 0; // what it cost is not known until a frame follows
    }

    void on_boot_end(const trace::BootEnd& end) override {
        next().on_boot_end(end);
        trace::SourceFiles sources{*boot_->analyzer.tracker().boot().kernel};
        const analysis::Report report = boot_->analyzer.report();
        Json data{{"filtered", static_cast<bool>(wanted_)},
                  {"commands", boot_->commands},
                  {"crash", nullptr}};
        if (!report.crashes.empty() || end.ending == ktr::Ending::panic)
            data["crash"] =
                crash_json(report.crashes.empty() ? analysis::Crash{} : report.crashes[0],
                           boot_->tables, sources);
        // After a proper end the kernel idles, with its events off.
        const bool is_cut = end.ending == ktr::Ending::panic || end.ending == ktr::Ending::none;
        boot_->tables.write(data, is_cut ? boot_->horizon : 0, sources);
        write_report(data, report, boot_->tables,
                     [&](const std::string& at) { return sources.line_at(at); });
        boots_.push_back(std::move(data));
        earlier_events_ += boot_->tables.event_count();
        boot_.reset();
    }

    void on_finish() override {
        // Damage may lie between the boots, or be all that is left of one, so each tells of it all.
        for (Json& data : boots_)
            data["damageNotes"] = damage_notes_.sentences();
        output_.write(PAGE_BEFORE_TRACE);
        output_.write(trace::json_text(std::move(boots_)));
        output_.write(PAGE_AFTER_TRACE);
    }

private:
    trace::Consumer& next() { return boot_->analyzer.consumer(); }

    trace::Output& output_;
    exports::Wanted wanted_;
    std::unique_ptr<BootAnalysis> boot_;
    Json boots_ = Json::array(); // those that have ended
    analysis::DamageNotes damage_notes_;
    trace::ConsoleLines console_;
    size_t earlier_events_ = 0;
};

} // namespace

std::unique_ptr<trace::Consumer> make_page(trace::Output& output, exports::Wanted wanted) {
    return std::make_unique<PageWriter>(output, std::move(wanted));
}

} // namespace timeline
