// The console: text for a person, on the serial port and the screen, kept in a log for `dmesg`.
// It works from the first instruction, in interrupt handlers and in a panic. It is never traced.
#pragma once

#include "kernel/base/kprintf.h"
#include "kernel/lib/span.h"

constexpr size_t CONSOLE_LOG_BYTES = 16384;

// kprintf() without the formatting.
void console_write(Span<const char> text);

// As console_write(), but not kept in the log: for echoes, and for showing the log itself.
void console_show(Span<const char> text);

// Copies the newest text of the log, and returns its length.
size_t console_read_log(Span<char> buffer);

// Opens the serial port that the boot options name, and repeats there what has been printed so far.
void console_attach_serial();

// From now on, text goes straight to the hardware and takes no lock. Other CPUs have stopped.
void console_enter_panic();

// In a panic: keeps text out of the log and off the serial port.
void console_use_only_screen(bool only);
