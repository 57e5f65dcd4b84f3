#include "host-tools/ktrdump/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "host-tools/options/options.h"
#include "host-tools/trace/error.h"

namespace ktrdump {
namespace {

using trace::Error;
using Text = const std::string&;

constexpr const char* OPENING =
    R"(Prints the trace in a capture of Darter's serial port, on a serial device, or in a core. Name the
capture or the device among the options; with neither, or with -, it reads standard input. Given
the folder of a mounted stick, it reads the newest trace there.
)";

constexpr const char* CLOSING =
    R"(A filter may be repeated, or take a list with commas. T is a timestamp as the rows show it,
or a time since the boot's first event, such as 1.5s, 20ms or 300us.

Examples:
  ktrdump -a pmap.ktr
  ktrdump -a --event 'tokens_*' --caller zfree --names pmap.ktr
  ktrdump -al /dev/ttyUSB0
  ktrdump --watch pmap.ktr

Exit status: 0 read whole, 1 findings of --check, 2 nothing could be read, 3 read with damage.)";

std::string list_of(const options::Words& choices) {
    std::string list;
    for (const std::string& choice : choices)
        list += (list.empty() ? "" : ", ") + choice;
    return list;
}

size_t choose(Text value, const options::Words& choices) {
    const auto found = std::ranges::find(choices, value);
    if (found == choices.end())
        throw Error("the choices are " + list_of(choices));
    return found - choices.begin();
}

template <typename Number>
Number number_in(std::string_view text, const char* expected) {
    Number value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end() || text.starts_with('-') || !std::isfinite(value))
        throw Error(std::string{"expected "} + expected);
    return value;
}

