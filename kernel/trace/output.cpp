#include "kernel/trace/output.h"

#include "arch/boot_info.h"
#include "kernel/console/console.h"
#include "kernel/drivers/serial.h"
#include "kernel/image.h"
#include "kernel/lib/string.h"
#include "kernel/options.h"
#include "kernel/trace/rows.h"
#include "ktr/tables.h"
#include "ktr/wire/text_escaper.h"

namespace {

// A listener that joins late can decode nothing until it has had a status frame.
constexpr Duration REPEAT_PERIOD = milliseconds(800);
constexpr Duration FLUSH_PERIOD = milliseconds(400);

uint64_t expected_as_text[ktr::MAX_RINGS];

ktr::Identity identity() {
    uint64_t hash = boot_info().entry_timestamp;
    for (const uint8_t byte : build_id())
        hash = hash * 31 + byte;
    return {build_id(), static_cast<uint32_t>(hash % ktr::BOOT_TAGS), ktr::first_site()};
}

} // namespace

constexpr FrameSink SERIAL_SINK{
    .open = serial_present,
    .write =
        [](Span<const char> frame) {
            serial_write_frame(frame);
            return true;
        },
    .flush = [] { return true; },
    .close = [] {},
    .take_over = [] { return true; },
};

bool FrameOutput::open(const FrameSink& sink, ktr::Cursor& cursor) {
    if (!sink.open())
        return false;
    stream_.open(cursor, identity());
    note_flushed();
    ktr::publish(sink_, &sink); // last, since a crash goes by it
    switches_due_ = Deadline{REPEAT_PERIOD}.ticks();
    return send_status() && send_commands() && settle();
}

bool FrameOutput::write(Span<const char> bytes) {
    if (unflushed_bytes_ + bytes.size() > MOST_UNFLUSHED_BYTES && !flush())
        return false;
    unflushed_bytes_ += bytes.size();
    const uint64_t start = clock_now();
    const bool kept = sink_->write(bytes);
    sink_ticks_ += clock_now() - start;
    return kept;
}

bool FrameOutput::send() {
    if (!write(stream_.frame()))
        return false;
    stream_.sent();
    if (flush_due_ == NEVER)
        flush_due_ = Deadline{FLUSH_PERIOD}.ticks();
    return clock_now() < flush_due_ || flush();
}

bool FrameOutput::flush() {
    flush_due_ = NEVER;
    const uint64_t start = clock_now();
    const bool kept = sink_->flush();
    sink_ticks_ += clock_now() - start;
    if (kept)
        note_flushed();
    return kept;
}

void FrameOutput::note_flushed() {
    unflushed_bytes_ = 0;
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++)
        flushed_[cpu] = stream_.cursor().delivered[cpu];
}

uint64_t FrameOutput::write_off_unflushed(ktr::Cursor& cursor) const {
    uint64_t total = 0;
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++) {
        total += cursor.delivered[cpu] - flushed_[cpu];
        cursor.delivered[cpu] = flushed_[cpu];
    }
    return total;
}

bool FrameOutput::send_new_switches() {
    while (stream_.make_new_switches()) {
        if (!send())
            return false;
    }
    return true;
}

bool FrameOutput::send_commands() {
    if (boot_options().commands[0] == '\0')
        return true;
    stream_.make_commands(boot_options().commands);
    return send();
}

bool FrameOutput::send_status() {
    status_due_ = Deadline{REPEAT_PERIOD}.ticks();
    stream_.make_status();
    if (!send() || !send_new_switches())
        return false;
    if (clock_now() < switches_due_)
        return true;
    switches_due_ = status_due_;
    stream_.make_current_switches();
    return send();
}

bool FrameOutput::send_events(uint32_t cpu) {
    if (!(clock_now() >= status_due_ ? send_status() : send_new_switches()))
        return false;
    return !stream_.make_events(cpu) || send();
}

bool FrameOutput::settle() {
    if (!(stream_.reader_waits() ? send_status() : send_new_switches()))
        return false;
    return flush_due_ == NEVER || flush();
}

bool FrameOutput::close(ktr::Ending ending, bool failed) {
    bool ended = send_new_switches();
    if (ended) {
        stream_.make_status(ending, failed);
        ended = send();
    }
    const bool kept = flush();
    abandon();
    return ended && kept;
}

void FrameOutput::abandon() {
    sink_->close();
    sink_ = nullptr;
}

bool FrameOutput::take_over() {
    return sink_->take_over() && write(RETRY_MARK);
}

bool FrameOutput::repeat_frame() {
    return !stream_.in_flight() || send();
}

bool FrameOutput::send_console_text(const char* start) {
    static char log[CONSOLE_LOG_BYTES]; // too large for a stack
    const size_t length = console_read_log(log);
    size_t from = length - min(length, strlen(start));
    while (from > 0 && memcmp(&log[from], start, strlen(start)) != 0)
        from--;

    ktr::TextEscaper escaper;
    for (const char character : Span{log}.first(length).subspan(from)) {
        char escaped[ktr::TextEscaper::GROWTH];
        const char* end = escaper.put(escaped, character);
        if (!write({escaped, static_cast<size_t>(end - escaped)}))
            return false;
    }
    return true;
}

void begin_text_output(const ktr::Cursor& cursor) {
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++)
        expected_as_text[cpu] = cursor.next[cpu];
    print_row_header();
}

void send_event_as_text(ktr::Cursor& cursor, uint32_t cpu) {
    ktr::Entry entry;
    if (!cursor.peek(cpu, entry))
        return;
    if (cursor.next[cpu] != expected_as_text[cpu])
        print_gap(cpu, cursor.next[cpu] - expected_as_text[cpu]);
    print_row(cpu, cursor.next[cpu], entry);
    expected_as_text[cpu] = ++cursor.next[cpu];
    cursor.delivered[cpu]++;
}
