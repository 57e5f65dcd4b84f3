// The drain's thread against those who ask about it, with outputs that keep nothing. Under TSan,
// any variable that they share without a lock is reported as a race.

#include <gtest/gtest.h>

#include <atomic>

#include "kernel/drivers/serial.h"
#include "kernel/sched/scheduler.h"
#include "kernel/trace/output.h"
#include "kernel/trace/rows.h"
#include "ktr/switches.h"
#include "tests/kernel/shim/machine.h"

namespace {

struct PowerOff {};

void (*drain_body)(void*);
ktr::Cursor* drain_cursor;
std::atomic<bool> power_off;

} // namespace

Thread* thread_spawn(const char* /*name*/, void (*body)(void*), void* /*argument*/,
                     ThreadOptions /*options*/) {
    drain_body = body;
    return &current_thread();
}

bool FrameOutput::open(const FrameSink& sink, ktr::Cursor& cursor) {
    sink_ = &sink;
    drain_cursor = &cursor;
    return true;
}

bool FrameOutput::send_events(uint32_t cpu) {
    drain_cursor->next[cpu]++;
    drain_cursor->delivered[cpu]++;
    return true;
}

// The stream stays open, so the drain comes back here, which is the way out of its endless loop.
bool FrameOutput::close(ktr::Ending /*ending*/, bool /*failed*/) {
    if (power_off)
        throw PowerOff{};
    return true;
}

// clang-format off
const FrameSink SERIAL_SINK{};
bool FrameOutput::settle() { return true; }
bool FrameOutput::flush() { return true; }
uint64_t FrameOutput::write_off_unflushed(ktr::Cursor& /*cursor*/) const { return 0; }
void FrameOutput::abandon() {}
bool FrameOutput::take_over() { return false; }
bool FrameOutput::repeat_frame() { return false; }
bool FrameOutput::send_console_text(const char* /*start*/) { return false; }
void send_event_as_text(ktr::Cursor& /*cursor*/, uint32_t /*cpu*/) {}
void begin_text_output(const ktr::Cursor& /*cursor*/) {}
bool print_newest_rows(size_t /*count*/, bool (* /*interrupted*/)()) { return true; }
void console_use_only_screen(bool /*only*/) {}
bool serial_present() { return true; }
bool serial_stalled() { return false; }
bool serial_flush() { return true; }
void serial_write_frame(Span<const char> /*frame*/) {}
void thread_set_priority(Thread& /*thread*/, int /*priority*/) {}
void ktr::disable_for_good() {}
// clang-format on

namespace {

constexpr uint32_t EVENTS = 1000;
constexpr CpuId LOGGER{2};

void log_and_finish() {
    ktr::Ring& ring = ktr_state.rings[number(LOGGER)];
    for (uint32_t i = 1; i <= EVENTS; i++) {
        ktr::Entry& entry = ring.begin();
        ktr::publish(entry.time_low, i);
        ring.finish(entry);
        if (i % 100 == 0)
            drain_flush();
    }
    drain_finish(ktr::Ending::closed, false);
    power_off = true;
}

void watch() {
    for (uint64_t sent = 0; !power_off; arch::cpu_relax()) {
        const DrainCounts counts = drain_counts(LOGGER);
        EXPECT_EQ(counts.lost, 0U);
        EXPECT_GE(counts.sent, sent);
        sent = counts.sent;
        EXPECT_TRUE(drain_output() == TraceOutput::serial || drain_counts(LOGGER).sent == EVENTS);
    }
}

TEST(Drain, GivesOtherCpusCountsThatAddUpWhileItWorks) {
    static ktr::Entry entries[number(LOGGER) + 1][1024];
    for (auto& storage : entries)
        ktr_state.rings[ktr_state.cpus++].attach(storage, 1024);
    drain_start();
    shim::on_cpus(3, [](uint32_t me) {
        if (me != 0)
            return current_cpu() == LOGGER ? log_and_finish() : watch();
        EXPECT_THROW(drain_body(nullptr), PowerOff);
    });
    EXPECT_EQ(drain_counts(LOGGER).sent, EVENTS);
    EXPECT_EQ(drain_output(), TraceOutput::none);
}

} // namespace
