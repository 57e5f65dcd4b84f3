// What the kernel and user programs agree on. It is C, so that both can include it.
//
// A program makes a system call with `int $0x80`: the number in AX, and up to four arguments in DI,
// SI, DX and CX, on both architectures. The result comes back in AX, and every other register is
// kept. A negative result is an error: minus its number in kernel/lib/error.h.
#pragma once

#include <stdint.h>

// NOLINTBEGIN: C has no scoped enumerations and no constexpr.

enum {
    SYS_exit = 1,
    SYS_fork,
    SYS_exec,
    SYS_wait,
    SYS_kill,
    SYS_getpid,
    SYS_sbrk,
    SYS_sleep,
    SYS_uptime,
    SYS_open,
    SYS_close,
    SYS_read,
    SYS_write,
    SYS_dup,
    SYS_dup2,
    SYS_pipe,
    SYS_fstat,
    SYS_fsync,
    SYS_readdir,
    SYS_mkdir,
    SYS_unlink,
    SYS_chdir,
    SYS_getcwd,
    SYS_ignore_interrupt,
    SYS_error_text,
    // Your own go here, below 64. The calls for threads are in thread_abi.h.
    SYS_LIMIT = 128, // every number is below this
};

// For open(). These are the bits of OpenMode, in kernel/fs/vfs.h.
enum {
    O_RDONLY = 1,
    O_WRONLY = 2,
    O_RDWR = O_RDONLY | O_WRONLY,
    O_CREAT = 4,
    O_TRUNC = 8,
    O_APPEND = 16,
    O_EXCL = 32,
    O_DIRECT = 64,
};

// What wait() reports of a process that did not end by exit(). Unix shells use the same numbers.
enum {
    STATUS_INTERRUPTED = 130,
    STATUS_KILLED = 137,
    STATUS_FAULTED = 139,
};

enum {
    MAX_PROCESSES = 64,
    MAX_DESCRIPTORS = 16,
    MAX_ARGUMENTS = 32,
    MAX_ARGUMENT_BYTES = 1024, // in all, with their terminators
    MAX_NAME_BYTES = 256,
    MAX_PATH_BYTES = 512,
};

// The values of FileType, in kernel/fs/file.h.
enum { T_FILE, T_DIR, T_PIPE, T_DEVICE };

struct stat {
    uint32_t type;
    uint32_t size;
};

struct dirent {
    struct stat status;
    char name[MAX_NAME_BYTES];
};

// NOLINTEND
