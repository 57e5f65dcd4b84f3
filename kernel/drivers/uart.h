// A 16550 UART, or anything back to an 8250, set to 8N1 with no flow control. Nothing here waits,
// and the caller does the locking.
#pragma once

#include "kernel/lib/types.h"

class Uart {
public:
    constexpr Uart() = default;
    constexpr explicit Uart(uint16_t port) : port_(port) {}
    // One with its registers in memory, a byte apart.
    constexpr explicit Uart(volatile uint8_t* registers) : memory_(registers) {}

    // Sets it up, with interrupts off. `baud` divides 115200. False if nothing is there.
    [[nodiscard]] bool open(uint32_t baud);

    // How many bytes send() will take now.
    size_t send_room() const;
    void send(char byte) const;
    // Whether the last bit has left.
    bool idle() const;

    // Whether the far end holds a handshake line up. A cable of three wires does not show.
    bool has_cable() const;

    bool has_input() const;
    char receive() const;

    // A cause that holds already raises the interrupt line as soon as it is enabled.
    void enable_interrupts(bool on_input, bool on_room);

private:
    uint8_t read(uint8_t offset) const;
    void write(uint8_t offset, uint8_t value) const;
    bool responds() const;

    uint16_t port_ = 0;
    volatile uint8_t* memory_ = nullptr;
    uint8_t fifo_bytes_ = 1;
    uint8_t enabled_ = 0;
};
