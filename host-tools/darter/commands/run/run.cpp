// darter run: boots the kernel in QEMU and shows its trace, as a batch or with a person at its
// shell.

#include "host-tools/darter/commands/run/debugger.h"
#include "host-tools/darter/commands/run/display.h"
#include "host-tools/darter/commands/run/full_screen.h"
#include "host-tools/darter/commands/shared.h"
#include "host-tools/darter/machine/replay.h"
#include "host-tools/darter/search/inspector.h"
#include "host-tools/darter/system/raw_terminal.h"
#include "host-tools/darter/system/signal_flag.h"
#include "host-tools/explore/schedule_text.h"
#include "host-tools/ktrdump/watch/watch.h"
#include "host-tools/trace/error.h"

#include <fmt/core.h>
#include <unistd.h>

namespace darter {
namespace {

using Mode = Display::Mode;

constexpr uint64_t LONGEST_TIMEOUT_SECONDS = 1'000'000;
constexpr uint64_t NO_SEED = UINT64_MAX;
constexpr std::chrono::seconds PATIENCE{4};
constexpr std::chrono::seconds PATIENCE_FOR_A_PROGRAM{60}; // which may well compute in silence
constexpr size_t WIDTH_OF_ALL_COLUMNS = 170;

class RunCommand : public Command {
public:
    void declare(Options& options) override {
        declare_hardware(options, request_.hardware);
        kernel_.declare(options);
        options.text({"-c,--commands", "'COMMAND; COMMAND'",
                      "Run these in the kernel's shell, then power off"},
                     commands_);
        options.flag("--shell", "Stay in the kernel's shell after the commands, with no demo",
                     stay_);
        options.flag("--plain",
                     "At a terminal, print scrolling rows instead of the full-screen view", plain_);
        declare_boot_options(options, request_.boot_options);
        options.text({"--save", "FILE", "Keep the serial port's bytes, for ktrdump"},
                     request_.capture_path);
        options.text({"--save-disk", "FILE", "Keep the USB stick as the kernel left it"},
                     request_.disk_path);
        options.text({"--save-core", "FILE", "Keep the guest's memory, for ktrdump -M"},
                     request_.core_path);
        options.number({"--timeout", "SECONDS", "Then recover the last events and exit with 124"},
                       timeout_seconds_, 1, LONGEST_TIMEOUT_SECONDS);
        options.flag("--deterministic", "Give the same trace every time, byte for byte",
                     deterministic_);
        options.number({"--seed", "N", "Choose one deterministic interleaving; 0 is unperturbed"},
                       seed_, 0, UINT32_MAX);
        options.text(
            {"--schedule", "TEXT", "Run the threads in the order that `darter explore` printed"},
            schedule_);
        options.text({"--pack", "FILE", "Put all that this deterministic run needs in one file"},
                     pack_path_);
        options.text({"--replay", "FILE", "Repeat the run that --pack put in that file"},
                     replay_path_);
        options.flag("--gdb", "Wait for gdb, and say how to start it", debug_);
        options.after_dashes("KTRDUMP-FLAGS",
                             "How to print the trace (default: -a); see ktrdump --help",
                             ktrdump_flags_);
    }

    int run() override {
        if (schedule_) {
            exploration::schedule_commands(*schedule_); // so that bad text costs no build
            request_.schedule = *schedule_;
            kernel_.need_checker();
        }
        const Mode mode = choose_mode();
        const std::optional<ktrdump::Options> printing = printing_options(mode);
        if (!printing)
            return EXIT_CLEAN;
        require_distinct_files(*printing);
        prints_findings_ = !printing->check;
        complete_request(mode);
        ktrdump::Pipeline pipeline{*printing, "darter"};
        if (is_saving())
            pipeline.output().outlive_reader([] {
                fmt::print(stderr, "darter: nobody reads the rows any more, but the run goes on, "
                                   "so that what it saves is whole\n");
            });

        std::optional<DebuggerFiles> debugger;
        if (debug_) {
            debugger.emplace(request_);
            request_.hardware.gdb_socket = debugger->socket();
            request_.cancel = &DebuggerFiles::interrupted();
            request_.on_start = [&] {
                fmt::print(stderr, "darter: waiting for gdb. In another terminal, run\n    {}\n",
                           debugger->command());
            };
        }
        try {
            const SignalFlag quit =
                mode == Mode::batch && !debug_ ? SignalFlag{SIGQUIT} : SignalFlag{};
            request_.nmi = &quit.flag();
            return end_as_signalled(show(request_, pipeline, mode));
        } catch (const trace::BrokenPipe&) {
            return EXIT_CLEAN;
        }
    }

private:
    bool is_saving() const {
        return !(request_.capture_path + request_.disk_path + request_.core_path).empty();
    }

