// fuzz COUNT [SEED]: makes COUNT system calls, chosen at random, with arguments from sensible to
// wild. It checks only that the kernel lives; `zones`, before and after, shows whether it leaked.
//
// The choices are narrowed just enough that the run ends and does no harm: a path is unreadable or
// lies under /fuzz, kill aims at no stranger, and every pipe loses an end, so that nothing blocks.
// Threads and wild reports are left to the children, whose threads all make random calls at once.

#include "kernel/proc/report_abi.h"
#include "kernel/proc/thread_abi.h"
#include "user.h"

enum { PAGE = 4096, SCRATCH_BYTES = 3 * PAGE, CALLS_IN_A_CHILD = 12, REPORT = MAX_DESCRIPTORS - 1 };

#define PICK(choices) ((long)(choices)[random_below(COUNT_OF(choices))])

static const long LARGEST = __LONG_MAX__;
static const char HOME[] = "/fuzz";

static uint32_t random_state;
static char* scratch; // the heap: the only memory here that the kernel is asked to write to
static char long_name[MAX_PATH_BYTES + 100];
static int last_child;
static bool is_child;
static uintptr_t stacks_end;

// Marsaglia's xorshift. Threads may spoil each other's steps, which makes it no less random.
static uint32_t random_below(uint32_t limit) {
    uint32_t state = __atomic_load_n(&random_state, __ATOMIC_RELAXED);
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    __atomic_store_n(&random_state, state, __ATOMIC_RELAXED);
    return (state >> 4) % limit;
}

static long wild_number(void) {
    const long choices[] = {0,        1,     -1,      255,          PAGE,
                            PAGE + 1, -PAGE, LARGEST, -LARGEST - 1, 0x7ffffff0};
    return PICK(choices);
}

// Not mapped, or the kernel's, on either architecture.
static long wild_address(void) {
    const unsigned long long choices[] = {0,
                                          PAGE,
                                          0x3fe000,
                                          0x7f000000,
                                          0xc0100000,
                                          0x7ffffffff000,
                                          0x800000000000,
                                          0xffff800000100000,
                                          0xffffffff80100000,
                                          0xfffffffffffff000};
    return PICK(choices) + (long)(random_below(2) * random_below(PAGE));
}

static long buffer(void) {
    const long choices[] = {(long)scratch, (long)scratch + (long)random_below(SCRATCH_BYTES),
                            (long)scratch + SCRATCH_BYTES - 3, (long)buffer, wild_address()};
    return PICK(choices);
}

static long size(void) {
    return random_below(4) == 0 ? wild_number() : (long)random_below(600);
}

static long descriptor(void) {
    return random_below(8) == 0 ? wild_number() : (long)random_below(8);
}

static long path(void) {
    static const char* const NAMES[] = {
        "a",       "b", "a",        "b",         "a/b",     "./b//",        "/fuzz/a/../c",
        "/fuzz/a", "",  "\x01\xff", "/fuzz/c/c", long_name, long_name + 300};
    return random_below(8) == 0 ? wild_address() : PICK(NAMES);
}

static long call_exec(void) {
    const long argv[] = {path(), path(), random_below(2) == 0 ? 0 : wild_address(), 0};
    const long program = is_child && random_below(2) == 0 ? (long)"/bin/echo" : path();
    return CALL(exec, program, random_below(4) == 0 ? buffer() : (long)argv);
}

static long call_pipe(void) {
    int ends[2] = {-1, -1};
    // Another thread of a child could read from the pipe while it still has both ends.
    if (is_child || random_below(4) == 0)
        return CALL(pipe, wild_address());
    const int result = pipe(ends);
    if (result == 0) {
        write(ends[1], long_name, random_below(sizeof long_name));
        close(ends[random_below(2)]);
    }
    return result;
}

static long call_sbrk(void) {
    void* old_end = NULL;
    const long to_near_full = scratch + SCRATCH_BYTES - (char*)sbrk(0) + (long)random_below(2) * 99;
    const long changes[] = {to_near_full, to_near_full, -(long)random_below(2 * PAGE), LARGEST,
                            -LARGEST - 1};
    return CALL(sbrk, PICK(changes), random_below(8) == 0 ? wild_address() : (long)&old_end);
}

static long call_fork(void) {
    if (is_child)
        return CALL(exit, wild_number());
    if (random_below(16) != 0) // most turns pass, since a fork costs as much as a hundred others
        return CALL(wait, random_below(4) == 0 ? buffer() : 0);
    const int pid = fork();
    is_child = pid == 0;
    last_child = pid > 0 ? pid : last_child;
    return pid;
}

static long random_call(void);

// It has no thread-local variables, so it calls nothing of the library's that needs them.
static void run_thread(void) {
    for (int left = CALLS_IN_A_CHILD; left > 0; left--)
        random_call();
    CALL(thread_exit);
}

static long call_report(void) {
    struct ProgramReport report = {.step = (uint8_t)random_below(STEP_EXIT + 2),
                                   .event = (uint8_t)random_below(REPORT_MAY_FAIL + 2),
                                   .detail = (uint8_t)size(),
                                   .area = (uint8_t)size(),
                                   .value = size(),
                                   .address = buffer(),
                                   .bytes = size(),
                                   .name = buffer(),
                                   .callers = {buffer(), (uintptr_t)buffer},
                                   .stack = (uintptr_t)&report - size(),
                                   .stack_end = (uintptr_t)&report};
    return CALL(report, random_below(8) == 0 ? buffer() : (long)&report);
}

