// The shell's `devices`: what the kernel has found on its buses.
#pragma once

#include "kernel/base/kprintf.h"

// Waits for the first search of USB. It names products, and never asks for a serial number.
void print_devices(Printer print);
