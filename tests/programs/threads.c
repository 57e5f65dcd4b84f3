// Whether exit, kill, exec, fork, sbrk and faults are right while other threads run. Each case is a
// child process, whose status says how it went.
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/umtx.h>
#include <sys/wait.h>
#include <unistd.h>

#include "call.h"
#include "kernel/proc/thread_abi.h"

enum { SYS_kill = 5, KILLED = 137, FAULTED = 139, PAGE = 4096, CROWD = 5 };

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(99)))

static const char* self;
static atomic_int started;
static atomic_long ticks;
static int never, ends[2];
static pthread_t first;

static pthread_t start(void* (*function)(void*), void* argument) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

// Each stays for good in another part of the kernel, or out of it.
static void* stay(void* how) {
    for (started++;; ticks++) {
        if ((long)how == 1)
            umtx_sleep(&never, 0, 0);
        else if ((long)how == 2)
            read(ends[0], &(char){0}, 1);
        else if ((long)how == 3)
            pthread_join(first, NULL);
        else if ((long)how == 4)
            sleep(1000);
    }
}

static void start_crowd(void) {
    first = pthread_self();
    REQUIRE(pipe(ends) == 0);
    for (long how = 0; how < CROWD; how++)
        start(stay, (void*)how);
    while (started < CROWD)
        sched_yield();
}

static void* end_it(void* how) {
    if (strcmp(how, "exit") == 0)
        exit(7);
    if (strcmp(how, "exec") == 0)
        execv(self, (char*[]){"threads", "again", NULL});
    if (strcmp(how, "kill") == 0)
        CALL(kill, getpid());
    return (void*)*(volatile long*)(strcmp(how, "fault") == 0 ? NULL : how);
}

// Two do it at once.
static void end_among_crowd(const char* how) {
    start_crowd();
    start(end_it, (void*)how);
    start(end_it, (void*)how);
    stay(NULL);
}

static void* outlive(void* unused) {
    void* result = NULL;
    REQUIRE(pthread_join(first, &result) == 0 && result == &never);
    return unused;
}

static void first_ends_first(const char* unused) {
    first = pthread_self();
    start(outlive, (void*)unused);
    pthread_exit(&never);
}

static _Thread_local int mine = 5;

// The parent's threads go on writing, and none of that may reach the child.
static void* fork_often(void* unused) {
    mine = 6;
    for (volatile double half = 0.5; half < 8; half++) {
        const pid_t child = fork();
        if (child == 0) {
            const long seen = ticks;
            usleep(2000);
            pthread_join(start(end_it, "nothing"), NULL);
            _exit(ticks == seen && mine == 6 && half * 2 == (int)half * 2 + 1 ? 0 : 1);
        }
        int status = -1;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    return unused;
}

static void forks(const char* unused) {
    start_crowd();
    pthread_join(start(fork_often, (void*)unused), NULL);
}

static void* write_on(void* page) {
    for (started++;; ++*(volatile long*)page) {
    }
}

// Only a shootdown can take the page from a thread that is using it on another CPU.
static void shrinks(const char* unused) {
    char* end = sbrk(2 * PAGE);
    start(write_on, end + PAGE + (unused != NULL));
    while (started == 0)
        sched_yield();
    sbrk(-2 * PAGE);
    sleep(5);
}

static void* use_heap_and_floats(void* number) {
    mine += (int)(long)number;
    double sum = 0;
    long double longer = 0;
    for (int i = 0; i < 3000; i++) {
        char* block = memset(malloc(1 + i), mine, 1 + i);
        sum += mine * 0.25;
        longer += mine * 0.5L;
        if (i % 16 == 0)
            sched_yield();
        REQUIRE(block[i] == 5 + (long)number);
        if (i % 2 == 0)
            free(block);
    }
    REQUIRE(sum == mine * 750 && longer == mine * 1500);
    return NULL;
}

static void own_state(const char* unused) {
    pthread_t threads[9];
    for (long i = 0; i < 9; i++)
        threads[i] = start(use_heap_and_floats, (void*)i);
    for (int i = 0; i < 9; i++)
        pthread_join(threads[i], NULL);
    REQUIRE(mine == 5 && unused == NULL);
}

static void* recurse(void* depth) {
    volatile char room[500] = {1};
    return room[0] != 0 ? (char*)recurse((char*)depth + 1) + room[1] : NULL;
}

static void overflows(const char* unused) {
    start_crowd();
    pthread_join(start(recurse, (void*)unused), NULL);
}

static void closes_under_a_reader(const char* unused) {
    start_crowd();
    usleep(2000);
    REQUIRE(close(ends[0]) == 0 && write(ends[1], "x", 1) != 0 && unused == NULL);
}

static void* wait_to_go(void* unused) {
    while (started == 0)
        umtx_sleep(&started, 0, 0);
    return unused;
}

static void reaches_the_limit(const char* unused) {
    pthread_t thread;
    int count = 1;
    for (; pthread_create(&thread, NULL, wait_to_go, (void*)unused) == 0; count++)
        pthread_detach(thread);
    REQUIRE(count == MAX_USER_THREADS);
    REQUIRE(umtx_sleep(&started, 1, 0) == -1 && errno == EBUSY);
    REQUIRE(umtx_sleep(&never, 0, 100) == -1 && errno == ETIMEDOUT);
    started = 1;
    umtx_wakeup(&started, 0);
    for (count = 0; count < MAX_USER_THREADS; sched_yield())
        count += pthread_create(&thread, NULL, wait_to_go, NULL) == 0 && pthread_detach(thread) == 0;
}

int main(int argc, char** argv) {
    static const struct {
        void (*run)(const char*);
        const char* how;
        int status;
    } CASES[] = {{end_among_crowd, "exit", 7},        {end_among_crowd, "exec", 42},
                 {end_among_crowd, "kill", KILLED},   {end_among_crowd, "fault", FAULTED},
                 {first_ends_first, NULL, 0},         {forks, NULL, 0},
                 {shrinks, NULL, FAULTED},            {own_state, NULL, 0},
                 {overflows, NULL, FAULTED},          {closes_under_a_reader, NULL, 0},
                 {reaches_the_limit, NULL, 0}};
    self = argv[0];
    if (argc > 1) {
        pthread_join(start(end_it, "nothing"), NULL);
        return mine == 5 ? 42 : 1;
    }
    int failures = 0;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        if (fork() == 0) {
            CASES[i].run(CASES[i].how);
            exit(0);
        }
        int status = 0;
        wait(&status);
        if (WEXITSTATUS(status) != CASES[i].status)
            printf("case %zu: status %d, failure %d\n", i, WEXITSTATUS(status), ++failures);
    }
    printf("threads: %d failed\n", failures);
    return failures;
}
