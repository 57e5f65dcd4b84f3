// forks COUNT: the `fork` workload. It forks COUNT children, a few at a time. Each writes to a page
// that it shares with its parent, which gets it a copy, and exits.

#include "user.h"

enum { AT_ONCE = 8, CHILD_STATUS = 7 };

static volatile int written_by_child;

static bool reap(void) {
    int status = 0;
    return !failed(wait(&status), "wait") && status == CHILD_STATUS && written_by_child == 0;
}

int main(int argc, char** argv) {
    const int count = argc == 2 ? parse_count(argv[1]) : -1;
    if (count < 0)
        usage("COUNT, from 0 to " LARGEST_COUNT);
    for (int started = 0, reaped = 0; reaped < count; reaped++) {
        for (; started < count && started - reaped < AT_ONCE; started++) {
            const int pid = fork();
            if (failed(pid, "fork"))
                return 1;
            if (pid == 0) {
                written_by_child = CHILD_STATUS;
                exit(written_by_child);
            }
        }
        if (!reap())
            return 1;
    }
    printf("fork: %d processes ran and exited\n", count);
    return 0;
}
