#include "host-tools/ktrdump/watch/watch.h"

#include <sys/resource.h>

#include <future>

#include <fmt/core.h>

#include "host-tools/ktrdump/watch/view.h"
#include "host-tools/trace/escape.h"

namespace ktrdump::watch {
namespace {

using namespace std::chrono_literals;
using Afterwards = Settings::Afterwards;

constexpr auto LONGEST_READ = 30ms; // before keys are looked at again
constexpr auto LOOK_INTERVAL = 30ms;
// A flood is drawn no more often, so that the CPUs are left to QEMU.
constexpr auto DRAW_INTERVAL = 100ms;
constexpr int NICENESS = 5;

class Session {
public:
    explicit Session(const Settings& settings)
        : settings_(settings), recording_(settings.file),
          model_(recording_, settings.find_kernel, settings.filters), view_(model_, settings) {}
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { stop_ = true; }

    Outcome run() {
        {
            const Screen screen;
            if (settings_.feed)
                feeder_ = std::async(std::launch::async, settings_.feed, std::ref(recording_),
                                     std::cref(stop_));
            // On Linux this is for the one thread: where CPUs are scarce, QEMU and the feeder come
            // first.
            setpriority(PRIO_PROCESS, 0, std::max(getpriority(PRIO_PROCESS, 0), NICENESS));
            while (!view_.wants_to_quit() && !Screen::has_hung_up() && take_turn()) {
            }
        }
        stop_ = true;
        if (feeder_.valid())
            feeder_.get();
        return {model_.summary().damages != 0, last_words()};
    }

private:
    // False when it is time to leave.
    bool take_turn() {
        const bool is_fed = feeder_.valid() ? feeder_.wait_for(0s) == std::future_status::ready
                                            : !settings_.feed && !settings_.follows;
        const auto began = darter::Clock::now();
        const bool has_read = model_.read(LONGEST_READ);
        const bool is_behind = darter::Clock::now() >= began + LONGEST_READ;
        if (is_fed && !has_read && !is_over_) {
            if (feeder_.valid() && feeder_.get() == Afterwards::leave)
                return false;
            end_input();
        }
        is_stale_ |= view_.update() || has_read;

        if (is_stale_ && darter::Clock::now() >= next_draw_) {
            Screen::show(view_.picture(Screen::width(), Screen::height()));
            is_stale_ = false;
            next_draw_ = darter::Clock::now() + (is_behind || !is_typing() ? DRAW_INTERVAL : 0ms);
        }
        for (auto key = Screen::key(is_behind ? 0ms : LOOK_INTERVAL); key; key = Screen::key(0ms)) {
            view_.press(*key);
            is_stale_ = true;
            next_draw_ = last_key_ = darter::Clock::now();
        }
        return true;
    }

    bool is_typing() const { return darter::Clock::now() < last_key_ + DRAW_INTERVAL; }

    void end_input() {
        using Stop = trace::Reader::Stop;
        model_.finish(settings_.feed ? Stop::interrupted : Stop::end_of_input);
        view_.lose_shell();
        is_over_ = is_stale_ = true;
    }

    std::string last_words() {
        std::string words;
        const bool has_booted = model_.summary().boots != 0;
        if (settings_.feed && !is_over_ && has_booted) {
            while (model_.read(LONGEST_READ)) {
            }
            end_input();
        }
        if (settings_.feed) {
            for (const std::string& line : model_.shell.answer())
                words += model_.has_crashed() || !has_booted ? line + "\n" : "";
        }
        if (const std::string written = view_.finish_writing(); !written.empty())
            words += trace::terminal_text(written) + "\n";
        if (model_.summary().lost != 0)
            words += fmt::format("{} events were lost.\n", model_.summary().lost);
        if (model_.summary().damages != 0)
            words += "The trace is damaged: ktrdump without --watch says where.\n";
        return words;
    }

    const Settings& settings_;
    Recording recording_;
    Model model_;
    View view_;
    std::atomic<bool> stop_ = false;
    std::future<Afterwards> feeder_; // whose destructor waits for the thread
    bool is_over_ = false;
    bool is_stale_ = true;
    darter::Clock::time_point next_draw_;
    darter::Clock::time_point last_key_;
};

} // namespace

bool is_possible() {
    return Screen::is_possible();
}

Outcome show(const Settings& settings) {
    return Session{settings}.run();
}

} // namespace ktrdump::watch
