// The few fields of Perfetto's trace format that the export writes. The numbers are from
// protos/perfetto/trace/ in Perfetto's sources, in the file named beside each message.
#pragma once

#include <cstdint>

namespace exports::perfetto {

enum class Trace : uint32_t { packet = 1 }; // trace.proto

enum class Packet : uint32_t { // trace_packet.proto
    ftrace_events = 1,
    timestamp = 8,
    trusted_packet_sequence_id = 10,
    track_event = 11,
    track_descriptor = 60,
};

enum class Track : uint32_t { // track_event/track_descriptor.proto
    uuid = 1,
    name = 2,
    process = 3,
    thread = 4,
    parent_uuid = 5,
    counter = 8,
};

enum class Process : uint32_t { pid = 1, process_name = 6 };        // process_descriptor.proto
enum class Thread : uint32_t { pid = 1, tid = 2, thread_name = 5 }; // thread_descriptor.proto

enum class TrackEvent : uint32_t { // track_event/track_event.proto
    debug_annotations = 4,
    type = 9,
    track_uuid = 11,
    categories = 22,
    name = 23,
    counter_value = 30,
    flow_ids = 47,
    terminating_flow_ids = 48,
};

enum class Type : int32_t { slice_begin = 1, slice_end = 2, instant = 3, counter = 4 };

enum class Annotation : uint32_t { // track_event/debug_annotation.proto
    uint_value = 3,
    string_value = 6,
    name = 10,
};

enum class Bundle : uint32_t { // ftrace/ftrace_event_bundle.proto
    cpu = 1,
    event = 2,
    last_read_event_timestamp = 9,
};

enum class FtraceEvent : uint32_t { // ftrace/ftrace_event.proto
    timestamp = 1,
    pid = 2,
    sched_switch = 4,
    sched_waking = 20,
};

enum class Switch : uint32_t { // ftrace/sched.proto
    prev_comm = 1,
    prev_pid = 2,
    prev_prio = 3,
    prev_state = 4,
    next_comm = 5,
    next_pid = 6,
    next_prio = 7,
};

enum class Waking : uint32_t { comm = 1, pid = 2, prio = 3, success = 4, target_cpu = 5 };

// Linux's codes for what a thread does as it leaves its CPU, which Perfetto shows as R, S, T and X.
enum class State : uint8_t { runnable = 0, sleeping = 1, stopped = 4, dead = 16 };

} // namespace exports::perfetto
