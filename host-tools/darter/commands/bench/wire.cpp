// Bytes on the serial line for each event, and how fast ktrdump turns them into rows.

#include "host-tools/darter/commands/bench/entropy.h"
#include "host-tools/darter/commands/bench/session.h"
#include "host-tools/darter/system/descriptor.h"
#include "host-tools/darter/system/temporary_folder.h"

namespace darter::bench {
namespace {

struct WireCase {
    const char* name;
    const char* what;
    const char* commands;
    double at_most;
    double ordinary_at_most = at_most;
};

constexpr WireCase PMAP{"pmap", "run pmap 5000", "run pmap 5000", 5};
constexpr WireCase CONTEND{"contend", "run contend 2000", "run contend 2000", 5};
constexpr WireCase FORK{"fork", "run fork 200, all events", "ktr enable *; run fork 200", 8, 6};

// Every byte counts: console text and status frames too.
double bytes_an_event(const Build& build, const std::string& arch, const WireCase& wire,
                      Timing timing) {
    const TemporaryFolder folder;
    const Observed run = observe(build, arch, {wire.commands, 4, timing, folder / "capture"});
    if (run.events == 0)
        throw std::runtime_error{std::string{wire.commands} + " logged nothing"};
    return static_cast<double>(read_file(folder / "capture").size()) /
           static_cast<double>(run.events);
}

void add_wire_row(Session& session, const WireCase& wire, Timing timing) {
    const bool exact = timing == Timing::exact;
    const std::string id = std::string{"wire_"} + wire.name + (exact ? "" : "_ordinary");
    const auto readings = session.on_each_arch([&](const std::string& arch) {
        return reading(id, bytes_an_event(session.build, arch, wire, timing));
    });
    session.add({id, std::string{wire.what} + (exact ? ", deterministic" : ""), "bytes an event",
                 exact ? wire.at_most : wire.ordinary_at_most,
                 Peer{"ftrace's ring", session.linux_figure("ring bytes")}},
                readings);
}

void add_entropy_rows(Session& session) {
    const auto readings = session.on_each_arch([&](const std::string& arch) {
        const TemporaryFolder folder;
        observe(session.build, arch, {FORK.commands, 4, Timing::ordinary, folder / "capture"});
        const Entropy parts = estimate_entropy(folder / "capture", session.build.kernel(arch));
        return reading("entropy", parts.times + parts.paths + parts.arguments) +
               reading("entropy_times", parts.times) + reading("entropy_paths", parts.paths) +
               reading("entropy_arguments", parts.arguments);
    });
    session.add({"entropy", std::string{FORK.what} + ", entropy", "bytes an event"}, readings);
    for (const std::string part : {"times", "paths", "arguments"})
        session.add({"entropy_" + part, "Of that, the " + part, "bytes an event"}, readings);
}

std::string time_ktrdump(const Session& session, const std::string& arch) {
    const TemporaryFolder folder;
    const Observed run =
        observe(session.build, arch, {FORK.commands, 4, Timing::ordinary, folder / "capture"});
    const Readings readings = session.script(
        "ktrdump-rate", {session.build.folder, arch, folder / "capture", std::to_string(run.events),
                         session.with_peers ? "peer" : "alone"});
    if (!readings.why_not.empty())
        throw std::runtime_error{readings.why_not};
    return readings.text;
}

} // namespace

void measure_wire(Session& session) {
    for (const WireCase& wire : {PMAP, CONTEND, FORK}) {
        add_wire_row(session, wire, Timing::exact);
        if (!session.counts_only)
            add_wire_row(session, wire, Timing::ordinary);
    }
    if (!session.counts_only)
        add_entropy_rows(session);
}

void measure_ktrdump(Session& session) {
    const auto readings =
        session.on_each_arch([&](const std::string& arch) { return time_ktrdump(session, arch); });
    for (size_t i = 0; i < readings.size(); i++) {
        const Peer peer{"babeltrace2", readings[i]["babeltrace2_time"], 10};
        session.add({"ktrdump_time", "ktrdump -a, the median pair", "ns an event", {}, peer},
                    session.arches[i],
                    readings[i][peer.figure.value ? "paired_time" : "ktrdump_time"]);
    }
    if (session.with_peers) {
        session.add({"lowest_ratio", "ktrdump -a, the worst pair", "times as fast"}, readings);
        session.add({"highest_ratio", "ktrdump -a, the best pair", "times as fast"}, readings);
    }
    for (size_t i = 0; i < readings.size(); i++) {
        const Peer peer{"babeltrace2", readings[i]["babeltrace2_memory"]};
        session.add({"ktrdump_memory", "ktrdump -a", "peak MiB", 64, peer}, session.arches[i],
                    readings[i]["ktrdump_memory"]);
    }
    // Linear is 10. The rest allows for noise.
    session.add({"ktrdump_growth", "ktrdump -a, 10 times the input", "times as long", 12},
                readings);
}

} // namespace darter::bench
