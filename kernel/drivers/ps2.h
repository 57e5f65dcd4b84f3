// The PS/2 keyboard, which is also how most laptops connect theirs.
#pragma once

// Call it on the boot CPU, with the clock, interrupts and threads working. If there is no
// controller, or it is broken or has to be polled, says so in one line.
void ps2_init();

// Whether a keyboard has ever sent anything, if only an acknowledgement.
bool ps2_has_keyboard();
