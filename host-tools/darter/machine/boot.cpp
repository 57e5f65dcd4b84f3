#include "host-tools/darter/machine/boot.h"

#include "host-tools/darter/command.h"
#include "host-tools/darter/machine/capture_file.h"
#include "host-tools/darter/machine/handover.h"
#include "host-tools/darter/machine/replay_image.h"
#include "host-tools/darter/machine/witness.h"
#include "host-tools/explore/schedule_text.h"
#include "host-tools/trace/core.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/reader.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <poll.h>
#include <thread>
#include <unistd.h>

namespace darter {
namespace {

using namespace std::chrono_literals;
using Kind = BootOutcome::Kind;

// The keys that the guest never sees.
constexpr const char* QUIT_KEYS = "\x18\x1d"; // Ctrl-X and Ctrl-]
constexpr char NMI_KEY = 0x1c;                // Ctrl-backslash

// QEMU writes the port a byte at a time. A pause this long lets each read take many.
constexpr auto READ_INTERVAL = 2ms;
constexpr auto CHECK_INTERVAL = 250ms;
// How long the port may be silent, in each state, before we give up.
constexpr auto FIRMWARE_SILENCE = 90s;
constexpr auto STARTING_SILENCE = 30s;
constexpr auto DYING_SILENCE = 6s; // the kernel gives its other CPUs 5 s to stop
constexpr auto HALT_CHECK_SILENCE = 1s;

BootSettings boot_settings(const BootRequest& request) {
    BootSettings settings{request.hardware.arch, request.boot_options, request.all_commands(),
                          true};
    if (request.keyboard < 0)
        settings.options.emplace_back("unattended");
    return settings;
}

// These files are written at the end, which is too late to learn that they cannot be.
void require_writable(const std::string& path) {
    namespace fs = std::filesystem;
    if (fs::is_directory(path))
        throw std::runtime_error{"cannot write " + path + ": it is a folder"};
    const fs::path place = fs::exists(path) ? fs::path{path} : fs::absolute(path).parent_path();
    if (access(place.c_str(), W_OK) != 0)
        throw_errno("cannot write " + path);
}

Descriptor prepared_replay(const BootRequest& request) {
    if (!request.seed)
        return {};
    if (request.hardware.firmware != "bios")
        throw std::runtime_error{"a deterministic run boots only with --firmware bios"};
    if (!request.disk_path.empty())
        throw std::runtime_error{"a deterministic run has no disk to save"};
    BootSettings settings = boot_settings(request);
    settings.options.push_back(fmt::format("seed={}", *request.seed));
    return prepare_replay_image(request.build.replay_image(settings.arch), settings);
}

std::optional<Image> prepared_image(const BootRequest& request) {
    if (request.seed)
        return std::nullopt;
    Image image{request.build.image()};
    image.boot_into(boot_settings(request));
    return image;
}

class Run {
public:
    Run(const BootRequest& request, trace::Consumer& consumer)
        : request_{request}, kernel_path_{request.build.kernel(request.hardware.arch)},
          kernel_{trace::KernelImage::load(kernel_path_)}, image_{prepared_image(request)},
          replay_{prepared_replay(request)}, witness_{consumer}, reader_{
                                                                     trace::only_kernel(kernel_),
                                                                     witness_} {
        for (const std::string& path : {request.core_path, request.disk_path})
            if (!path.empty())
                require_writable(path);
        if (!request.capture_path.empty())
            capture_.emplace(request.capture_path);
    }

    BootOutcome run() {
        start();
        std::optional<BootOutcome> outcome;
        while (!outcome) {
            wait_for_input();
            outcome = judge();
        }
        finish_trace(*outcome);
        if (!request_.core_path.empty())
            qemu_->qmp().dump_memory(request_.core_path);
        if (!request_.disk_path.empty())
            image_->save(request_.disk_path);
        return *outcome;
    }

private:
    // A reboot gets a new QEMU too: SeaBIOS answers a reset with another, like a triple fault's.
    void start() {
        qemu_.emplace(request_.hardware, image_ ? BootMedium{image_->file()}
                                                : BootMedium{replay_, BootMedium::Kind::replay});
        handover_ = Handover{!image_}; // a replay image's GRUB says nothing
        witness_.ending = ktr::Ending::none;
        if (request_.on_start)
            request_.on_start();
    }

    void wait_for_input() {
        pollfd watched[] = {{qemu_->serial_output(), POLLIN, 0},
                            {qemu_->qmp().descriptor(), POLLIN, 0},
                            {request_.keyboard, POLLIN, 0}};
        if (poll(watched, std::size(watched), poll_timeout(Clock::now() + CHECK_INTERVAL)) < 0 &&
            errno != EINTR)
            throw_errno("poll");
        if (watched[0].revents != 0)
            read_serial();
        if (watched[1].revents != 0)
            qemu_->qmp().receive();
        if (watched[2].revents != 0)
            read_keyboard();
    }

