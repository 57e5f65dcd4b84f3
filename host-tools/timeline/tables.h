// One boot as the page wants it: tables of events, spans, wakeups, accesses and samples, which
// refer to each other and to their lanes by row. page/data.d.ts describes what write() gives.
#pragma once

#include <deque>
#include <map>

#include "host-tools/analysis/stack.h"
#include "host-tools/export/scene.h"
#include "host-tools/trace/json.h"
#include "host-tools/trace/source_files.h"

namespace timeline {

using trace::Json;
using trace::json_array;

using Row = int32_t;
constexpr Row NO_ROW = -1;

// The bits of a span's `cut`, as in page/trace.js.
constexpr uint8_t CUT_START = 1;
constexpr uint8_t CUT_END = 2;
constexpr uint8_t NEVER_ENDED = 4;

// The lines round a place in the source, as page/data.d.ts's ExcerptData.
Json excerpt_json(trace::SourceFiles& sources, const analysis::Frame& frame);

class Tables final : public exports::Scene {
public:
    using Scene::Scene;

    size_t event_count() const { return events_.size(); }
    // NO_ROW if a filter left it out.
    Row row_of(const trace::Event* event) const;
    // The lane of the thread with that name which last logged, on that CPU if one is given. If no
    // such thread has logged anything, it gets a lane.
    Row lane_called(const std::string& name, std::optional<uint32_t> cpu);
    // Once, after the boot's end. What never ended is known to have lasted until `end_time`.
    void write(Json& data, uint64_t end_time, trace::SourceFiles& sources);

private:
    struct Lane {
        std::string_view group;
        std::string name;
        std::string detail{};
        Row cpu = NO_ROW;
        uint32_t thread = 0;
    };

    struct EventRow {
        uint64_t time;
        uint64_t index;
        uint32_t cpu;
        Row thread;
        Row path;
        Row text;
    };

    struct SpanRow {
        uint64_t start;
        uint64_t length;
        exports::SpanKind kind;
        uint8_t cut;
        Row lane;
        Row lock;
        Row label;
        Row first;
        Row last;
        Row cause = NO_ROW;        // of a wait: the event that began its holder's hold;
                                   // of a disk request: its interrupt
        uint64_t holder_start = 0; // when that hold began
        Row parent = NO_ROW;       // of a call: the event that began the one that it is part of
    };

    // How long one of several holders kept a waiter waiting.
    struct Share {
        Row wait; // its first event
        Row lane;
        uint64_t length;
    };

    struct Wakeup {
        Row event;
        Row lane;
        Row resumed;
    };

    struct Access {
        Row event;
        Row label; // "reads table[2].count"
    };

    struct Sample {
        uint64_t time;
        Row lane;
        int64_t value;
    };

    using Path = std::tuple<const trace::Site*, const trace::Caller*, const trace::Caller*>;

    void begin_boot() override;
    void add_event(const analysis::Step& step) override;
    void add_span(const exports::Span& span) override;
    void add_sample(const std::string& counter, int64_t value, const trace::Event& at) override;

    void add_access(const trace::Event& event);
    Row string_row(std::string_view text);
    Row path_row(const trace::Event& event);
    Row thread_lane(uint32_t thread, uint32_t cpu);
    Row named_lane(std::string_view group, std::string_view name, std::string_view detail);
    uint64_t since_start(uint64_t time) const { return time - std::min(time, first_time()); }

    void name_threads();
    void label_cpu_spans();
    void find_causes();
    void count_overlaps();
    Json path_json(const Path& path, trace::SourceFiles& sources, Json& excerpts) const;
    void write_columns(Json& data) const;

    std::vector<Lane> lanes_;
    std::vector<EventRow> events_;
    std::vector<SpanRow> spans_;
    std::vector<Share> shares_;
    std::vector<Wakeup> wakeups_;
    std::vector<Access> accesses_;
    std::vector<Sample> samples_;
    std::deque<std::string> strings_;
    std::vector<Path> paths_;

    std::vector<std::vector<Row>> events_by_cpu_;
    std::unordered_map<std::string_view, Row> string_rows_;
    std::map<Path, Row> path_rows_;
    std::unordered_map<uint32_t, Row> thread_lanes_;
    std::map<std::pair<std::string, std::string>, Row> named_lanes_;
    std::string scratch_;
};

} // namespace timeline
