// Moving bytes between the kernel and a process. The kernel never follows a user's pointer: these
// look each page up, do what a page fault would have done, and go through the kernel's own mapping
// of it. So a wild pointer gives Error::bad_address, and the space need not be the active one.
#pragma once

#include "kernel/proc/address_space.h"

Error copy_in(AddressSpace& space, void* to, VirtAddr from, size_t bytes);
Error copy_out(AddressSpace& space, VirtAddr to, const void* from, size_t bytes);

// A copy_in() of up to a page that needs no lock, and so fails unless the pages are mapped already.
// The space must be the active one.
Error peek(const AddressSpace& space, void* to, VirtAddr from, size_t bytes);

// Copies a string with its terminator, and returns its length. Error::too_large if it does not fit.
Result<size_t> copy_in_text(AddressSpace& space, Span<char> to, VirtAddr from);

// Makes sure that a later copy_out() cannot fail: for a call that could not undo its work.
Error prepare_copy_out(AddressSpace& space, VirtAddr to, size_t bytes);
