// Makes one output's frames, one at a time: make_...(), write frame() out, then sent().
//
// A crash can stop the thread that does this at any instruction, and another CPU then carries on.
// So nothing is counted until sent(), and sent() may be repeated: whoever finds a frame in flight
// writes it again and calls sent() again.
#pragma once

#include "kernel/lib/span.h"
#include "ktr/cursor.h"
#include "ktr/wire/event_encoder.h"

namespace ktr {

struct Identity {
    Span<const uint8_t> build_id;
    uint32_t boot;
    uint32_t first_site;
};

class Stream {
public:
    // Starts over, with frame 0.
    void open(Cursor& cursor, const Identity& identity);

    // The next events of that CPU. False if it has none.
    bool make_events(uint32_t cpu);
    // The oldest change of switches that this stream has not had. False if there is none.
    bool make_new_switches();
    void make_current_switches();
    // What the kernel was asked to run, for a title.
    void make_commands(const char* text);
    void make_status(Ending ending = Ending::none, bool failed = false);

    bool in_flight() const { return observe(in_flight_); }
    Span<const char> frame() const { return {frame_, frame_bytes_}; }
    void sent();
    Cursor& cursor() const { return *cursor_; }

    // Whether a reader that merges by time is still holding events, for want of a later horizon.
    bool reader_waits() const { return counts_.sent_any && counts_.horizon <= counts_.newest; }

private:
    // What the stream has carried.
    struct Counts {
        uint64_t frames;
        uint64_t horizon;
        uint64_t newest; // the latest timestamp
        uint32_t generation;
        bool sent_any;
    };

    // What one CPU's counters become when the frame in flight has been sent.
    struct Advance {
        bool due;
        uint32_t cpu;
        uint64_t next;
        uint64_t delivered;
        uint64_t carried;
    };

    FrameHead head(FrameType type) const { return {type, identity_.boot, counts_.frames}; }
    Tally tally(uint32_t cpu) const;
    void make_switches(uint32_t generation);
    void launch(size_t bytes, const Counts& after, const Advance& advance = {});

    Cursor* cursor_ = nullptr;
    Identity identity_{};
    Counts counts_{};
    uint64_t carried_[MAX_RINGS] = {}; // events of each CPU

    bool in_flight_ = false;
    Counts counts_after_{};
    Advance advance_{};
    size_t frame_bytes_ = 0;
    char frame_[MAX_FRAME_BYTES] = {};
    EventEncoder<Word> encoder_;
};

} // namespace ktr
