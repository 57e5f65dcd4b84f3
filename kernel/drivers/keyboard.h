// Turns key presses into typed characters, in the US layout, for every kind of keyboard. A key is
// named by its USB usage (HID Usage Tables, chapter 10); the modifiers are 0xe0 to 0xe7.
#pragma once

#include "kernel/lib/types.h"

// An interrupt handler may call this. Each press types once: a driver repeats a key that is held
// by reporting another press.
void keyboard_key(uint8_t hid_usage, bool pressed);

// Whether any key has been pressed since the boot.
bool keyboard_was_used();
