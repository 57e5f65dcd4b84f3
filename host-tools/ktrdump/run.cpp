#include "host-tools/ktrdump/run.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "host-tools/ktrdump/notices.h"
#include "host-tools/ktrdump/pipeline.h"
#include "host-tools/ktrdump/progress.h"
#include "host-tools/ktrdump/sinks.h"
#include "host-tools/ktrdump/watch/watch.h"
#include "host-tools/trace/core.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/input.h"
#include "host-tools/trace/reader.h"

namespace ktrdump {
namespace {

using namespace std::chrono_literals;
using trace::Reader;

constexpr const char* PROGRAM = "ktrdump";
constexpr auto LOOK_AGAIN = 100ms;
constexpr auto PATIENCE = 5s;

volatile std::sig_atomic_t interrupted = 0; // the signal's number
int fatal_signal = 0;                       // with which to end, once all is tidy

// A second signal has its usual effect.
void stop_on_signals() {
    struct sigaction action {};
    action.sa_handler = [](int number) { interrupted = number; };
    action.sa_flags = SA_RESETHAND;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        sigaction(signal, &action, nullptr);
}

// Carries the bytes of a file, pipe or serial device to a Reader.
class Feeder {
public:
    Feeder(const Options& options, Pipeline& pipeline)
        : options_(options), pipeline_(pipeline),
          reader_(trace::kernel_finder(options.kernel, options.input), pipeline.input()),
          input_(std::make_unique<trace::Input>(options.input, options.baud)),
          serial_(input_->is_serial()) {}

    void run() {
        // Rows that go to standard output are there already, so no signal can lose them.
        if (is_endless() || !options_.output.empty() || !prints_rows(options_))
            stop_on_signals();
        do {
            read_to_end();
        } while (options_.follow && wait_for_more());
        if (interrupted != 0 && !is_endless()) {
            fatal_signal = interrupted;
            if (input_->size())
                throw trace::Error("stopped by a signal before the end of the capture. No file has "
                                   "been written or replaced");
            say(PROGRAM, "stopped by a signal: the output has only what had come by then");
        }
        reader_.finish(interrupted != 0 ? Reader::Stop::interrupted : Reader::Stop::end_of_input);
    }

private:
    // Then a signal is the usual way to stop.
    bool is_endless() const { return serial_ || options_.follow; }

    // A serial line has no end, so the kernel's ending stands for one.
    void read_to_end() {
        const bool rows_show_progress = prints_rows(options_) && pipeline_.output().is_terminal();
        Progress progress{rows_show_progress ? 0 : input_->size().value_or(0)};
        while (interrupted == 0 && !(serial_ && !options_.follow && pipeline_.saw_ending())) {
            hint_at_silence();
            if (!input_->wait(0ms)) {
                reader_.idle();
                input_->wait(1s);
                continue;
            }
            const std::string_view bytes = input_->read();
            if (bytes.empty())
                return;
            position_ += bytes.size();
            reader_.push(bytes);
            progress.update(position_);
        }
    }

    void hint_at_silence() {
        if (!serial_ || hinted_ || reader_.summary().frames != 0 ||
            std::chrono::steady_clock::now() < started_ + PATIENCE)
            return;
        hinted_ = true;
        say(PROGRAM,
            "no trace yet in " + std::to_string(position_) + " bytes from " + input_->name() +
                ". An idle kernel sends none; otherwise check the cable, " + "and the baud rate (" +
                std::to_string(options_.baud) + " here). Still listening");
    }

    // False if no more can come.
    bool wait_for_more() {
        if (interrupted != 0 || (!serial_ && !input_->size()))
            return false;
        reader_.idle();
        if (serial_)
            say(PROGRAM, options_.input + " has gone: waiting for it to come back");
        do {
            std::this_thread::sleep_for(LOOK_AGAIN);
        } while (interrupted == 0 && (serial_ || input_->was_replaced()) && !reopen());
        return interrupted == 0;
    }

    bool reopen() {
        try {
            if (serial_)
                input_.reset(); // while it is open, a USB adapter comes back under another name
            input_ = std::make_unique<trace::Input>(options_.input, options_.baud);
            position_ = 0;
            return true;
        } catch (const trace::Error&) {
            return false;
        }
    }

    const Options& options_;
    Pipeline& pipeline_;
    Reader reader_;
    std::unique_ptr<trace::Input> input_;
    bool serial_;
    bool hinted_ = false;
    uint64_t position_ = 0;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

ExitStatus show_on_screen(const Options& options) {
    if (!watch::is_possible())
        throw trace::Error(
            "--watch needs a terminal that can move its cursor, for input and output");
    trace::Input input{options.input, options.baud};
    watch::Settings settings{trace::kernel_finder(options.kernel, options.input), options.filters};
    darter::Descriptor to_kernel;
    if (input.is_serial())
        to_kernel = darter::Descriptor{
            open(options.input.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
    settings.keyboard = to_kernel.get();
    settings.follows = options.follow;
    if (input.size())
        settings.file = options.input;
    else
        settings.feed = [&input](watch::Recording& recording, const std::atomic<bool>& stop) {
            while (!stop) {
                if (!input.wait(LOOK_AGAIN))
                    continue;
                const std::string_view bytes = input.read();
                if (bytes.empty())
                    break;
                recording.append(bytes);
            }
            return watch::Settings::Afterwards::stay;
        };
    const watch::Outcome outcome = watch::show(settings);
    std::fputs(outcome.last_words.c_str(), stderr);
    return outcome.is_damaged ? DAMAGED : READ_WHOLE;
}

void look_into_folder(std::string& path) {
    const std::string capture = trace::capture_in(path);
    if (capture != path)
        say(PROGRAM, "reading " + capture + ", the newest trace there");
    path = capture;
}

ExitStatus dump(Options options) {
    look_into_folder(options.input);
    look_into_folder(options.diff);
    trace::FileUses files = files_of(options);
    if (options.core.empty() && (options.input.empty() || options.input == "-"))
        files.reads_standard_input();
    if (options.output.empty() || options.output == "-")
        files.writes_standard_output();
    if (options.watch)
        return show_on_screen(options);
    if (options.input.empty() && options.core.empty() && isatty(STDIN_FILENO) != 0)
        throw trace::Error("name a capture or a serial device. --help has examples");
    Pipeline pipeline{options};
    try {
        if (options.core.empty())
            Feeder{options, pipeline}.run();
        else
            trace::Core{options.core, options.kernel}.read(pipeline.input());
    } catch (const trace::BrokenPipe&) {
        return pipeline.exit_status();
    }
    return pipeline.exit_status();
}

} // namespace

int run(const std::vector<std::string>& arguments) {
    // Both are then errors of write(), which Output reports.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    trace::explain_uncaught_lack_of_memory();
    ExitStatus status = READ_WHOLE;
    try {
        if (const std::optional<Options> options = parse_options(arguments))
            status = dump(*options);
    } catch (const trace::BrokenPipe&) {
        status = READ_WHOLE;
    } catch (const std::exception& error) {
        say(PROGRAM, trace::message_of(error));
        status = NOTHING_READ;
    }
    if (fatal_signal != 0)
        std::raise(fatal_signal);
    return status;
}

} // namespace ktrdump
