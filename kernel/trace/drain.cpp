// Producers never wake the drain, as that would cost them a lock; it looks at the rings now and
// then. It lets events gather for a moment, which fills the frames, and keeps it out of the way of
// the short bursts that people most want to trace.

#include "kernel/trace/drain.h"

#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/drivers/serial.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "kernel/trace/output.h"
#include "kernel/trace/rows.h"
#include "ktr/mute.h"
#include "ktr/switches.h"

namespace {

constexpr Duration POLL_PERIOD = milliseconds(50);
constexpr Duration GATHERING_TIME = milliseconds(100);
constexpr size_t ROWS_AFTER_CRASH = 8;

// What another thread asks of the drain. The events logged before `flush_before` go first.
struct Order {
    uint64_t flush_before;
    TraceOutput output;
    ktr::Ending ending;
    bool failed;
};

// One CPU's part of the cursor. The drain moves the cursor without a lock, so others see a copy.
struct Progress {
    uint64_t next;
    uint64_t delivered;
};

Spinlock order_lock{"ktr_drain"}; // guards these seven
Order order{0, TraceOutput::none, ktr::Ending::none, false};
uint64_t orders_given;
uint64_t orders_done;
DrainCost cost;
uint32_t disk_faults;
Progress progress[ktr::MAX_RINGS];
TraceOutput output = TraceOutput::none; // only the drain writes it, so it reads it unlocked

ktr::Cursor cursor;
FrameOutput serial_output; // stays open, so that a listener learns how the run ended
FrameOutput disk_output;
const FrameSink* disk_sink;
bool disk_tried_after_crash; // that attempt may crash too
uint64_t crash_time; // the last horizon, from which a reader knows how long a wait had lasted

// With order_lock held.
void publish_progress() {
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++)
        progress[cpu] = {cursor.first_new(cpu), cursor.delivered[cpu]};
}

FrameOutput* frame_output() {
    if (output == TraceOutput::serial)
        return &serial_output;
    return output == TraceOutput::disk ? &disk_output : nullptr;
}

void count_disk_fault() {
    const SpinGuard guard{order_lock};
    disk_faults++;
}

void use(TraceOutput chosen) {
    if (chosen != TraceOutput::disk)
        cursor.catch_up();
    // A flush must not wait for its turn behind busy threads. They run while it waits for the disk.
    thread_set_priority(current_thread(),
                        chosen == TraceOutput::disk ? PRIORITY_HIGH : PRIORITY_NORMAL);
    const SpinGuard guard{order_lock};
    if (order.output == output)
        order.output = chosen;
    output = chosen;
}

// Only the disk can fail. What it did not take is still in the rings. If it is merely full, its
// stream stays open, so that the last frame can count all that the file lacks.
void give_up_disk() {
    if (!disk_output.flush()) {
        const unsigned long long lost = disk_output.write_off_unflushed(cursor);
        kprintf("ktr: %llu events were lost on their way to the disk\n", lost);
        disk_output.abandon();
        count_disk_fault();
    }
    use(serial_present() ? TraceOutput::serial : TraceOutput::none);
    kprintf("ktr: the disk takes no more; %s\n",
            serial_present() ? "events go to the serial port" : "events stay in memory");
}

void settle_output() {
    if (frame_output() != nullptr && !frame_output()->settle())
        give_up_disk();
}

// All the time since `start` that was not spent in the sink counts as encoding.
bool send_frame(FrameOutput& frames, uint32_t cpu, uint64_t start) {
    const uint64_t delivered_before = cursor.delivered[cpu];
    const uint64_t sending_before = frames.sink_ticks();
    const bool kept = frames.send_events(cpu);
    const uint64_t sending = frames.sink_ticks() - sending_before;

    const SpinGuard guard{order_lock};
    cost.events += cursor.delivered[cpu] - delivered_before;
    cost.encoding_ticks += clock_now() - start - sending;
    cost.sending_ticks += sending;
    return kept;
}