    // False once QEMU has closed the port.
    bool read_serial() {
        std::this_thread::sleep_for(READ_INTERVAL);
        const std::string bytes = read_some(qemu_->serial_output());
        if (bytes.empty())
            return false;
        if (capture_)
            capture_->append(bytes);
        const std::string kernels{handover_.filter(bytes)};
        if (request_.on_bytes)
            request_.on_bytes(kernels);
        reader_.push(kernels);
        reader_.idle();
        last_heard_ = Clock::now();
        if (std::exchange(witness_.shows_progress, false))
            cpu_time_when_heard_ = qemu_->cpu_time();
        return true;
    }

    void read_all_serial() {
        while (wait_readable(qemu_->serial_output(), Clock::now()) && read_serial()) {
        }
    }

    void read_keyboard() {
        const std::string keys = read_some(request_.keyboard);
        quit_ = keys.empty() || keys.find_first_of(QUIT_KEYS) != keys.npos;
        if (keys.find(NMI_KEY) != keys.npos)
            qemu_->qmp().execute("inject-nmi");
        else
            typed_ahead_ += keys;
    }

    std::optional<BootOutcome> judge() {
        // The kernel empties the port as it sets it up.
        if (witness_.has_booted() && !typed_ahead_.empty())
            qemu_->type(std::exchange(typed_ahead_, ""));

        if (request_.nmi != nullptr && witness_.has_booted() && request_.nmi->exchange(false))
            qemu_->qmp().execute("inject-nmi");

        if (quit_ || (request_.cancel != nullptr && *request_.cancel))
            return BootOutcome{Kind::quit};
        if (const auto reason = qemu_->qmp().take_shutdown_reason())
            return judge_shutdown(*reason);
        if (qemu_->qmp().descriptor() < 0)
            return judge_shutdown("exit");
        // Under gdb a still machine is no fault, and a panic is there to be examined.
        if (witness_.ending == ktr::Ending::panic)
            return debugging() ? std::nullopt : std::optional{panicked()};
        // A kernel that announces no CPU at all has panicked early, and is about to say so.
        if (witness_.cpus != 0 && witness_.cpus < expected_cpus())
            return BootOutcome{Kind::broken, fmt::format("the kernel started {} of the {} CPUs",
                                                         witness_.cpus, expected_cpus())};
        if (request_.timeout && Clock::now() >= started_ + *request_.timeout)
            return time_out();
        if (request_.patience && witness_.has_booted() && !debugging() && !has_lost_patience_ &&
            qemu_->cpu_time() - cpu_time_when_heard_ > *request_.patience) {
            has_lost_patience_ = true;
            qemu_->qmp().execute("inject-nmi");
        }
        return debugging() ? std::nullopt : judge_silence();
    }

    std::optional<BootOutcome> judge_shutdown(const std::string& reason) {
        read_all_serial();
        const bool reset = reason == "guest-reset";
        if (witness_.ending == ktr::Ending::panic)
            return panicked();
        if (reset && witness_.ending != ktr::Ending::reboot)
            return BootOutcome{Kind::broken, "the machine reset itself: a triple fault" + places()};
        if (reset && request_.keyboard >= 0) {
            start();
            return std::nullopt;
        }
        if (!reset && reason != "guest-shutdown")
            return debugging()
                       ? BootOutcome{Kind::quit}
                       : BootOutcome{Kind::broken, "QEMU ended early\n" + qemu_->complaints()};
        if (!witness_.has_booted())
            return BootOutcome{Kind::broken, "the machine powered off before any trace came"};
        if (witness_.failed && request_.keyboard < 0)
            return BootOutcome{Kind::command_failed, "a command failed"};
        if (witness_.damaged)
            return BootOutcome{Kind::broken, "the kernel sent a damaged trace"};
        return BootOutcome{};
    }

    std::optional<BootOutcome> judge_silence() {
        if (!handover_.is_done() && silence() > FIRMWARE_SILENCE)
            return BootOutcome{Kind::broken,
                               "the firmware did not start GRUB" + handover_.firmware_text()};
        if (!handover_.is_done() || witness_.cpus != 0 || silence() < HALT_CHECK_SILENCE)
            return std::nullopt;
        if (silence() < STARTING_SILENCE && !has_halted())
            return std::nullopt;
        read_all_serial();
        return BootOutcome{Kind::broken,
                           "the kernel went silent before it sent a trace" + places()};
    }

