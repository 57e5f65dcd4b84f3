// Boots with a person at the full-screen view, who types at the kernel's shell there.
#pragma once

#include "host-tools/darter/machine/boot.h"

namespace darter {

// `consumer` gets the trace too. With `has_demo`, the view opens on the demo's events.
BootOutcome boot_on_screen(BootRequest request, trace::Consumer& consumer, bool has_demo);

} // namespace darter
