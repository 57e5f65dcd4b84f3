// The drain: an untraced thread that takes events from the rings and hands them to the output.
#pragma once

#include "kernel/lib/span.h"
#include "kernel/lib/types.h"
#include "ktr/wire/status.h"

constexpr size_t MOST_UNFLUSHED_BYTES = 256 * KIB;

// Somewhere for frames to go. Only the drain thread or a panic calls it, so its work is not traced.
struct FrameSink {
    // Begins a new stream. False, after a message, if it cannot.
    bool (*open)();
    // May sleep. False, after a message, if the frame was not kept and no more will be.
    bool (*write)(Span<const char> frame);
    // Makes what was written last. Called at least twice a second while frames are flowing, and
    // before more than MOST_UNFLUSHED_BYTES have been written.
    bool (*flush)();
    void (*close)();
    // For a panic, wherever it stopped the drain. If it returns true, the other functions go on
    // with the same stream, and no longer sleep.
    bool (*take_over)();
};

// Offers `ktr output disk`.
void drain_set_disk_sink(const FrameSink& sink);

enum class TraceOutput : uint8_t { serial, text, disk, none };

void drain_start();

// False, after a message, if that output is not available.
bool drain_set_output(TraceOutput wanted);
TraceOutput drain_output();

// How often a file could not be started, or lost events that it does not count itself.
uint32_t drain_disk_faults();

// One CPU's events. The last three add up to the first.
struct DrainCounts {
    uint64_t logged;
    uint64_t sent;
    uint64_t lost;
    uint64_t pending;
};
DrainCounts drain_counts(CpuId cpu);

// What the frames of events have cost so far. Sending includes any wait for the device.
struct DrainCost {
    uint64_t events;
    uint64_t encoding_ticks;
    uint64_t sending_ticks;
};
DrainCost drain_cost();

// Waits until every event logged so far has left, unless the output stalls or `timeout` passes.
bool drain_flush(Duration timeout = FOREVER);

// Sends what is pending, and ends the stream.
void drain_finish(ktr::Ending ending, bool failed);

// For a CPU that has stopped all the others: the first mends the line, so that text can follow, and
// the second sends the rings over it, and ends the file of `ktr output disk`.
void drain_enter_crash();
void drain_after_crash();
