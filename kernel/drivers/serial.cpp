// A writer feeds the UART itself while the line is free. Once the UART is full, its interrupt takes
// over until all is sent. A thread stands in for the interrupt on a port where none has come, and
// while input waits in the UART for room in the console's queue.

#include "kernel/drivers/serial.h"

#include "arch/clock.h"
#include "kernel/drivers/input.h"
#include "kernel/drivers/serial_port.h"
#include "kernel/drivers/serial_queue.h"
#include "kernel/interrupt.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "ktr/mute.h"

namespace {

constexpr uint64_t STALL_SECONDS = 3;
constexpr size_t BURST_BYTES = 512; // the most to move with interrupts off; an emulator takes all
constexpr Duration POLL_PERIOD = microseconds(700); // half of what a FIFO lasts at 115200 baud
constexpr Duration WRITER_PATIENCE = milliseconds(2);

enum class Mode : uint8_t { absent, polled, interrupts, panic };

// It changes only at boot and in a panic, while no other CPU uses the port.
Mode mode = Mode::absent;

Spinlock lock{"serial"}; // guards all below
SerialPort port;
SerialQueue queue;
uint64_t last_progress; // when the UART last took a byte, or the line was last seen free
bool busy;              // the UART was offered more than it took
bool interrupt_seen;
bool input_waits;

// Takes the lock, out of the trace's sight. In a panic its holder may have been stopped.
class [[nodiscard]] PortGuard : Pinned {
public:
    PortGuard() : locked_(mode != Mode::panic) {
        if (locked_)
            spin_lock(lock);
    }
    ~PortGuard() {
        if (locked_)
            spin_unlock(lock);
    }

private:
    MuteGuard mute_;
    bool locked_;
};

bool overdue() {
    return static_cast<int64_t>(clock_now() - last_progress) >
           static_cast<int64_t>(STALL_SECONDS * arch::timestamp_hz());
}

void transmit() {
    size_t sent = 0;
    while (!queue.empty() && sent < BURST_BYTES) {
        size_t room = port.uart.send_room();
        if (room == 0)
            break;
        for (; room > 0 && !queue.empty(); room--, sent++)
            port.uart.send(queue.take());
    }
    if (sent > 0 || !busy)
        last_progress = clock_now();
    busy = !queue.empty();
}

void transmit_by_polling() {
    for (transmit(); busy && !overdue(); transmit())
        arch::cpu_relax();
}

void choose_interrupts() {
    port.uart.enable_interrupts(!input_waits, busy);
}

// It wakes nobody, so that even the scheduler may print.
void start_sending() {
    if (mode != Mode::interrupts) {
        transmit_by_polling();
    } else if (!busy) {
        transmit();
        choose_interrupts();
    }
}

// In a panic, past the queue. Once the line has stalled, each byte gets one try.
void send_directly(Span<const char> bytes) {
    for (const char byte : bytes) {
        while (port.uart.send_room() == 0) {
            if (overdue())
                return;
        }
        port.uart.send(byte);
        last_progress = clock_now();
    }
}

// Reads no more than the console has room for. The rest stays in the UART.
size_t receive(Span<char> typed) {
    size_t count = 0;
    while (count < typed.size() && port.uart.has_input())
        typed[count++] = port.uart.receive();
    return count;
}

// Runs with interrupts off on the boot CPU, so input stays in order though it is handed over
// outside the lock.
void service(bool from_interrupt) {
    char typed[64];
    const size_t room = min(input_room(), sizeof(typed));
    size_t count = 0;
    bool frame_done = false;
    bool needs_poller = false;
    {
        const PortGuard guard;
        // The line is edge-triggered: it must fall, or a cause that remains would never be heard
        // of.
        port.uart.enable_interrupts(false, false);
        interrupt_seen = interrupt_seen || from_interrupt;
        count = receive({typed, room});
        needs_poller = room == 0 && !input_waits;
        input_waits = room == 0;
        const bool had_frame = queue.has_frame();
        transmit();
        frame_done = had_frame && !queue.has_frame();
        choose_interrupts();
    }
    for (size_t i = 0; i < count; i++)
        input_put(typed[i]);
    if (frame_done)
        wakeup(&queue);
    if (needs_poller)
        wakeup(&input_waits);
}

void serial_interrupt(void* /*argument*/) {
    service(true);
}

void serial_poller(void* /*argument*/) {
    for (;;) {
        {
            const SpinGuard guard{lock};
            while (interrupt_seen && !input_waits)
                ssleep(&input_waits, lock, "serial");
        }
        sleep_for(POLL_PERIOD);
        const InterruptGuard interrupts_off;
        service(false);
    }
}

// Returns what is left over for a caller that may wait.
Span<const char> offer_text(Span<const char> text, bool may_wait) {
    const PortGuard guard;
    text = text.subspan(queue.add_text(text));
    start_sending();
    if (may_wait && !(busy && overdue()))
        return text;
    queue.count_dropped(text.size());
    return {};
}

enum class Flush : uint8_t { done, stalled, going_on };

Flush try_flush() {
    const PortGuard guard;
    if (queue.has_text())
        start_sending();
    // While frames keep coming the UART is never idle, but they push the text out ahead of them.
    if (!queue.has_text() && (queue.has_frame() || port.uart.idle()))
        return Flush::done;
    return overdue() ? Flush::stalled : Flush::going_on;
}

} // namespace

