#include "tests/support/exported.h"

#include <algorithm>
#include <cctype>

namespace support {
namespace {

// One packet of protoc's text, flattened. An annotation counts as a field of its name.
using PacketFields = std::map<std::string, std::string>;

std::vector<PacketFields> parse_packets(const std::string& text) {
    std::vector<PacketFields> packets;
    std::string annotated; // a value, which protoc prints before its name
    for (const std::string& line : lines_of(text)) {
        const size_t indent = line.find_first_not_of(' ');
        const size_t colon = line.find(": ");
        if (std::isdigit(line[indent]) != 0)
            throw std::runtime_error("protoc does not know this field: " + line);
        if (line == "packet {")
            packets.emplace_back();
        if (colon == std::string::npos)
            continue;
        const std::string key = line.substr(indent, colon - indent);
        std::string value = line.substr(colon + 2);
        if (value.starts_with('"'))
            value = value.substr(1, value.size() - 2);
        if (key == "string_value" || key == "uint_value")
            annotated = value;
        else if (key == "name" && indent > 4)
            packets.back()[value] = annotated;
        else
            packets.back()[key] = value;
    }
    return packets;
}

// Gives the events in order of time, with their tracks' paths.
std::vector<PerfettoTrace::Mark> marks_of(std::vector<PacketFields> packets) {
    std::map<std::string, std::string> paths;
    std::vector<PerfettoTrace::Mark> marks;
    for (PacketFields& packet : packets) {
        if (packet.contains("last_read_event_timestamp"))
            continue; // a switch or a wakeup, which tests/boot/perfetto_test.cpp judges
        if (packet.contains("uuid")) {
            const std::string parent = packet["parent_uuid"];
            paths[packet["uuid"]] = (parent.empty() ? "" : paths.at(parent) + "/") + packet["name"];
            continue;
        }
        const uint64_t time = std::stoull(packet.at("timestamp"));
        const std::string name = packet[packet.contains("name") ? "name" : "counter_value"];
        marks.push_back({paths.at(packet["track_uuid"]), name, time, time, packet});
    }
    std::stable_sort(marks.begin(), marks.end(),
                     [](const auto& one, const auto& other) { return one.start < other.start; });
    return marks;
}

} // namespace

Result read_ctf(const std::string& folder) {
    return run({"babeltrace2", "--clock-cycles", "--no-delta", "--color=never", folder});
}

PerfettoTrace read_perfetto(const std::string& bytes) {
    const Result decoded =
        run({"protoc", "--decode=perfetto.protos.Trace", "perfetto_subset.proto"},
            {.input = bytes, .directory = source_path("tests/host")});
    if (decoded.status != 0 || !decoded.err.empty())
        throw std::runtime_error("protoc: " + decoded.err);

    PerfettoTrace trace;
    std::map<std::string, std::vector<size_t>> open;
    for (PerfettoTrace::Mark& mark : marks_of(parse_packets(decoded.out))) {
        const std::string type = mark.fields["type"];
        std::vector<size_t>& stack = open[mark.fields["track_uuid"]];
        if (type == "TYPE_SLICE_BEGIN") {
            stack.push_back(trace.slices.size());
            trace.slices.push_back(std::move(mark));
        } else if (type == "TYPE_SLICE_END") {
            trace.slices[stack.at(stack.size() - 1)].end = mark.end;
            stack.pop_back();
        } else {
            (type == "TYPE_INSTANT" ? trace.instants : trace.counters).push_back(std::move(mark));
        }
    }
    if (!std::all_of(open.begin(), open.end(), [](auto& track) { return track.second.empty(); }))
        throw std::runtime_error("a slice never ends");
    return trace;
}

std::vector<std::string> PerfettoTrace::slices_on(std::string_view track) const {
    std::vector<std::string> found;
    for (const Mark& slice : slices) {
        if (slice.track.ends_with(track))
            found.push_back(slice.name + " " + std::to_string(slice.start) + "-" +
                            std::to_string(slice.end));
    }
    return found;
}

} // namespace support
