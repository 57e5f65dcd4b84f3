// The registers are those of Motorola's MC146818. Only threads on the boot CPU call this, and the
// interrupt arrives there, so turning interrupts off is lock enough.

#include "kernel/drivers/rtc.h"

#include "kernel/interrupt.h"

namespace {

constexpr uint16_t SELECT = 0x70;
constexpr uint16_t DATA = 0x71;
constexpr uint8_t ISA_LINE = 8;

constexpr uint8_t SECONDS = 0x00;
constexpr uint8_t STATUS_A = 0x0a;
constexpr uint8_t STATUS_B = 0x0b;
constexpr uint8_t STATUS_C = 0x0c; // reading it ends the interrupt

constexpr uint8_t A_UPDATING = 0x80;
constexpr uint8_t A_TWO_HERTZ = 0x0f;
constexpr uint8_t B_PERIODIC = 0x40;
constexpr uint8_t B_BINARY = 0x04; // otherwise each half of a byte is a decimal digit

void (*ticker)();
bool is_routed;
uint8_t firmwares_a;

uint8_t read(uint8_t index) {
    arch::port_write8(SELECT, index);
    return arch::port_read8(DATA);
}

void write(uint8_t index, uint8_t value) {
    arch::port_write8(SELECT, index);
    arch::port_write8(DATA, value);
}

void rtc_interrupt(void* /*argument*/) {
    read(STATUS_C);
    if (ticker != nullptr)
        ticker();
}

} // namespace

int rtc_second() {
    const InterruptGuard interrupts_off;
    if ((read(STATUS_A) & A_UPDATING) != 0) // as in the 0xff of an empty bus
        return RTC_NO_ANSWER;
    const uint8_t value = read(SECONDS);
    const int second = (read(STATUS_B) & B_BINARY) != 0 ? value : value / 16 * 10 + value % 16;
    return second < 60 ? second : RTC_NO_ANSWER;
}

void rtc_set_ticker(void (*tick)()) {
    const InterruptGuard interrupts_off;
    if (!is_routed) {
        arch::route_isa_interrupt(ISA_LINE, interrupt_register("rtc", rtc_interrupt));
        firmwares_a = read(STATUS_A) & ~A_UPDATING;
    }
    is_routed = true;
    ticker = tick;
    write(STATUS_A, tick != nullptr ? firmwares_a | A_TWO_HERTZ : firmwares_a);
    write(STATUS_B, (read(STATUS_B) & ~B_PERIODIC) | (tick != nullptr ? B_PERIODIC : 0));
    read(STATUS_C);
}
