// The places that events can go. Only the drain thread uses these, or after a crash the one CPU
// that still runs.
#pragma once

#include "arch/clock.h"
#include "kernel/trace/drain.h"
#include "ktr/wire/stream.h"

// Tells the reader that a crash follows, and that the next frame may be a repeat.
inline constexpr char RETRY_MARK[] = {ktr::MARK, ktr::FRAME_RETRY, '\r', '\n'};

// A stream of frames into a sink. Each function returns false if the sink has failed.
class FrameOutput {
public:
    bool open(const FrameSink& sink, ktr::Cursor& cursor);
    bool is_open() const { return sink_ != nullptr; }

    // One frame of that CPU's events, with whatever other frames are due.
    bool send_events(uint32_t cpu);
    // For a pause in the events: lets the reader have all that has been sent.
    bool settle();
    bool flush();
    // After a failure: counts the events that the sink took, and never flushed, as lost.
    uint64_t write_off_unflushed(ktr::Cursor& cursor) const;
    bool close(ktr::Ending ending, bool failed);
    void abandon();

    // After a crash: readies the sink, and writes RETRY_MARK.
    bool take_over();
    // Sends again any frame that was on its way.
    bool repeat_frame();
    // Puts the end of the console's log, from the last `start` in it, between two frames.
    bool send_console_text(const char* start);

    // The time spent in writing to the sink.
    uint64_t sink_ticks() const { return sink_ticks_; }

private:
    bool write(Span<const char> bytes);
    void note_flushed();
    bool send();
    bool send_new_switches();
    bool send_commands();
    bool send_status();

    const FrameSink* sink_ = nullptr;
    ktr::Stream stream_;
    uint64_t sink_ticks_ = 0;
    uint64_t status_due_ = 0;
    uint64_t switches_due_ = 0;
    uint64_t flush_due_ = NEVER;
    size_t unflushed_bytes_ = 0;
    uint64_t flushed_[ktr::MAX_RINGS] = {}; // Cursor::delivered, at the last flush
};

// Prints that CPU's next event as a row.
void send_event_as_text(ktr::Cursor& cursor, uint32_t cpu);
// Only what is lost from now on is reported in the rows.
void begin_text_output(const ktr::Cursor& cursor);

extern const FrameSink SERIAL_SINK;
