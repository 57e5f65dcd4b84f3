// The system calls, in their POSIX form: each fails with -1 and errno.
#pragma once

#include <getopt.h>
#include <sys/types.h>

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define _SC_PAGESIZE 30
#define _SC_NPROCESSORS_CONF 83
#define _SC_NPROCESSORS_ONLN 84

ssize_t read(int fd, void* to, size_t bytes);
ssize_t write(int fd, const void* from, size_t bytes);
int close(int fd);
int pipe(int ends[2]);
int dup(int fd);
int dup2(int fd, int copy);
int unlink(const char* path);

pid_t fork(void);
int execv(const char* path, char* const argv[]);
_Noreturn void _exit(int status);
pid_t getpid(void);
void* sbrk(long bytes);
long sysconf(int name);

unsigned sleep(unsigned seconds);
int usleep(useconds_t microseconds);
