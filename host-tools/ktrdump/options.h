// ktrdump's command line. `darter run -- FLAGS` parses its flags with this too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host-tools/ktrdump/formats.h"
#include "host-tools/trace/file_uses.h"

namespace ktrdump {

enum class Colour : uint8_t { automatic, always, never };

struct Columns {
    bool cpu = false;
    bool timestamp = false;
    bool callers = false;
    bool id = false;
    bool file = false;
    bool trace = false;

    bool operator==(const Columns&) const = default;
};

// A timestamp as the rows show it, or a time since the boot's first event.
struct Moment {
    uint64_t ticks = 0;
    std::optional<double> seconds;
};

// An event must pass each kind of filter that is given, by any one of its values.
struct Filters {
    std::vector<std::string> events; // globs
    std::vector<uint32_t> cpus;
    std::vector<std::string> threads; // globs
    std::vector<std::string> callers; // globs
    std::optional<Moment> since;
    std::optional<Moment> until;

    bool any() const {
        return !events.empty() || !cpus.empty() || !threads.empty() || !callers.empty() || since ||
               until;
    }
};

struct Options {
    std::string input; // empty or "-" for standard input
    std::string kernel;
    std::string core;
    std::string output;
    uint32_t baud = 115200;
    bool follow = false;
    bool watch = false;

    const Format* format = &formats().front();
    Columns columns;
    Filters filters;
    Colour colour = Colour::automatic;
    bool sorted = false;
    bool relative = false;
    double logging_cost = 0; // -A, in microseconds
    bool numeric = false;
    bool quiet = false;
    bool names = false;
    bool inlines = false;
    bool console = false;
    bool aligned = false;

    bool locks = false;
    bool check = false;
    std::string diff;
    std::string diff_kernel;
};

// Whether the trace comes as it happens, and not from a file that is complete.
bool is_live(const Options& options);

// The files that the options name.
trace::FileUses files_of(const Options& options);

// What stands between a list's commas.
std::vector<std::string> items_of(const std::string& list);

// `arguments` is without the program's name. Gives nothing once it has answered --help or
// --version, and throws a std::runtime_error for wrong usage.
std::optional<Options> parse_options(const std::vector<std::string>& arguments);

} // namespace ktrdump
