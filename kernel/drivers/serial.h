// The serial port. It carries console text and trace frames, and never mixes the two: text waits
// for the frame in progress, and goes ahead of the next one. Nothing here is traced.
#pragma once

#include "kernel/lib/span.h"

// Finds the port that the boot options name. Output is polled until serial_start().
void serial_init();

// Goes over to interrupts. Needs the scheduler.
void serial_start();

bool serial_present();

// Whether the port's handshake lines show that something is at the other end.
bool serial_has_cable();

// Queues text as it is. If the queue is full, a caller that may sleep waits for as long as the line
// makes progress. What a stalled line or a caller that cannot wait leaves over is dropped, and a
// note on the line later says how much.
void serial_write_text(Span<const char> text, bool may_sleep);

// Sleeps until the whole frame has gone to the hardware, however long that takes. For one thread.
void serial_write_frame(Span<const char> frame);

// Waits until the queued text has left, or the line has stalled. Returns whether it left.
bool serial_flush();

// Whether there is something to send, and the line has taken nothing for some seconds.
bool serial_stalled();

// Abandons any frame in progress. From now on every write is polled and takes no lock, and gives
// up on a stalled line. Text that was queued goes out at the next serial_flush().
void serial_enter_panic();