    void require_distinct_files(const ktrdump::Options& printing) const {
        trace::FileUses files = ktrdump::files_of(printing);
        kernel_.add_inputs(files);
        files.reads("--replay", replay_path_);
        files.writes("--save", request_.capture_path);
        files.writes("--save-disk", request_.disk_path);
        files.writes("--save-core", request_.core_path);
        files.writes("--pack", pack_path_);
        if (printing.output.empty() || printing.output == "-")
            files.writes_standard_output();
    }

    // A custom kernel is, unless the run needs keys, a disk, UEFI or true times.
    bool is_deterministic() const {
        if (deterministic_ || seed_ != NO_SEED || schedule_ || !pack_path_.empty() ||
            !replay_path_.empty())
            return true;
        return kernel_.is_custom() && !kernel_.is_for_timing() && !stay_ &&
               request_.disk_path.empty() && request_.hardware.firmware == "bios";
    }

    std::string batch_commands() const {
        if (commands_ || !kernel_.has_own_files())
            return commands_.value_or("run pmap");
        // A program's lock leads to a system call, that to a sleep, and that to a switch.
        std::string commands =
            kernel_.programs().empty() ? "" : "ktr enable user_* syscall_* sched_*";
        for (const std::string& command : kernel_.default_commands())
            commands += (commands.empty() ? "" : "; ") + command;
        return commands;
    }

    Mode choose_mode() const {
        if (stay_ && is_deterministic())
            throw std::runtime_error{"--shell cannot be deterministic: keys come at varying times"};
        if (stay_ && !is_interactive())
            throw std::runtime_error{"--shell needs a terminal"};
        if (stay_)
            return Mode::shell;
        if (commands_ || is_deterministic() || kernel_.is_custom() || !is_interactive())
            return Mode::batch;
        return ktrdump_flags_.empty() ? Mode::demo_then_shell : Mode::shell;
    }

    // ktrdump's flags ask for its rows, and gdb's instructions must stay in sight.
    bool is_full_screen(Mode mode) const {
        return mode != Mode::batch && !commands_ && !plain_ && !debug_ && ktrdump_flags_.empty() &&
               ktrdump::watch::is_possible();
    }

    std::optional<ktrdump::Options> printing_options(Mode mode) const {
        std::vector<std::string> flags = ktrdump_flags_;
        if (flags.empty()) {
            const bool narrow =
                mode != Mode::batch && terminal_size().columns < WIDTH_OF_ALL_COLUMNS;
            flags = {narrow ? "-scxip" : "-a"};
        }
        std::optional<ktrdump::Options> options = ktrdump::parse_options(flags);
        if (options &&
            !(options->input.empty() && options->core.empty() && options->kernel.empty()))
            throw std::runtime_error{"`darter run` reads the kernel that it boots, so it takes no "
                                     "capture, -M or -N: use ktrdump for those"};
        if (options && options->watch)
            throw std::runtime_error{"--watch is ktrdump's: at a terminal, `darter run` opens that "
                                     "view unless it has -c, --plain or ktrdump's flags"};
        if (options)
            options->console = false; // the Display shows it anyway
        return options;
    }

    void complete_request(Mode mode) {
        if (!replay_path_.empty() && (commands_ || seed_ != NO_SEED || kernel_.is_custom() ||
                                      !request_.boot_options.empty()))
            throw std::runtime_error{
                "--replay takes its kernel, commands, seed and options from the file"};
        request_.build = kernel_.build(request_.hardware.arch, !is_deterministic());
        kernel_.require_lab_for(commands_.value_or(""), request_.build, request_.hardware.arch);
        if (mode == Mode::batch) {
            request_.commands = batch_commands().append(THEN_POWER_OFF);
        } else {
            request_.commands = commands_.value_or(stay_ ? "" : DEMO_COMMAND);
            request_.keyboard = STDIN_FILENO;
        }
        if (is_deterministic())
            complete_replay();
        if (timeout_seconds_ != 0)
            request_.timeout = std::chrono::seconds{timeout_seconds_};
        else if (mode == Mode::batch && request_.build.is_checked && request_.seed)
            request_.patience = kernel_.programs().empty() ? PATIENCE : PATIENCE_FOR_A_PROGRAM;
        remember_kernel(request_.build, request_.hardware.arch,
                        is_saving() ? trace::Keep::for_good : trace::Keep::while_recent);
    }