// Sends a little, if anything that was logged before `time` is unsent, or to `relieve` a ring that
// is filling up. Returns whether it did.
bool send_older_than(uint64_t time, bool relieve = false) {
    const uint64_t now = clock_now();
    const ktr::Backlog backlog = cursor.survey(now);
    if (output == TraceOutput::none || backlog.empty ||
        (backlog.oldest_time >= time && !(backlog.crowded && relieve)))
        return false;
    if (output == TraceOutput::text)
        send_event_as_text(cursor, backlog.cpu);
    else if (!send_frame(*frame_output(), backlog.cpu, now))
        give_up_disk();
    return true;
}

void close_file(ktr::Ending ending, bool failed) {
    if (disk_output.is_open() && !disk_output.close(ending, failed))
        count_disk_fault();
}

// A file starts with all that the rings still hold, sent or not: most PCs have a serial port with
// no cable in it, which takes events as readily as one with a listener.
bool open_file() {
    close_file(ktr::Ending::closed, false);
    cursor.rewind();
    if (disk_output.open(*disk_sink, cursor))
        return true;
    if (disk_output.is_open())
        disk_output.abandon();
    cursor.catch_up();
    count_disk_fault();
    return false;
}

void change_output(TraceOutput wanted) {
    // A file gets all that was logged while it was the output.
    const uint64_t now = clock_now();
    while (output == TraceOutput::disk && send_older_than(now)) {
    }
    if (output == TraceOutput::disk)
        settle_output();
    if (wanted == TraceOutput::disk && !open_file()) {
        const SpinGuard guard{order_lock};
        order.output = output;
        return;
    }
    if (output == TraceOutput::disk)
        close_file(ktr::Ending::closed, false);
    if (wanted == TraceOutput::text)
        begin_text_output(cursor);
    use(wanted);
}

void end_streams(ktr::Ending ending, bool failed) {
    while (send_older_than(NEVER)) {
    }
    if (output == TraceOutput::disk)
        settle_output();
    cursor.skip_everything();
    close_file(ending, failed);
    if (serial_output.is_open())
        serial_output.close(ending, failed);
    const SpinGuard guard{order_lock};
    output = TraceOutput::none;
}

void drain_loop(void* /*argument*/) {
    for (;;) {
        spin_lock(order_lock);
        publish_progress();
        const Order current = order;
        const uint64_t order_number = orders_given;
        const bool pending = orders_done != orders_given;
        spin_unlock(order_lock);

        if (current.ending != ktr::Ending::none)
            end_streams(current.ending, current.failed);
        else if (current.output != output)
            change_output(current.output);

        const uint64_t now = clock_now();
        const uint64_t gathered = now - min(now, to_ticks(GATHERING_TIME));
        if (pending ? send_older_than(current.flush_before) : send_older_than(gathered, true))
            continue;
        settle_output();

        const SpinGuard guard{order_lock};
        publish_progress();
        orders_done = order_number;
        if (pending)
            wakeup(&orders_done);
        if (orders_given == order_number)
            ssleep(&order, order_lock, "events", POLL_PERIOD);
    }
}

// Amends the order, and waits until the drain has carried it out.
template <typename Amend>
bool give_order(Duration timeout, Amend amend) {
    const Deadline deadline{timeout};
    const MuteGuard mute;
    const SpinGuard guard{order_lock};
    amend();
    const uint64_t mine = ++orders_given;
    wakeup(&order);
    while (orders_done < mine) {
        if (deadline.passed() || (output != TraceOutput::disk && serial_stalled()))
            return false;
        ssleep(&orders_done, order_lock, "drain", POLL_PERIOD);
    }
    return true;
}

bool order_output(TraceOutput wanted) {
    return give_order(FOREVER, [wanted] {
        order.output = wanted;
        order.flush_before = 0;
    });
}

bool send_rings(FrameOutput& frames) {
    for (ktr::Backlog backlog; !(backlog = cursor.survey(crash_time)).empty;) {
        if (!frames.send_events(backlog.cpu))
            return false;
    }
    return true;
}

