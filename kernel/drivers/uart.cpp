// Section numbers are those of the PC16550D data sheet, whose table II has the registers.

#include "kernel/drivers/uart.h"

#include "arch/arch.h"

namespace {

constexpr uint8_t DATA = 0;
constexpr uint8_t INTERRUPT_ENABLE = 1;
constexpr uint8_t INTERRUPT_ID = 2; // when read
constexpr uint8_t FIFO_CONTROL = 2; // when written
constexpr uint8_t LINE_CONTROL = 3;
constexpr uint8_t MODEM_CONTROL = 4;
constexpr uint8_t LINE_STATUS = 5;
constexpr uint8_t MODEM_STATUS = 6;
constexpr uint8_t DIVISOR_LOW = 0; // while LINE_CONTROL has DIVISOR_ACCESS
constexpr uint8_t DIVISOR_HIGH = 1;

constexpr uint8_t ON_INPUT = 0x01;
constexpr uint8_t ON_ROOM = 0x02;
constexpr uint8_t FIFO_WORKS = 0xc0; // the first 16550 sets one of the two, and its FIFO is faulty
constexpr uint8_t FIFO_ENABLE = 0x01;
constexpr uint8_t FIFO_TRIGGER_AT_8 = 0x80;
constexpr uint8_t EIGHT_N_ONE = 0x03;
constexpr uint8_t DIVISOR_ACCESS = 0x80;
constexpr uint8_t DTR_AND_RTS = 0x03;
constexpr uint8_t OUT2 = 0x08; // on a PC it connects the interrupt line
constexpr uint8_t DATA_READY = 0x01;
constexpr uint8_t FIFO_EMPTY = 0x20;
constexpr uint8_t TRANSMITTER_EMPTY = 0x40;
constexpr uint8_t CTS_DSR_AND_DCD = 0xb0;
constexpr uint8_t NOTHING_THERE = 0xff;

constexpr uint32_t FASTEST_BAUD = 115200; // with the PC's 1.8432 MHz clock
constexpr uint8_t FIFO_BYTES = 16;
constexpr unsigned MOST_DRAIN_POLLS = 20000; // a read takes a microsecond, and a FIFO 1,400

} // namespace

bool Uart::open(uint32_t baud) {
    // Changing the line's settings would garble what the boot loader is still sending.
    for (unsigned poll = 0; poll < MOST_DRAIN_POLLS && !idle(); poll++)
        continue;
    if (!responds())
        return false;
    const uint32_t divisor = FASTEST_BAUD / baud;
    write(LINE_CONTROL, DIVISOR_ACCESS | EIGHT_N_ONE);
    write(DIVISOR_LOW, static_cast<uint8_t>(divisor));
    write(DIVISOR_HIGH, static_cast<uint8_t>(divisor >> 8));
    write(LINE_CONTROL, EIGHT_N_ONE);
    enabled_ = 0;
    write(INTERRUPT_ENABLE, enabled_);
    write(MODEM_CONTROL, DTR_AND_RTS | OUT2);
    // If the FIFOs are on already, this keeps what has been typed (8.5).
    write(FIFO_CONTROL, FIFO_ENABLE | FIFO_TRIGGER_AT_8);
    fifo_bytes_ = (read(INTERRUPT_ID) & FIFO_WORKS) == FIFO_WORKS ? FIFO_BYTES : 1;
    if (fifo_bytes_ == 1)
        write(FIFO_CONTROL, 0); // or input would still pass through a faulty FIFO
    return true;
}

size_t Uart::send_room() const {
    return (read(LINE_STATUS) & FIFO_EMPTY) != 0 ? fifo_bytes_ : 0;
}

void Uart::send(char byte) const {
    write(DATA, static_cast<uint8_t>(byte));
}

bool Uart::idle() const {
    return (read(LINE_STATUS) & TRANSMITTER_EMPTY) != 0;
}

bool Uart::has_cable() const {
    return (read(MODEM_STATUS) & CTS_DSR_AND_DCD) != 0;
}

bool Uart::has_input() const {
    const uint8_t status = read(LINE_STATUS);
    return status != NOTHING_THERE && (status & DATA_READY) != 0;
}

char Uart::receive() const {
    return static_cast<char>(read(DATA));
}

void Uart::enable_interrupts(bool on_input, bool on_room) {
    const uint8_t wanted = (on_input ? ON_INPUT : 0) | (on_room ? ON_ROOM : 0);
    if (wanted != enabled_)
        write(INTERRUPT_ENABLE, wanted);
    enabled_ = wanted;
}

uint8_t Uart::read(uint8_t offset) const {
    return memory_ != nullptr ? memory_[offset] : arch::port_read8(port_ + offset);
}

void Uart::write(uint8_t offset, uint8_t value) const {
    if (memory_ != nullptr)
        memory_[offset] = value;
    else
        arch::port_write8(port_ + offset, value);
}

// An empty bus reads as all ones, or all zeros. The 8250 has no scratch register to try.
bool Uart::responds() const {
    write(LINE_CONTROL, EIGHT_N_ONE);
    return read(LINE_STATUS) != NOTHING_THERE && read(LINE_CONTROL) == EIGHT_N_ONE;
}
