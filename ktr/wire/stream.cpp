#include "ktr/wire/stream.h"

#include "kernel/lib/types.h"
#include "ktr/labels.h"

namespace ktr {

void Stream::open(Cursor& cursor, const Identity& identity) {
    cursor_ = &cursor;
    identity_ = identity;
    counts_ = {};
    in_flight_ = false;
    for (uint64_t& count : carried_)
        count = 0;
}

Tally Stream::tally(uint32_t cpu) const {
    return {cursor_->next[cpu], cursor_->next[cpu] - carried_[cpu]};
}

bool Stream::make_events(uint32_t cpu) {
    const Ring& ring = ktr_state.rings[cpu];
    Entry entry;
    if (!cursor_->peek(cpu, entry))
        return false;

    Counts after = counts_;
    after.sent_any = true;
    after.horizon = min(cursor_->horizon(), ring.time_of(entry));
    encoder_.begin(frame_, head(encoder_.TYPE),
                   {cpu, tally(cpu), ring.time_of(entry), after.horizon}, ring.clock_offset,
                   identity_.first_site);
    uint32_t label = entry.label;
    encoder_.set_thread(label_find(label));

    const uint64_t first = cursor_->next[cpu];
    const auto available = static_cast<size_t>(ring.counted - first);
    size_t count = 0;
    bool overtaken = false;
    do {
        if (entry.label != label)
            encoder_.set_thread(label_find(label = entry.label));
        encoder_.add(entry);
        if (++count == available || encoder_.full())
            break;
        overtaken = !ring.read(first + count, entry);
    } while (!overtaken);

    after.newest = max(after.newest, encoder_.time() + static_cast<uint64_t>(ring.clock_offset));
    const uint64_t next = overtaken ? cursor_->safe_from_writer(cpu) : first + count;
    const uint64_t new_ones = first + count - min(first + count, cursor_->first_new(cpu));
    launch(encoder_.finish(), after,
           {true, cpu, next, cursor_->delivered[cpu] + new_ones, carried_[cpu] + count});
    return true;
}

bool Stream::make_new_switches() {
    const uint32_t newest = observe(ktr_state.generation);
    if (counts_.generation == newest)
        return false;
    // Stay clear of the slot that the next change will overwrite.
    const uint32_t oldest_kept = newest - min(newest, SWITCH_HISTORY - 2);
    make_switches(max(counts_.generation + 1, oldest_kept));
    return true;
}

void Stream::make_current_switches() {
    make_switches(counts_.generation);
}

void Stream::make_switches(uint32_t generation) {
    Counts after = counts_;
    after.generation = generation;
    DigitWriter out = open_frame(frame_, head(FrameType::switches));
    encode(out, ktr_state.switches[generation % SWITCH_HISTORY]);
    launch(close_frame(frame_, out), after);
}

void Stream::make_commands(const char* text) {
    DigitWriter out = open_frame(frame_, head(FrameType::commands));
    for (size_t i = 0; i < MAX_COMMAND_BYTES && text[i] != '\0'; i++)
        out.number(uint32_t{static_cast<uint8_t>(text[i] - NAME_BIAS)});
    launch(close_frame(frame_, out), counts_);
}

void Stream::make_status(Ending ending, bool failed) {
    Status status{.word_bytes = sizeof(Word),
                  .timestamp_hz = ktr_state.timestamp_hz,
                  .horizon = cursor_->horizon(),
                  .ending = ending,
                  .failed = failed,
                  .cpus = ktr_state.cpus};
    for (const uint8_t byte : identity_.build_id)
        status.build_id[status.build_id_bytes++] = byte;
    for (uint32_t cpu = 0; cpu < status.cpus; cpu++)
        status.tallies[cpu] = tally(cpu);

    Counts after = counts_;
    after.horizon = status.horizon;
    DigitWriter out = open_frame(frame_, head(FrameType::status));
    encode(out, status);
    launch(close_frame(frame_, out), after);
}

void Stream::launch(size_t bytes, const Counts& after, const Advance& advance) {
    frame_bytes_ = bytes;
    counts_after_ = after;
    counts_after_.frames++;
    advance_ = advance;
    publish(in_flight_, true);
}

void Stream::sent() {
    counts_ = counts_after_;
    if (advance_.due) {
        cursor_->next[advance_.cpu] = advance_.next;
        cursor_->delivered[advance_.cpu] = advance_.delivered;
        carried_[advance_.cpu] = advance_.carried;
    }
    publish(in_flight_, false);
}

} // namespace ktr