// Returns whether the file got every event. If it is full, its ending counts the others.
bool end_file_after_crash() {
    if (!disk_output.take_over())
        return false;
    const bool whole =
        output == TraceOutput::disk && disk_output.repeat_frame() && send_rings(disk_output);
    if (whole)
        disk_output.send_console_text("panic: ");
    cursor.skip_everything();
    return disk_output.close(ktr::Ending::panic, true) && whole;
}

} // namespace

void drain_set_disk_sink(const FrameSink& sink) {
    disk_sink = &sink;
}

void drain_start() {
    if (serial_output.open(SERIAL_SINK, cursor))
        output = order.output = TraceOutput::serial;
    // On the CPU that takes the UART's interrupts, so that they need no IPI to wake it.
    const Thread* thread =
        thread_spawn("ktr-drain", drain_loop, nullptr, {.cpu = BOOT_CPU, .traced = false});
    KASSERT(thread != nullptr, "too little memory: there is none for the drain thread");
}

bool drain_set_output(TraceOutput wanted) {
    if ((wanted == TraceOutput::serial && !serial_present()) ||
        (wanted == TraceOutput::disk && disk_sink == nullptr)) {
        kprintf("ktr: there is no %s\n", wanted == TraceOutput::disk ? "disk" : "serial port");
        return false;
    }
    // Each `ktr output disk` gets a new file. The stick may have been out since the last one.
    if (wanted == TraceOutput::disk && drain_output() == wanted)
        order_output(TraceOutput::none);
    if (!order_output(wanted))
        kprintf("ktr: the serial line has stalled; the output changes when it moves again\n");
    return drain_output() == wanted;
}

TraceOutput drain_output() {
    const MuteGuard mute;
    const SpinGuard guard{order_lock};
    return output;
}

DrainCounts drain_counts(CpuId cpu) {
    const ktr::Ring& ring = ktr_state.rings[number(cpu)];
    const MuteGuard mute;
    const SpinGuard guard{order_lock};
    const auto [next, delivered] = progress[number(cpu)];
    // The ring is read after the copy was made, and only grows, so `logged` is at least `next`.
    const uint64_t logged = ring.logged_so_far();
    const uint64_t pending = min<uint64_t>(logged - next, ring.capacity());
    return {logged, delivered, logged - delivered - pending, pending};
}

uint32_t drain_disk_faults() {
    const MuteGuard mute;
    const SpinGuard guard{order_lock};
    return disk_faults;
}

DrainCost drain_cost() {
    const MuteGuard mute;
    const SpinGuard guard{order_lock};
    return cost;
}

bool drain_flush(Duration timeout) {
    if (CHECK_HOOK(exploring)) // the drain does not run until that is over
        return false;
    return give_order(timeout, [] { order.flush_before = clock_now(); });
}

void drain_finish(ktr::Ending ending, bool failed) {
    ktr::disable_for_good();
    give_order(FOREVER, [ending, failed] {
        order.ending = ending;
        order.failed = failed;
    });
    serial_flush();
}

void drain_enter_crash() {
    if (crash_time == 0 && ktr_state.cpus != 0)
        crash_time = clock_now();
    serial_write_frame(RETRY_MARK);
    if (serial_output.is_open())
        serial_output.repeat_frame();
    serial_flush();
}

void drain_after_crash() {
    // The screen comes first, in case the disk hangs. The port gets the same events as frames.
    console_use_only_screen(true);
    if (ktr_state.cpus != 0)
        print_newest_rows(ROWS_AFTER_CRASH);
    console_use_only_screen(false);
    if (disk_output.is_open() && !disk_tried_after_crash) {
        disk_tried_after_crash = true;
        const ktr::Cursor before = cursor;
        kprintf(end_file_after_crash() ? "ktr: the trace on the disk ends with this panic\n"
                                       : "ktr: the trace on the disk lacks its last events\n");
        cursor = before; // the serial port gets the same events
    }
    if (!serial_present())
        return;
    cursor.catch_up();
    if (!serial_output.is_open())
        serial_output.open(SERIAL_SINK, cursor);
    send_rings(serial_output);
    serial_output.close(ktr::Ending::panic, true);
}
