// The 8042 controller, as in IBM's PS/2 Hardware Interface Technical Reference. It translates
// whatever the keyboard sends into scan code set 1, and the keyboard itself repeats a held key.

#include "kernel/drivers/ps2.h"

#include "arch/clock.h"
#include "kernel/base/kprintf.h"
#include "kernel/drivers/keyboard.h"
#include "kernel/interrupt.h"
#include "kernel/lib/atomic.h"
#include "kernel/sched/sleep.h"
#include "kernel/sched/thread.h"

namespace {

constexpr uint16_t DATA = 0x60;
constexpr uint16_t STATUS = 0x64;  // when read
constexpr uint16_t COMMAND = 0x64; // when written
constexpr uint8_t ISA_LINE = 1;

constexpr uint8_t HAS_BYTE = 0x01;
constexpr uint8_t BUSY = 0x02;
constexpr uint8_t FROM_MOUSE = 0x20;
constexpr uint8_t NOTHING_THERE = 0xff;

constexpr uint8_t WRITE_CONFIGURATION = 0x60;
// The keyboard's interrupt on, the self-test passed, the mouse off, translation on.
constexpr uint8_t CONFIGURATION = 0x01 | 0x04 | 0x20 | 0x40;
constexpr uint8_t START_SCANNING = 0xf4; // to the keyboard
constexpr uint8_t NO_KEYBOARD = 0xfe;    // the controller's own answer, when the socket is empty

constexpr Duration COMMAND_TIMEOUT = milliseconds(100);
constexpr Duration POLL_PERIOD = milliseconds(5); // the keyboard holds bytes back meanwhile
constexpr unsigned MOST_BYTES_AT_ONCE = 64;

constexpr uint8_t RELEASED = 0x80;
constexpr uint8_t EXTENDED_PREFIX = 0xe0;

// The USB usage for each scan code, from 0 on.
constexpr uint8_t USAGES[] = {
    0x00, 0x29, 0x1e, 0x1f, 0x20, 0x21, 0x22, 0x23, 0x24, 0x25, 0x26, 0x27, // Escape, 1 to 0
    0x2d, 0x2e, 0x2a, 0x2b,                                                 // - = Backspace Tab
    0x14, 0x1a, 0x08, 0x15, 0x17, 0x1c, 0x18, 0x0c, 0x12, 0x13,             // Q to P
    0x2f, 0x30, 0x28, 0xe0,                                                 // [ ] Enter Ctrl
    0x04, 0x16, 0x07, 0x09, 0x0a, 0x0b, 0x0d, 0x0e, 0x0f,                   // A to L
    0x33, 0x34, 0x35, 0xe1, 0x31,                                           // ; ' ` Shift backslash
    0x1d, 0x1b, 0x06, 0x19, 0x05, 0x11, 0x10,                               // Z to M
    0x36, 0x37, 0x38, 0xe5, 0x55, 0xe2, 0x2c, 0x39,             // , . / Shift * Alt Space Caps Lock
    0x3a, 0x3b, 0x3c, 0x3d, 0x3e, 0x3f, 0x40, 0x41, 0x42, 0x43, // F1 to F10
    0x53, 0x47, 0x5f, 0x60, 0x61, 0x56, 0x5c, 0x5d, 0x5e, 0x57, // two locks, 7 8 9 - 4 5 6 +
    0x59, 0x5a, 0x5b, 0x62, 0x63, 0x00, 0x00, 0x64,             // 1 2 3 0 . and the 102nd key
};

// After the prefix. Left out on purpose: the false Shift that some keyboards send around arrows.
struct ExtendedKey {
    uint8_t code;
    uint8_t usage;
};
constexpr ExtendedKey EXTENDED_KEYS[] = {
    {0x1c, 0x58}, {0x1d, 0xe4}, {0x35, 0x54}, {0x38, 0xe6}, // keypad Enter, Ctrl, keypad /, Alt
    {0x47, 0x4a}, {0x4f, 0x4d}, {0x53, 0x4c},               // Home, End, Delete
    {0x48, 0x52}, {0x4b, 0x50}, {0x4d, 0x4f}, {0x50, 0x51}, // up, left, right, down
};

bool after_prefix;
Atomic<bool> byte_taken; // relaxed: only the boot CPU touches these two
Atomic<bool> keyboard_heard;

uint8_t usage_of(uint8_t code, bool extended) {
    if (!extended)
        return code < sizeof(USAGES) ? USAGES[code] : 0;
    for (const ExtendedKey& key : EXTENDED_KEYS) {
        if (key.code == code)
            return key.usage;
    }
    return 0;
}

// The keyboard's acknowledgements look like the release of no key, and so do no harm.
void decode(uint8_t byte) {
    if (byte != EXTENDED_PREFIX)
        keyboard_key(usage_of(byte & ~RELEASED, after_prefix), (byte & RELEASED) == 0);
    after_prefix = byte == EXTENDED_PREFIX;
    byte_taken.store(true, relaxed);
    if (byte != NO_KEYBOARD)
        keyboard_heard.store(true, relaxed);
}

void read_bytes(void (*take)(uint8_t byte)) {
    for (unsigned count = 0; count < MOST_BYTES_AT_ONCE; count++) {
        const uint8_t status = arch::port_read8(STATUS);
        if ((status & HAS_BYTE) == 0)
            return;
        const uint8_t byte = arch::port_read8(DATA);
        if ((status & FROM_MOUSE) == 0)
            take(byte);
    }
}

void ps2_interrupt(void* /*argument*/) {
    read_bytes(decode);
}

[[noreturn]] void ps2_poller(void* /*argument*/) {
    for (;; sleep_for(POLL_PERIOD)) {
        const InterruptGuard interrupts_off; // the handler may still run now and then
        read_bytes(decode);
    }
}

bool send(uint16_t port, uint8_t byte) {
    if (!spin_until(COMMAND_TIMEOUT, [] { return (arch::port_read8(STATUS) & BUSY) == 0; }))
        return false;
    arch::port_write8(port, byte);
    return true;
}

bool configure() {
    const InterruptGuard interrupts_off;
    // If this fails, the first byte lies unread, as it does when the line is wired otherwise.
    arch::route_isa_interrupt(ISA_LINE, interrupt_register("keyboard", ps2_interrupt));
    // Bytes left from the boot menu would hold the line up, and no interrupt would ever come.
    read_bytes([](uint8_t /*byte*/) {});
    byte_taken.store(false, relaxed);
    return send(COMMAND, WRITE_CONFIGURATION) && send(DATA, CONFIGURATION);
}

// Some laptops, such as those with a Ryzen 6000, invert the line and say so only in ACPI's
// bytecode. The keyboard's acknowledgement of a command shows whether its interrupt arrives.
bool answer_lies_unread() {
    return !spin_until(COMMAND_TIMEOUT, [] { return byte_taken.load(relaxed); }) &&
           (arch::port_read8(STATUS) & HAS_BYTE) != 0;
}

} // namespace

void ps2_init() {
    if (arch::port_read8(STATUS) == NOTHING_THERE)
        return kprintf("ps2: no keyboard controller\n");
    if (!configure() || !send(DATA, START_SCANNING))
        return kprintf("ps2: the keyboard controller does not answer\n");
    if (!answer_lies_unread())
        return;
    // Untraced, like the serial port's poller, or it would fill every trace.
    const ThreadOptions options{.cpu = BOOT_CPU, .priority = PRIORITY_HIGH, .traced = false};
    const bool polling = thread_spawn("ps2", ps2_poller, nullptr, options) != nullptr;
    kprintf("ps2: the keyboard's interrupt does not arrive%s\n",
            polling ? "; polling instead" : "");
}

bool ps2_has_keyboard() {
    return keyboard_heard.load(relaxed);
}
