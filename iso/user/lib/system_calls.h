// The system calls, as C functions. Each returns a negative number if it fails, which strerror()
// and failed() can put into words. docs/processes.md says what each one does.
#pragma once

#include <stddef.h>

#include "call.h"
#include "kernel/proc/abi.h"

// clang-format off
static inline int fork(void) { return (int)CALL(fork); }
static inline int exec(const char* path, char* const* argv) { return (int)CALL(exec, path, argv); }
static inline int wait(int* status) { return (int)CALL(wait, status); }
static inline int kill(int pid) { return (int)CALL(kill, pid); }
static inline int getpid(void) { return (int)CALL(getpid); }
static inline int sleep(int milliseconds) { return (int)CALL(sleep, milliseconds); }
static inline long uptime(void) { return CALL(uptime); }
static inline int open(const char* path, int flags) { return (int)CALL(open, path, flags); }
static inline int close(int fd) { return (int)CALL(close, fd); }
static inline long read(int fd, void* to, size_t bytes) { return CALL(read, fd, to, bytes); }
static inline long write(int fd, const void* from, size_t bytes) { return CALL(write, fd, from, bytes); }
static inline int dup(int fd) { return (int)CALL(dup, fd); }
static inline int dup2(int fd, int copy) { return (int)CALL(dup2, fd, copy); }
static inline int pipe(int ends[2]) { return (int)CALL(pipe, ends); }
static inline int fstat(int fd, struct stat* status) { return (int)CALL(fstat, fd, status); }
static inline int fsync(int fd) { return (int)CALL(fsync, fd); }
static inline int readdir(int fd, struct dirent* entry) { return (int)CALL(readdir, fd, entry); }
static inline int mkdir(const char* path) { return (int)CALL(mkdir, path); }
static inline int unlink(const char* path) { return (int)CALL(unlink, path); }
static inline int chdir(const char* path) { return (int)CALL(chdir, path); }
static inline int getcwd(char* to, size_t bytes) { return (int)CALL(getcwd, to, bytes); }
static inline int ignore_interrupt(int ignore) { return (int)CALL(ignore_interrupt, ignore); }
// clang-format on

_Noreturn void exit(int status);

// Moves the end of the heap, and returns where it was, or SBRK_FAILED.
void* sbrk(long bytes);
#define SBRK_FAILED ((void*)-1)