// A thread joins only those with higher numbers, and every sleep has a limit, so all come to an
// end.
static long call_for_threads(long number) {
    static int words[2];
    const long word = random_below(4) == 0 ? buffer() : (long)&words[random_below(2)];
    const long thread = random_below(8) == 0 ? wild_number() : (long)random_below(5);
    const long own_number = (long)((stacks_end - (uintptr_t)&number) / USER_STACK_SLOT_BYTES);
    switch (is_child || number >= SYS_umtx_sleep ? number : SYS_thread_create) {
    case SYS_thread_create:
        if (!is_child)
            return call_fork();
        return CALL(thread_create, thread, random_below(16) == 0 ? -1 : (long)run_thread, path());
    case SYS_thread_join:
        return CALL(thread_join, thread >= own_number ? thread : -1);
    case SYS_thread_pointer:
        return CALL(thread_pointer, wild_address() | 1);
    case SYS_umtx_sleep:
        return CALL(umtx_sleep, word, random_below(2), (long)random_below(100) * 2 - 9);
    case SYS_umtx_wakeup:
        return CALL(umtx_wakeup, word, size());
    case SYS_report:
        return call_report();
    default:
        return system_call(number, buffer(), size(), wild_number(), wild_number());
    }
}

static long random_call(void) {
    // In a child, a third of the calls start a thread.
    if (is_child && random_below(3) == 0)
        return call_for_threads(SYS_thread_create);
    if (random_below(4) == 0)
        return call_for_threads(SYS_thread_create +
                                random_below(SYS_report - SYS_thread_create + 1));
    const long number = random_below(SYS_error_text + 3);
    switch (number) {
    case SYS_exit:
    case SYS_fork:
        return call_fork();
    case SYS_exec:
        return call_exec();
    case SYS_pipe:
        return call_pipe();
    case SYS_sbrk:
        return call_sbrk();
    case SYS_kill:
        return CALL(kill, random_below(2) == 0 ? last_child : -(long)random_below(100));
    case SYS_sleep:
        return CALL(sleep, -(long)random_below(2));
    case SYS_open:
        return CALL(open, path(), random_below(2) == 0 ? O_RDWR | O_CREAT : size() % 160);
    case SYS_chdir:
        return CALL(chdir, random_below(2) == 0 ? (long)HOME : path());
    case SYS_mkdir:
    case SYS_unlink:
        return system_call(number, path(), wild_number(), wild_number(), wild_number());
    case SYS_wait:
    case SYS_getcwd:
        return system_call(number, buffer(), size(), wild_number(), wild_number());
    case SYS_dup2:
        return CALL(dup2, descriptor(), descriptor());
    case SYS_ignore_interrupt:
        return CALL(ignore_interrupt, 0);
    case 0:
        return system_call(wild_number() | SYS_LIMIT, buffer(), buffer(), size(), size());
    default:
        return system_call(number, descriptor(), buffer(), size(), wild_number());
    }
}

static int run(int count) {
    // The console moves to where descriptor() never points.
    dup2(STDOUT, REPORT);
    for (int fd = STDIN; fd <= STDERR; fd++)
        close(fd);
    int refused = 0;
    for (int made = 0; made < count; made++) {
        refused += random_call() < 0;
        for (int left = CALLS_IN_A_CHILD; is_child; left--) {
            random_call();
            if (left == 0)
                CALL(thread_exit);
        }
    }
    while (wait(NULL) > 0) {
    }
    dprintf(REPORT, "fuzz: %d calls made, %d refused\n", count, refused);
    return 0;
}

// Goes down to something that can be removed, and removes it, until HOME itself is gone.
static long remove_home(void) {
    char at[MAX_PATH_BYTES + MAX_NAME_BYTES];
    do {
        size_t length = snprintf(at, sizeof at, "%s", HOME);
        for (struct dirent entry;;) {
            const int fd = open(at, O_RDONLY);
            const bool has_entry = readdir(fd, &entry) > 0;
            close(fd);
            if (!has_entry)
                break;
            length += snprintf(at + length, sizeof at - length, "/%s", entry.name);
        }
        const int result = unlink(at);
        if (result < 0)
            return result;
    } while (strcmp(at, HOME) != 0);
    return 0;
}

int main(int argc, char** argv) {
    const int count = argc == 2 || argc == 3 ? parse_count(argv[1]) : -1;
    const int seed = argc == 3 ? parse_count(argv[2]) : 1;
    if (count < 0 || seed < 0)
        usage("COUNT [SEED], each from 0 to " LARGEST_COUNT);
    random_state = (2 * (uint32_t)seed + 1) * 0x9e3779b1U; // odd, so never 0
    memset(long_name, 'n', sizeof long_name - 1);
    stacks_end = (uintptr_t)argv | (PAGE - 1);
    scratch = sbrk(SCRATCH_BYTES);
    if (failed(mkdir(HOME), HOME) || failed(chdir(HOME), HOME))
        return 1;

    const int worker = fork();
    if (worker == 0)
        return run(count);
    int status = 1;
    if (!failed(worker, "fork"))
        wait(&status);
    return failed(remove_home(), HOME) ? 1 : status;
}
