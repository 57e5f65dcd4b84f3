#include "labs/runner/trial.h"

#include "host-tools/analysis/analyzer.h"
#include "host-tools/darter/machine/replay.h"
#include "host-tools/trace/console_lines.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/reader.h"
#include "host-tools/trace/time_merger.h"

#include <algorithm>

namespace darter::labs {
namespace {

constexpr uint64_t MOST_EVENTS = 150'000;
// A checked run may well flood the port, and is then judged by its start. Just where a flood is cut
// off depends on the host, so the start ends well before that.
constexpr uint64_t MOST_CHECKED_EVENTS = 60'000;
constexpr uint64_t CHECKED_EVENTS_JUDGED = 40'000;
constexpr uint64_t MOST_CONSOLE_BYTES = 64 << 10;
// Only for a kernel so broken that its watchdog does not end it.
constexpr std::chrono::seconds WEDGED_AFTER{120};

// Watches the run as it goes. It counts what the guest sends, which the host's load cannot change.
class FloodGate : public trace::Consumer {
public:
    explicit FloodGate(uint64_t most_events) : most_events_{most_events} {}

    void on_event(const trace::Event& /*event*/) override { count_events(1); }
    void on_gap(const trace::Gap& gap) override { count_events(gap.count); }
    void on_damage(const trace::Damage& damage) override { on_console(damage.what); }
    void on_console(std::string_view text) override {
        console_bytes_ += text.size();
        if (console_bytes_ > MOST_CONSOLE_BYTES)
            close(fmt::format("{} KiB of text", MOST_CONSOLE_BYTES >> 10));
    }

    std::atomic<bool> is_closed = false;
    std::string reason;

private:
    void count_events(uint64_t count) {
        events_ += count;
        if (events_ > most_events_)
            close(fmt::format("{} events", most_events_));
    }

    void close(const std::string& limit) {
        if (!is_closed.exchange(true))
            reason = "the kernel flooded the port with more than " + limit;
    }

    const uint64_t most_events_;
    uint64_t events_ = 0;
    uint64_t console_bytes_ = 0;
};

// Fills in a Run, and passes only the trusted events on.
class Sorter : public trace::Relay {
public:
    Sorter(const LabBuild& build, Run& run, trace::Consumer& next)
        : Relay{next}, build_{build}, run_{run} {}

    void on_event(const trace::Event& raw) override {
        if (build_.build().is_checked && run_.events.size() == CHECKED_EVENTS_JUDGED)
            return;
        const Event event{raw};
        if (!build_.is_trusted(event))
            return run_.student_events.push_back(event);
        run_.events.push_back(event);
        Relay::on_event(raw);
    }

    void on_gap(const trace::Gap& gap) override {
        lost += gap.count;
        Relay::on_gap(gap);
    }

    void on_console(std::string_view text) override {
        for (std::string& line : lines_.feed(text))
            run_.console.push_back(std::move(line));
        Relay::on_console(text);
    }

    uint64_t lost = 0;

private:
    const LabBuild& build_;
    Run& run_;
    trace::ConsoleLines lines_;
};

// The crash's own words, any deadlock that the trace shows, and the stacks, the student's first.
std::string describe_panic(const Run& run, const Scenario& scenario) {
    constexpr size_t MOST_STACKS = 6;
    if (run.report.crashes.empty())
        return "the kernel panicked";
    const analysis::Crash& crash = run.report.crashes.back();
    const bool hung = crash.kind == analysis::Crash::Kind::hang;
    std::string text = fmt::format("{}: ", crash.outcome());
    text += hung ? fmt::format("it had not finished after {} ms of guest time, at an instruction a "
                               "nanosecond",
                               scenario.watchdog_ms)
                 : crash.reason;
    for (const analysis::Finding& finding : run.report.findings) {
        if (hung && finding.deadlock)
            return text + "\n" + describe(finding);
    }
    std::vector<analysis::Stack> stacks = crash.stacks();
    stacks.resize(std::min(stacks.size(), MOST_STACKS));
    for (const analysis::Stack& stack : stacks) {
        text += "\n  " + heading_of(stack);
        for (const analysis::Frame& frame : stack.frames)
            text += "\n      " + frame_text(frame);
    }
    return text;
}

} // namespace

struct Trial::Storage {
    Storage(const LabBuild& build, const std::string& arch, Run& run)
        : kernel{trace::KernelImage::load(build.build().kernel(arch))}, sorter{
                                                                            build, run,
                                                                            analyzer.consumer()} {}

    std::shared_ptr<const trace::KernelImage> kernel;
    analysis::Analyzer analyzer;
    Sorter sorter;
    trace::TimeMerger merger{sorter};
    trace::Reader reader{trace::only_kernel(kernel), merger};
};

Trial::Trial(const LabBuild& build, const Scenario& scenario, uint64_t seed) {
    const TemporaryFolder folder;
    const bool is_checked = build.build().is_checked;
    FloodGate gate{is_checked ? MOST_CHECKED_EVENTS : MOST_EVENTS};
    const BootRequest request{.build = build.build(),
                              .hardware = {.arch = scenario.arch, .cpus = scenario.cpus},
                              .boot_options = {fmt::format("watchdog={}", scenario.watchdog_ms)},
                              .commands = scenario.commands + std::string{THEN_POWER_OFF},
                              .seed = seed,
                              .timeout = WEDGED_AFTER,
                              .cancel = &gate.is_closed,
                              .capture_path = folder / "capture"};
    replay = replay_command(request);
    run.seed = seed;
    run.cpus = scenario.cpus;
    try {
        const BootOutcome outcome = boot(request, gate);
        if (gate.is_closed || outcome.kind == BootOutcome::Kind::broken ||
            outcome.kind == BootOutcome::Kind::timed_out) {
            mishap = gate.is_closed ? gate.reason : outcome.message;
            if (!is_checked || !gate.is_closed)
                return;
        }
        storage_ = std::make_unique<Storage>(build, scenario.arch, run);
        storage_->reader.read_file(request.capture_path);
        run.kernel = storage_->kernel.get();
        run.report = storage_->analyzer.report();
        run.commands_succeeded = outcome.kind == BootOutcome::Kind::clean;
        if (gate.is_closed)
            return;
        if (outcome.kind == BootOutcome::Kind::panicked)
            mishap = describe_panic(run, scenario);
        else if (storage_->sorter.lost != 0)
            mishap = fmt::format("{} events did not reach the port", storage_->sorter.lost);
    } catch (const trace::Error& error) {
        mishap = std::string{"the trace cannot be read: "} + error.what();
    }
}

Trial::~Trial() = default;

} // namespace darter::labs
