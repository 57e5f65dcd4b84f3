// Boots a kernel in QEMU and feeds its trace to a Consumer. boot() keeps no global state and prints
// nothing, so several threads may each call it. QEMU is gone when it returns or throws.
#pragma once

#include "host-tools/darter/machine/build.h"
#include "host-tools/darter/machine/qemu.h"
#include "host-tools/trace/event.h"

#include <atomic>
#include <functional>

namespace darter {

// What a batch adds to its commands. A newline ends even a command with an open quote.
constexpr std::string_view THEN_POWER_OFF = "\npoweroff";
// Among the commands, this ends those that only set the scene. They run once, under the real
// scheduler, and every schedule starts from the state that they leave.
constexpr std::string_view THEN_EXPLORE = "; explore;";

struct BootRequest {
    Build build;
    Hardware hardware{};
    std::vector<std::string> boot_options{};
    // The run ends when the kernel powers off, so a batch ends its commands with `poweroff`.
    std::string commands{};
    std::optional<uint64_t> seed{}; // makes the run deterministic: see docs/replay.md
    std::string schedule{}; // with a seed: the order of the threads, as `darter explore` prints it
    std::optional<std::chrono::seconds> timeout{}; // from QEMU's start
    // A kernel that uses so much CPU time and sends nothing is stopped, as hung.
    std::optional<std::chrono::seconds> patience{};

    int keyboard = -1;                         // a descriptor whose bytes go to the serial port
    const std::atomic<bool>* cancel = nullptr; // another thread may set it
    std::atomic<bool>* nmi = nullptr;          // setting it sends one
    std::function<void()> on_start{};          // called once QEMU is up
    std::function<void(std::string_view)> on_bytes{}; // all that the kernel sends

    std::string capture_path{}; // every byte of the serial port
    std::string disk_path{};    // the image as the guest left it
    std::string core_path{};    // the guest's memory at the end

    // With those that dictate the schedule.
    std::string all_commands() const;
    // With these lines, which start the explorer, in their place.
    std::string commands_with(const std::string& explorer) const;
};

struct BootOutcome {
    enum class Kind : uint8_t { clean, quit, command_failed, panicked, hung, broken, timed_out };

    Kind kind = Kind::clean;
    std::string message{}; // for the user; empty if clean or quit

    int exit_status() const;
};

// The consumer gets on_finish() if it got on_boot(), and what an Event points to lives until then.
// Throws if the machine cannot be set up, and passes on whatever the consumer throws.
BootOutcome boot(const BootRequest& request, trace::Consumer& consumer);

} // namespace darter
