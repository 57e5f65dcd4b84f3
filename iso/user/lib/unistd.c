// The system calls in their POSIX form, and the rest of unistd.h.

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/proc/abi.h"
#include "libc.h"

// A pipe or a file can carry news from one thread to another. So for the checker, all but the
// standard descriptors are one channel, on which a write comes before each later read.
static char descriptors;

ssize_t read(int fd, void* to, size_t bytes) {
    REPORT(.step = STEP_SYNC, .address = (uintptr_t)&descriptors);
    const ssize_t got = libc_result(CALL(read, fd, to, bytes));
    if (libc_is_watched() && fd > STDERR_FILENO)
        REPORT(.event = REPORT_ACQUIRE, .address = (uintptr_t)&descriptors);
    CHECK_HOOK(writes, to, got > 0 ? got : 0);
    return got;
}

static void announce_change(int fd) {
    if (libc_is_watched() && fd > STDERR_FILENO)
        REPORT(.step = STEP_SYNC, .event = REPORT_RELEASE, .address = (uintptr_t)&descriptors);
}

ssize_t write(int fd, const void* from, size_t bytes) {
    CHECK_HOOK(reads, from, bytes);
    announce_change(fd);
    return libc_result(CALL(write, fd, from, bytes));
}

int close(int fd) {
    announce_change(fd);
    return (int)libc_result(CALL(close, fd));
}

int pipe(int ends[2]) {
    CHECK_HOOK(writes, ends, 2 * sizeof *ends);
    return (int)libc_result(CALL(pipe, ends));
}

// The child has only the calling thread, so no other may hold the heap's lock.
pid_t fork(void) {
    libc_lock(&libc_heap_lock);
    const long pid = CALL(fork);
    libc_unlock(&libc_heap_lock);
    return (pid_t)libc_result(pid);
}

// clang-format off
int open(const char* path, int flags, ...) { return (int)libc_result(CALL(open, path, flags)); }
int dup(int fd) { return (int)libc_result(CALL(dup, fd)); }
int dup2(int fd, int copy) { return (int)libc_result(CALL(dup2, fd, copy)); }
int unlink(const char* path) { return (int)libc_result(CALL(unlink, path)); }
int execv(const char* path, char* const argv[]) { return (int)libc_result(CALL(exec, path, argv)); }
pid_t getpid(void) { return (pid_t)CALL(getpid); }
pid_t wait(int* status) { return waitpid(-1, status, 0); }
void _exit(int status) { _Exit(status); }
char* getenv(const char* name) { (void)name; return NULL; }
// clang-format on

// The kernel gives whichever child has ended, so the others are kept here until they are asked for.
pid_t waitpid(pid_t pid, int* status, int options) {
    static struct child {
        pid_t pid;
        int status;
    } ended[MAX_PROCESSES];
    static size_t count;
    for (size_t i = 0; options == 0 && i < MAX_PROCESSES; i++) {
        if (i == count && (ended[i].pid = (pid_t)libc_result(CALL(wait, &ended[i].status))) < 0)
            return -1;
        count += i == count;
        const struct child child = ended[i];
        if (pid > 0 && child.pid != pid)
            continue;
        ended[i] = ended[--count];
        if (status != NULL)
            memcpy(status, &(int){child.status << 8}, sizeof *status);
        return child.pid;
    }
    errno = EINVAL;
    return -1;
}

long sysconf(int name) {
    if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF)
        return CALL(cpu_count);
    if (name == _SC_PAGESIZE)
        return 4096;
    errno = EINVAL;
    return -1;
}

char* optarg;
int optind = 1, opterr = 1, optopt;

int getopt(int argc, char* const argv[], const char* letters) {
    static char* rest = ""; // of an argument with several options
    if (*rest == '\0') {
        if (optind >= argc || argv[optind][0] != '-' || argv[optind][1] == '\0')
            return -1;
        rest = argv[optind++] + 1;
        if (strcmp(rest, "-") == 0) {
            rest++;
            return -1;
        }
    }
    optopt = (unsigned char)*rest++;
    const char* known = optopt != ':' ? strchr(letters, optopt) : NULL;
    if (known != NULL && known[1] == ':') {
        optarg = *rest != '\0' ? rest : optind < argc ? argv[optind++] : NULL;
        rest = "";
    }
    if (known != NULL && (known[1] != ':' || optarg != NULL))
        return optopt;
    if (opterr && *letters != ':')
        fprintf(stderr, "%s: -%c %s\n", argv[0], optopt, known ? "needs a value" : "is no option");
    return known != NULL && *letters == ':' ? ':' : '?';
}
