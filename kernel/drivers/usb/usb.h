// USB, through xHCI controllers: hubs, keyboards and disks. docs/usb.md is the map of this folder.
//
// Each controller has two threads. One starts it and then follows what is plugged in and out. The
// other reads the keyboards, so that a slow disk cannot hold up typing. Neither uses a zone or a
// token, so the trace that is on at boot shows nothing of them.
#pragma once

#include "kernel/base/kprintf.h"
#include "kernel/lib/span.h"
#include "kernel/lib/types.h"

// Finds the controllers and starts their threads. It does not wait for them.
void usb_start();

bool usb_has_controller();
bool usb_has_keyboard();

// Prints the controllers and their devices.
void usb_list(Printer print = kprintf);

namespace usb {

struct Controller;

// Passes on what the controller's keyboards have reported, after sleeping until there is one.
// Returns the time until a key must be repeated.
Duration serve_keyboards(Controller& controller);

} // namespace usb