Moment moment_in(std::string_view text) {
    constexpr const char* EXPECTED = "a timestamp in ticks, or a time such as 1.5s, 20ms or 300us";
    constexpr std::pair<std::string_view, double> UNITS[] = {
        {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
    for (const auto& [unit, seconds] : UNITS) {
        if (text.ends_with(unit))
            return {0, number_in<double>(text.substr(0, text.size() - unit.size()), EXPECTED) *
                           seconds};
    }
    return {number_in<uint64_t>(text, EXPECTED), std::nullopt};
}

void add_items(std::vector<std::string>& items, Text list) {
    std::ranges::move(items_of(list), std::back_inserter(items));
    if (std::ranges::count(items, "") != 0)
        throw Error("the list has an empty item");
}

auto turns_on(bool& flag) {
    return [&flag](Text) { flag = true; };
}

auto sets(std::string& text) {
    return [&text](Text value) { text = value; };
}

auto adds_to(std::vector<std::string>& items) {
    return [&items](Text list) { add_items(items, list); };
}

void declare_columns(options::Options line, Options& o) {
    line.heading("Columns (with none of these: -c -t -i -p)");
    line.each({"-a,--all", "", "every column, sorted by time"}, [&o](Text) {
        o.columns = {true, true, true, true, true, true};
        o.sorted = true;
    });
    line.each({"-c", "", "the CPU"}, turns_on(o.columns.cpu));
    line.each({"-t", "", "the timestamp"}, turns_on(o.columns.timestamp));
    line.each({"-x", "", "the two callers"}, turns_on(o.columns.callers));
    line.each({"-i", "", "the event's ID"}, turns_on(o.columns.id));
    line.each({"-f", "", "its file and line"}, turns_on(o.columns.file));
    line.each({"-p", "", "its trace text"}, turns_on(o.columns.trace));
}

void declare_rows(options::Options line, Options& o) {
    line.heading("Rows");
    line.each({"-s,--sort", "", "merge the CPUs by time"}, turns_on(o.sorted));
    line.each({"-r,--relative", "", "microseconds since the previous row"}, turns_on(o.relative));
    line.each({"-A", "FACTOR", "with -r, take this many microseconds off each"}, [&o](Text value) {
        o.logging_cost = number_in<double>(value, "a number of microseconds");
    });
    line.each({"-n,--numeric", "", "callers as addresses, not symbols"}, turns_on(o.numeric));
    line.each({"-q,--quiet", "", "no header"}, turns_on(o.quiet));
    line.each({"--names", "", "locks, zones and threads by name, not address"}, turns_on(o.names));
    line.each({"--inlines", "", "each caller's file, line and inlined frames"},
              turns_on(o.inlines));
    line.each({"--align", "", "aligned columns, even in a pipe"}, turns_on(o.aligned));
    line.each({"--color", "WHEN", "auto, always or never"}, [&o](Text value) {
        o.colour = static_cast<Colour>(choose(value, {"auto", "always", "never"}));
    });
}

void declare_input(options::Options line, Options& o) {
    line.heading("Input");
    line.each({"-N,-e,--kernel", "FILE", "the kernel; by default, found by its build id"},
              sets(o.kernel));
    line.each({"-M,-m,--core", "FILE", "read a QEMU dump-guest-memory core"}, sets(o.core));
    line.each({"-l,--follow", "", "keep following, across reboots, until Ctrl-C"},
              turns_on(o.follow));
    line.each({"--baud", "N", "a serial device's rate (115200)"}, [&o](Text value) {
        o.baud = number_in<uint32_t>(value, "a baud rate, such as 115200");
    });
    line.each({"--watch", "", "open a full-screen view of it, with keys"}, turns_on(o.watch));
    line.each({"--console", "", "copy the console's text to standard error"}, turns_on(o.console));
}

void declare_filters(options::Options line, Filters& filters) {
    line.heading("Filters");
    line.each({"--event", "GLOB", "only these events"}, adds_to(filters.events));
    line.each({"--cpu", "N", "only this CPU"}, [&filters](Text value) {
        std::vector<std::string> items;
        add_items(items, value);
        for (const std::string& item : items)
            filters.cpus.push_back(number_in<uint32_t>(item, "the number of a CPU"));
    });
    line.each({"--thread", "NAME", "only this thread; a glob works too"}, adds_to(filters.threads));
    line.each({"--caller", "GLOB", "only events with this as either caller"},
              adds_to(filters.callers));
    line.each({"--since", "T", "only from this time on"},
              [&filters](Text value) { filters.since = moment_in(value); });
    line.each({"--until", "T", "only up to this time"},
              [&filters](Text value) { filters.until = moment_in(value); });
}

void declare_output(options::Options line, Options& o) {
    options::Words names;
    for (const Format& format : formats())
        names.emplace_back(format.name);
    line.heading("Output");
    line.each({"-o,--output", "OUT", "write to this file (for ctf, this folder)"}, sets(o.output));
    line.each({"--format", "FORMAT", list_of(names)},
              [&o, names](Text value) { o.format = &formats()[choose(value, names)]; });
    line.each({"--locks", "", "waits and holds, for each lock and call path"}, turns_on(o.locks));
    line.each({"--check", "", "lock-order cycles, races and token hazards"}, turns_on(o.check));
    line.each({"--diff", "OTHER", "this capture's lock table beside another's"}, sets(o.diff));
    line.each({"--diff-kernel", "ELF", "OTHER's kernel, if it is another build"},
              sets(o.diff_kernel));
}

// A timestamp and a time since the first event cannot be compared until that event is read.
bool is_later(const Moment& one, const Moment& other) {
    return one.seconds.has_value() == other.seconds.has_value() &&
           (one.seconds > other.seconds || one.ticks > other.ticks);
}

void check_together(const Options& options) {
    if (!options.core.empty() && (!options.input.empty() || options.follow))
        throw Error("-M reads a core in place of a capture, and cannot follow it");
    if (options.watch && (!options.core.empty() || !options.output.empty() || options.locks ||
                          options.check || !options.diff.empty() || options.format->name != "text"))
        throw Error("--watch has its own views and keys: it takes no -M, -o, --format, --locks, "
                    "--check or --diff");
    if (options.watch && (options.input.empty() || options.input == "-"))
        throw Error("--watch needs the keyboard, so name the capture or the serial device");
    if (options.logging_cost != 0 && !options.relative)
        throw Error("-A needs -r");
    const Filters& filters = options.filters;
    if (filters.since && filters.until && is_later(*filters.since, *filters.until))
        throw Error("--since is later than --until");
    if (!options.diff_kernel.empty() && options.diff.empty())
        throw Error("--diff-kernel needs --diff");
}

} // namespace

bool is_live(const Options& options) {
    std::error_code ignored;
    return options.follow ||
           (options.core.empty() && !std::filesystem::is_regular_file(options.input, ignored));
}

trace::FileUses files_of(const Options& options) {
    trace::FileUses files;
    files.reads("the capture", options.input == "-" ? "" : options.input);
    files.reads("-N", options.kernel);
    files.reads("-M", options.core);
    files.reads("--diff", options.diff == "-" ? "" : options.diff);
    files.reads("--diff-kernel", options.diff_kernel);
    files.writes("-o", options.output == "-" ? "" : options.output);
    return files;
}

// A comma within <> belongs to the name of a template.
std::vector<std::string> items_of(const std::string& list) {
    std::vector<std::string> items{1};
    int depth = 0;
    for (const char c : list) {
        depth += c == '<' ? 1 : c == '>' ? -1 : 0;
        if (c == ',' && depth <= 0)
            items.emplace_back();
        else
            items.back() += c;
    }
    return items;
}

std::optional<Options> parse_options(const std::vector<std::string>& arguments) {
    Options options;
    options::Parser parser{"ktrdump", arguments, OPENING, CLOSING};
    declare_columns(parser.options(), options);
    declare_rows(parser.options(), options);
    declare_input(parser.options(), options);
    declare_filters(parser.options(), options.filters);
    declare_output(parser.options(), options);
    options::Words operands;
    if (!parser.parse_with_operands(operands))
        return std::nullopt;

    if (operands.size() > 1)
        throw Error("one capture at a time, not also " + operands[1] + ". Join them with cat");
    options.input = operands.empty() ? "" : operands[0];
    if (options.columns == Columns{})
        options.columns = {.cpu = true, .timestamp = true, .id = true, .trace = true};
    options.columns.timestamp |= options.relative;
    check_together(options);
    return options;
}

} // namespace ktrdump
