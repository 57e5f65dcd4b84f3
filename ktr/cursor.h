// How far the rings have been read. There is one cursor, whichever output the events go to, so each
// event counts once, as delivered or as lost, even if a new file gets it a second time.
#pragma once

#include "kernel/lib/types.h"
#include "ktr/ring.h"

namespace ktr {

// What is waiting in the rings.
struct Backlog {
    bool empty = true;
    bool crowded = false; // some ring is a quarter full
    uint32_t cpu = 0;     // the one with the oldest event
    uint64_t oldest_time = UINT64_MAX;
};

class Cursor {
public:
    // Looks at every ring, and moves the horizon up. Read `now` before the call.
    Backlog survey(uint64_t now);

    // Copies a CPU's oldest unread event, first passing over any that have been overwritten.
    bool peek(uint32_t cpu, Entry& entry);

    // Where to go on when the writer has overtaken the reader in the middle of a frame. Without a
    // head start it would do so in every frame, and they would hold next to nothing.
    static uint64_t safe_from_writer(uint32_t cpu);

    // Gives up on all that is unread.
    void skip_everything();

    // Goes back to the oldest events that the rings still hold.
    void rewind();
    // Gives up on reading again what was read before rewind().
    void catch_up();
    // The first event that has never been read.
    uint64_t first_new(uint32_t cpu) const { return max(next[cpu], read_before_[cpu]); }

    // No unread event is older than this.
    uint64_t horizon() const { return horizon_; }

    uint64_t next[MAX_RINGS] = {};      // the index of each CPU's first unread event
    uint64_t delivered[MAX_RINGS] = {}; // how many before first_new() went to some output

private:
    uint64_t horizon_ = 0;
    uint64_t read_before_[MAX_RINGS] = {};
};

} // namespace ktr
