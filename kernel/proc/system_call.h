// System calls. Each is declared beside its code, in any file, with its number from abi.h:
//
//     CallResult sys_getpid(Process& process, const CallArguments& /*arguments*/) {
//         return process.pid;
//     }
//     SYSTEM_CALL(getpid, SYS_getpid);
//
// It runs in the calling thread, with interrupts on and the process's lock held, and may block. Its
// arguments are whatever the program had in its registers: reach user memory only through
// user_copy.h.
#pragma once

#include "kernel/proc/process.h"
#include "kernel/proc/user_copy.h"

struct CallArguments {
    uintptr_t words[4];

    int integer(size_t index) const { return static_cast<int>(words[index]); }
    size_t size(size_t index) const { return words[index]; }
    VirtAddr address(size_t index) const { return {words[index]}; }
};

// The value must not be negative. Error::none gives the program 0.
using CallResult = Result<intptr_t>;

struct SystemCall {
    CallResult (*run)(Process& process, const CallArguments& arguments);
    const char* name;
    size_t number;
};

// The linker gathers the objects of a section into an array.
#define SYSTEM_CALL(name, number)                                                                  \
    static_assert(size_t{number} < SYS_LIMIT, "SYSTEM_CALL: the number is too large");             \
    [[gnu::used, gnu::section("system_calls")]] constexpr SystemCall name##_system_call {          \
        sys_##name, #name, number                                                                  \
    }

void system_calls_init();

// Copies in a path, and makes it start from the root if it was relative to the process's directory.
Error copy_in_path(Process& process, Span<char> path, VirtAddr from);
