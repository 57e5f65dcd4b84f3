#include "host-tools/ktrdump/watch/model.h"

#include <fcntl.h>

#include <filesystem>

#include "host-tools/analysis/print.h"
#include "host-tools/ktrdump/pipeline.h"

namespace ktrdump::watch {
namespace {

constexpr std::chrono::seconds CHECK_INTERVAL{1};

// It never replaces a file, and leaves none that is incomplete.
void make_new_file(const std::string& path, const std::function<void(int descriptor)>& fill) {
    const darter::Descriptor file = darter::open_file(path, O_WRONLY | O_CREAT | O_EXCL);
    try {
        fill(file.get());
    } catch (...) {
        std::filesystem::remove(path);
        throw;
    }
}

} // namespace

Model::Model(Recording& recording, trace::KernelFinder find_kernel, const Filters& filters)
    : recording_(recording), find_kernel_(std::move(find_kernel)), filters_(filters),
      filter_(filters, history), reader_(find_kernel_, merger_) {
    analyzer_.tracker().add(locks_);
}

bool Model::read(std::chrono::milliseconds most) {
    const auto deadline = darter::Clock::now() + most;
    bool has_read = false;
    while (!is_finished_ && darter::Clock::now() < deadline) {
        const std::string bytes = recording_.next();
        if (bytes.empty()) {
            reader_.idle();
            break;
        }
        reader_.push(bytes);
        has_read = true;
    }
    return has_read;
}

void Model::finish(trace::Reader::Stop stop) {
    is_finished_ = true;
    reader_.finish(stop);
}

// The checks give their verdict only as a boot ends. So a copy of the process is told that the
// trace stops here, and finds just what `ktrdump --check` would in the capture so far.
std::string Model::findings_so_far() {
    if (!is_finished_)
        finish(trace::Reader::Stop::interrupted);
    const analysis::Report report = analyzer_.report();
    return std::to_string(report.findings.size()) + "\n" +
           analysis::check_as_text(report, analysis::UNWRAPPED);
}

bool Model::update_findings() {
    if (!check_ && !is_checked_ && darter::Clock::now() >= next_check_) {
        check_.emplace([this] { return findings_so_far(); });
        is_checked_ = true;
    }
    const std::optional<Errand::Answer> answer = check_ ? check_->answer() : std::nullopt;
    if (!answer)
        return false;
    check_.reset();
    next_check_ = darter::Clock::now() + CHECK_INTERVAL;
    const std::string& text = answer->text;
    findings_ = answer->has_failed ? Findings{0, "The trace could not be checked: " + text}
                                   : Findings{std::stoul(text), text.substr(text.find('\n') + 1)};
    return true;
}

void Model::save_capture(const std::string& path) const {
    make_new_file(path, [&](int file) {
        recording_.for_each_piece(
            [&](std::string_view piece) { darter::write_all(file, piece, path); });
    });
}

void Model::write_timeline(const std::string& path) const {
    make_new_file(path, [&](int /*file*/) {
        Options options{.output = path, .filters = filters_};
        options.format = &*std::ranges::find(formats(), "html", &Format::name);
        Pipeline pipeline{options};
        trace::Reader reader{find_kernel_, pipeline.input()};
        recording_.for_each_piece([&](std::string_view piece) { reader.push(piece); });
        reader.finish(trace::Reader::Stop::interrupted);
    });
}

void Model::on_boot(const trace::Boot& boot) {
    ending_.clear();
    has_crashed_ = false;
    shell.begin_boot(boot);
    filter_.on_boot(boot);
    analyzer_.consumer().on_boot(boot);
}

void Model::on_event(const trace::Event& event) {
    is_checked_ = false;
    history.learn_from(event);
    filter_.on_event(event);
    analyzer_.consumer().on_event(event);
}

void Model::on_gap(const trace::Gap& gap) {
    is_checked_ = false;
    filter_.on_gap(gap);
    analyzer_.consumer().on_gap(gap);
}

void Model::on_switches(const ktr::Switches& switches) {
    analyzer_.consumer().on_switches(switches);
}

void Model::on_horizon(uint64_t timestamp) {
    analyzer_.consumer().on_horizon(timestamp);
}

void Model::on_boot_end(const trace::BootEnd& end) {
    is_checked_ = false;
    ending_ = shell.end_boot(end);
    has_crashed_ = !ending_.empty();
    if (!has_crashed_)
        ending_ = end.ending == ktr::Ending::none     ? "stops without an ending"
                  : end.ending == ktr::Ending::reboot ? "rebooted"
                                                      : "ended";
    analyzer_.consumer().on_boot_end(end);
}

void Model::on_console(std::string_view text) {
    shell.feed(text);
    analyzer_.consumer().on_console(text);
}

void Model::on_damage(const trace::Damage& damage) {
    history.on_damage(damage);
    analyzer_.consumer().on_damage(damage);
}

} // namespace ktrdump::watch
