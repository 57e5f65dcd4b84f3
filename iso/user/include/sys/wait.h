// Waiting for a child process. There are no signals, so every child counts as having exited.
#pragma once

#include <sys/types.h>

#define WIFEXITED(status) ((void)(status), 1)
#define WIFSIGNALED(status) ((void)(status), 0)
#define WEXITSTATUS(status) ((status) >> 8)

pid_t wait(int* status);
// With one child, or with `pid` -1. The options must be 0.
pid_t waitpid(pid_t pid, int* status, int options);