void serial_init() {
    if (serial_port_open(port))
        mode = Mode::polled;
}

void serial_start() {
    if (!serial_present())
        return;
    if (port.isa_line != SerialPort::NO_LINE) {
        // If this fails, or the line is wired otherwise, the poller simply never retires.
        arch::route_isa_interrupt(port.isa_line, interrupt_register("serial", serial_interrupt,
                                                                    nullptr, Tracing::untraced));
    }
    const ThreadOptions options{.cpu = BOOT_CPU, .priority = PRIORITY_HIGH, .traced = false};
    if (thread_spawn("serial", serial_poller, nullptr, options) == nullptr)
        return;
    const PortGuard guard;
    mode = Mode::interrupts;
    port.uart.enable_interrupts(true, true); // provokes the first interrupt
}

bool serial_present() {
    return mode != Mode::absent;
}

void serial_write_text(Span<const char> text, bool may_sleep) {
    if (mode == Mode::absent)
        return;
    if (mode == Mode::panic)
        return send_directly(text);
    // The sleep is outside the guard, so that the trace still shows this thread leaving its CPU.
    while (!(text = offer_text(text, may_sleep || mode == Mode::polled)).empty()) {
        if (mode == Mode::interrupts)
            sleep_for(WRITER_PATIENCE);
    }
}

void serial_write_frame(Span<const char> frame) {
    if (mode == Mode::absent)
        return;
    if (mode == Mode::panic)
        return send_directly(frame);
    const PortGuard guard;
    queue.set_frame(frame);
    for (start_sending(); queue.has_frame(); start_sending())
        ssleep(&queue, lock, "serial", mode == Mode::polled ? POLL_PERIOD : FOREVER);
}

bool serial_flush() {
    if (!serial_present())
        return true;
    Flush state = try_flush();
    for (; state == Flush::going_on; state = try_flush()) {
        if (mode == Mode::interrupts && may_block())
            sleep_for(WRITER_PATIENCE);
    }
    return state == Flush::done;
}

bool serial_has_cable() {
    const PortGuard guard;
    return serial_present() && port.uart.has_cable();
}

bool serial_stalled() {
    const PortGuard guard;
    return busy && overdue();
}

void serial_enter_panic() {
    if (!serial_present() || mode == Mode::panic)
        return;
    mode = Mode::panic;
    port.uart.enable_interrupts(false, false);
    if (!busy)
        last_progress = clock_now();
    if (queue.abandon_frame())
        send_directly({"\r\n", 2});
}