    void complete_replay() {
        // Left alone, each of the user's threads would run to its end before the next began.
        const bool shakes =
            kernel_.has_own_files() && request_.build.is_checked && !deterministic_ && !schedule_;
        request_.seed = seed_ != NO_SEED ? seed_ : shakes ? 1 : 0;
        if (!replay_path_.empty()) {
            const std::string theirs = unpack_replay(replay_path_, unpacked_.emplace(), request_);
            const std::string ours = qemu_version(request_.hardware.arch);
            if (theirs != ours)
                fmt::print(stderr,
                           "darter: warning: this replay was packed with QEMU {}, and this is QEMU "
                           "{}: the run may differ\n",
                           theirs, ours);
        }
        if (!pack_path_.empty())
            pack_replay(request_, pack_path_);
    }

    // Returns the exit status.
    int show(BootRequest request, ktrdump::Pipeline& pipeline, Mode mode) {
        std::optional<Inspector> inspector;
        BootOutcome outcome;
        const auto inspected = [&](trace::Consumer& next) -> trace::Consumer& {
            if (!request.build.is_checked)
                return next;
            inspector.emplace(next).shows_source = replay_path_.empty();
            return *inspector;
        };
        if (is_full_screen(mode)) {
            trace::Consumer nobody;
            outcome = boot_on_screen(request, inspected(nobody), mode == Mode::demo_then_shell);
        } else {
            std::optional<RawTerminal> terminal;
            if (mode != Mode::batch) {
                fmt::print(
                    "Booting. Ctrl-X quits, and Ctrl-\\ gets the trace out of a hung kernel.\n");
                terminal.emplace();
            }
            // A signal ends the run, but only once the rows or the page so far are out.
            const SignalFlag stop = debug_ ? SignalFlag{} : SignalFlag{SIGINT, SIGTERM, SIGHUP};
            if (!debug_)
                request.cancel = &stop.flag();
            Display display{pipeline, mode};
            outcome = boot(request, inspected(display));
            fatal_signal_ = stop.caught();
        }
        const int status = report(outcome, pipeline);
        return inspector ? report_findings(*inspector, status) : status;
    }

    int report_findings(const Inspector& inspector, int status) const {
        if (inspector.is_misfit) {
            fmt::print(stderr, "darter: the schedule no longer fits: the code, the commands or the "
                               "machine has changed "
                               "since it was printed. Run `darter explore` again.\n");
            return EXIT_USAGE;
        }
        if (prints_findings_ && !inspector.summary.empty())
            fmt::print(stderr, "\n{}{}", inspector.findings_as_text, inspector.summary);
        return status == EXIT_CLEAN && !inspector.kinds.empty() ? EXIT_FAILED : status;
    }

    int end_as_signalled(int status) const {
        if (fatal_signal_ == 0)
            return status;
        fmt::print(stderr, "darter: {}\n",
                   fatal_signal_ == SIGINT ? "interrupted. Ctrl-\\ or --timeout gets the last "
                                             "events out of a hung kernel."
                                           : "stopped by a signal: the output has the run so far");
        std::fflush(stdout);
        std::signal(fatal_signal_, SIG_DFL);
        std::raise(fatal_signal_); // so that a shell's loop ends too
        return status;
    }

    static int report(const BootOutcome& outcome, const ktrdump::Pipeline& pipeline) {
        // The pipeline has told of a panic already.
        if (!outcome.message.empty() && outcome.kind != BootOutcome::Kind::panicked)
            fmt::print(stderr, "darter: {}\n", outcome.message);
        const bool has_findings = pipeline.exit_status() == ktrdump::FINDINGS;
        return outcome.exit_status() == EXIT_CLEAN && has_findings ? EXIT_FAILED
                                                                   : outcome.exit_status();
    }

    KernelChoice kernel_;
    BootRequest request_;
    std::optional<std::string> commands_;
    std::vector<std::string> ktrdump_flags_;
    uint64_t timeout_seconds_ = 0;
    uint64_t seed_ = NO_SEED;
    std::optional<std::string> schedule_;
    std::string pack_path_;
    std::string replay_path_;
    std::optional<TemporaryFolder> unpacked_;
    int fatal_signal_ = 0;
    bool deterministic_ = false;
    bool prints_findings_ = true;
    bool stay_ = false;
    bool plain_ = false;
    bool debug_ = false;
};

} // namespace

std::unique_ptr<Command> make_run_command() {
    return std::make_unique<RunCommand>();
}

} // namespace darter
