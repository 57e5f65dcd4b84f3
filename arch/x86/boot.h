// What the entry code shares with the rest of arch/x86/.
#pragma once

#include "arch/x86/multiboot.h"

namespace arch {

// Tells enter_kernel, in enter.asm, where a CPU goes once paging is on.
struct StartRecord {
    uintptr_t page_table;
    uintptr_t stack_top;
    void (*entry)();
};

const LoaderInfo& loader_info();

// Whether an address that the firmware gives for a device is clear of the kernel and of usable RAM.
// A UEFI display with no framebuffer, for one, is said to have it at 0.
bool can_be_device(PhysAddr start, size_t bytes);

// A free page that a CPU in real mode can reach, or null.
PhysAddr real_mode_page();

} // namespace arch