    // An NMI has the kernel say where each CPU was, and send its rings, as in a panic.
    BootOutcome time_out() {
        const std::string where = places();
        if (witness_.has_booted()) {
            qemu_->qmp().execute("inject-nmi");
            // A kernel that ignores the NMI may go on sending for ever.
            const auto deadline = Clock::now() + STARTING_SILENCE;
            while (witness_.ending != ktr::Ending::panic && Clock::now() < deadline &&
                   wait_readable(qemu_->serial_output(), Clock::now() + DYING_SILENCE) &&
                   read_serial()) {
            }
        }
        qemu_->qmp().execute("stop");
        read_all_serial();
        return {Kind::timed_out,
                fmt::format("timed out after {} s{}", request_.timeout->count(), where)};
    }

    void finish_trace(BootOutcome& outcome) {
        if (witness_.has_booted())
            reader_.finish(trace::Reader::Stop::interrupted);
        // Declared here because the consumer may look at its events until witness_.finish().
        std::optional<trace::Core> core;
        const bool died = outcome.kind == Kind::timed_out || outcome.kind == Kind::broken;
        if (died && witness_.has_booted() && witness_.ending == ktr::Ending::none &&
            witness_.cpus >= expected_cpus() && qemu_->qmp().descriptor() >= 0)
            outcome.message += recover_from_memory(core);
        witness_.finish();
    }

    // For a kernel that could not send its last events itself. Returns a line for the user.
    std::string recover_from_memory(std::optional<trace::Core>& core) {
        const Descriptor dump = make_memory_file();
        qemu_->qmp().dump_memory(fmt::format("/proc/{}/fd/{}", getpid(), dump.get()));
        try {
            core.emplace(dump.path(), kernel_path_);
        } catch (const trace::Error& error) {
            return fmt::format("\nThe last events could not be read from memory: {}", error.what());
        }
        witness_.splice_next_boot();
        core->read(witness_, std::vector{witness_.next_indexes});
        return "\nThe last events were read from the guest's memory.";
    }

    BootOutcome panicked() const {
        if (!has_lost_patience_)
            return {Kind::panicked, "the kernel panicked"};
        return {Kind::hung, fmt::format("it was stopped as hung, after {} s with no event. If it "
                                        "only needs longer, give --timeout",
                                        request_.patience->count())};
    }

    bool debugging() const { return !request_.hardware.gdb_socket.empty(); }
    Clock::duration silence() const { return Clock::now() - last_heard_; }

    uint64_t expected_cpus() const {
        const auto limits_cpus = [](const std::string& option) {
            return option == "safe" || option.starts_with("cpus=");
        };
        const auto& options = request_.boot_options;
        return std::any_of(options.begin(), options.end(), limits_cpus) ? 1
                                                                        : request_.hardware.cpus;
    }

    // Nothing but an NMI wakes a CPU that has halted with interrupts off.
    bool has_halted() {
        const std::vector<CpuState> cpus = qemu_->cpu_states();
        return std::all_of(cpus.begin(), cpus.end(),
                           [](const CpuState& cpu) { return cpu.halted && !cpu.interrupts_on; });
    }

    std::string places() {
        std::string text;
        size_t number = 0;
        for (const CpuState& cpu : qemu_->cpu_states())
            text += fmt::format("\n  CPU {} was {} at {}, with interrupts {}", number++,
                                cpu.halted ? "halted" : "running",
                                kernel_->describe(cpu.instruction_pointer),
                                cpu.interrupts_on ? "on" : "off");
        return text;
    }

    const BootRequest& request_;
    const std::string kernel_path_;
    const std::shared_ptr<const trace::KernelImage> kernel_;
    const std::optional<Image> image_; // one of these two
    const Descriptor replay_;
    std::optional<CaptureFile> capture_;
    std::optional<Qemu> qemu_;
    Witness witness_;
    trace::Reader reader_;

    const Clock::time_point started_ = Clock::now();
    Clock::time_point last_heard_ = started_;
    Clock::duration cpu_time_when_heard_{};
    bool has_lost_patience_ = false;
    Handover handover_{false};
    std::string typed_ahead_;
    bool quit_ = false;
};

} // namespace

std::string BootRequest::all_commands() const {
    return commands_with(schedule.empty() ? "" : exploration::schedule_commands(schedule));
}

std::string BootRequest::commands_with(const std::string& explorer) const {
    const size_t mark = commands.find(THEN_EXPLORE);
    const bool has_scene = mark != std::string::npos;
    const std::string test = commands.substr(has_scene ? mark + THEN_EXPLORE.size() : 0);
    const bool loads_first = !explorer.empty() && test.starts_with("exec ");
    return (has_scene ? commands.substr(0, mark) + "\n" : "") +
           (loads_first ? "schedule loaded\n" : "") + explorer + test;
}

int BootOutcome::exit_status() const {
    if (kind == Kind::clean || kind == Kind::quit)
        return EXIT_CLEAN;
    return kind == Kind::timed_out ? EXIT_TIMED_OUT : EXIT_FAILED;
}

BootOutcome boot(const BootRequest& request, trace::Consumer& consumer) {
    return Run{request, consumer}.run();
}

} // namespace darter
