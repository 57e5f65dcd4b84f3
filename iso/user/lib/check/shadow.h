// The half of the checker that runs in a checked program. kernel/check/program.cpp is the other,
// and kernel/check/shadow.h explains the shadow. Here the kernel maps it when it is first touched.
#pragma once

#include "libc.h"

enum {
    SHADOW_SCALE = 8,
    // The first is the compiler's.
    SHADOW_FRAME_START = (int8_t)0xf1,
    SHADOW_RED = (int8_t)0xf9,
    SHADOW_BLOCK_START = (int8_t)0xfa,
    SHADOW_FREED = (int8_t)0xfd,
};

extern uintptr_t __asan_shadow_memory_dynamic_address;

static inline int8_t* shadow_of(uintptr_t address) {
    return (int8_t*)(address / SHADOW_SCALE + __asan_shadow_memory_dynamic_address);
}

// ---- shadow.c ----

// Both ends are multiples of SHADOW_SCALE.
void libc_paint(uintptr_t start, size_t bytes, int8_t colour);
// Makes all that follows a variable red, up to `room` bytes from its start.
void libc_surround(uintptr_t start, size_t bytes, size_t room);

// Null unless the address is on a stack.
struct libc_thread* libc_owner_of(uintptr_t address);
// A report of those bytes, with what the host needs to name them.
struct ProgramReport libc_place(uintptr_t address, size_t bytes);

_Noreturn void libc_stop(void);
