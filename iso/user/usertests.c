// usertests [NAME]: checks the system calls from user mode. Each test runs in its own process.

#include "user.h"

enum { PAGE = 4096 };

#define CHECK(condition) check(condition, __LINE__)
#define CHECK_FAILS(call, reason) CHECK(strstr(strerror(call), reason) != NULL)

static void check(bool holds, int line) {
    if (!holds) {
        printf("usertests.c:%d: the check failed\n", line);
        exit(1);
    }
}

static int spawn(void (*body)(void)) {
    const int pid = fork();
    CHECK(pid >= 0);
    if (pid == 0) {
        body();
        exit(0);
    }
    return pid;
}

static int status_of(int pid) {
    int status = -1;
    CHECK(wait(&status) == pid);
    return status;
}

static int ends[2];
static volatile int value = 1;

static void fork_isolates(void) {
    volatile int on_stack = 1;
    volatile int* on_heap = malloc(sizeof(int));
    char* two_pages = malloc(2 * PAGE);
    char* read_into = two_pages + PAGE; // only the kernel writes to this page
    *on_heap = 1;
    CHECK(pipe(ends) == 0);
    const int pid = fork();
    if (pid == 0) {
        CHECK(read(ends[0], read_into, 1) == 1 && *read_into == 'x');
        CHECK(value == 1 && on_stack == 1 && *on_heap == 1);
        value = on_stack = *on_heap = 3;
        exit(42);
    }
    value = on_stack = 2;
    CHECK(write(ends[1], "x", 1) == 1);
    CHECK(status_of(pid) == 42);
    CHECK(value == 2 && on_stack == 2 && *on_heap == 1 && *read_into == 0);
    CHECK_FAILS(wait(NULL), "no child");
}

enum { STREAM_BYTES = 20000 };

static void write_stream(void) {
    unsigned char* bytes = malloc(STREAM_BYTES);
    for (int i = 0; i < STREAM_BYTES; i++)
        bytes[i] = i % 251;
    CHECK(write(ends[1], bytes, STREAM_BYTES) == STREAM_BYTES);
}

static void pipe_keeps_order(void) {
    CHECK(pipe(ends) == 0);
    const int pid = spawn(write_stream);
    close(ends[1]);
    unsigned char piece[333] = {0};
    long total = 0;
    for (long got = 0; (got = read(ends[0], piece, sizeof piece)) > 0; total += got) {
        for (long i = 0; i < got; i++)
            CHECK(piece[i] == (total + i) % 251);
    }
    CHECK(total == STREAM_BYTES && status_of(pid) == 0);
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    CHECK_FAILS(write(ends[1], "x", 1), "nobody reads");
}

static void spin(void) {
    while (value != 0) {
    }
}

static void sleep_long(void) {
    sleep(__INT_MAX__);
}

static void read_pipe(void) {
    read(ends[0], ends, 1);
}

static void wait_for_orphan_to_be(void) {
    status_of(spawn(sleep_long));
}

static void kill_reaches_every_wait(void) {
    void (*const victims[])(void) = {spin,      spin,         sleep_long,
                                     read_pipe, write_stream, wait_for_orphan_to_be};
    for (size_t i = 0; i < COUNT_OF(victims); i++) {
        CHECK(pipe(ends) == 0);
        const int pid = spawn(victims[i]);
        sleep(20);
        CHECK(kill(pid) == 0 && status_of(pid) == STATUS_KILLED);
        CHECK_FAILS(kill(pid), "no such process");
        close(ends[0]);
        close(ends[1]);
    }
}

static void heap_grows_and_shrinks(void) {
    char* start = sbrk(2 * PAGE);
    start[PAGE] = 1;
    CHECK(sbrk(-PAGE) == start + 2 * PAGE);
    CHECK_FAILS(getcwd(start + PAGE, PAGE), "bad address");
    CHECK(sbrk(PAGE) == start + PAGE && start[PAGE] == 0);
    CHECK(sbrk(-3 * PAGE) == SBRK_FAILED && sbrk(__LONG_MAX__) == SBRK_FAILED);
    CHECK(sbrk(0) == start + 2 * PAGE);
}

static void bad_pointers_lose_nothing(void) {
    char* last = (char*)sbrk(PAGE) + PAGE - 1;
    *last = 'a'; // a string that runs off the heap
    CHECK_FAILS(open(last, O_RDONLY), "bad address");
    CHECK(pipe(ends) == 0 && write(ends[1], "hi", 2) == 2);
    char* const bad[] = {NULL, last, (char*)-1, (char*)0xc0100000, (char*)0xffffffff80100000};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK_FAILS(read(ends[0], bad[i], 2), "bad address");
        CHECK_FAILS(write(ends[1], bad[i], 2), "bad address");
        CHECK_FAILS(exec("/bin/echo", (char**)bad[i]), "bad address");
    }
    CHECK_FAILS(read(ends[0], (char*)"constant", 2), "bad address");
    char got[4];
    CHECK(read(ends[0], got, sizeof got) == 2 && memcmp(got, "hi", 2) == 0);
}

static void paths_and_descriptors(void) {
    char text[16] = "";
    CHECK(mkdir("/d") == 0 && chdir("bin/..//d/.") == 0);
    CHECK(getcwd(text, sizeof text) == 0 && strcmp(text, "/d") == 0);
    const int fd = open("f", O_WRONLY | O_CREAT);
    CHECK(write(fd, "a", 1) == 1 && write(dup(fd), "b", 1) == 1);
    CHECK(read(open("/d/f", O_RDONLY), text, sizeof text) == 2 && memcmp(text, "ab", 2) == 0);
    CHECK_FAILS(chdir("f"), "not a directory");
    while (dup(fd) >= 0) {
    }
    CHECK_FAILS(open("g", O_WRONLY | O_CREAT), "too many open files");
    CHECK(unlink("f") == 0 && unlink("../d") == 0);
}

static void fork_stops_at_the_limit(void) {
    int children = 0;
    int pid = 0;
    for (; (pid = fork()) > 0; children++) {
    }
    if (pid == 0)
        exit(0);
    CHECK_FAILS(pid, "too many processes");
    for (; children > 0; children--)
        CHECK(wait(NULL) > 0);
    CHECK(status_of(spawn(heap_grows_and_shrinks)) == 0);
}

// ---- Damaged programs: copies of /bin/crash, whose `null` faults and so has its tables read ----

static unsigned char image[12 * PAGE];
static long image_bytes;

static void load_image(void) {
    const int fd = open("/bin/crash", O_RDONLY);
    image_bytes = read(fd, image, sizeof image);
    CHECK(image_bytes > 0 && image_bytes < (long)sizeof image && close(fd) == 0);
}

static void save_image(long bytes) {
    const int fd = open("/damaged", O_WRONLY | O_CREAT | O_TRUNC);
    CHECK(write_all(fd, image, bytes) == 0 && close(fd) == 0);
}

static long exec_damaged(void) {
    char* argv[] = {"damaged", "null", NULL};
    return exec("/damaged", argv);
}

static void malformed_programs_are_refused(void) {
    // Offsets in the ELF header, and in the first program header, which follows it.
    enum { WORD = sizeof(long), CLASS = 4, TYPE = 16, MACHINE = 18, ENTRY = 24 };
    enum { SEGMENTS = ENTRY + WORD, SEGMENT_COUNT = 32 + 3 * WORD, FIRST = 40 + 3 * WORD };
    enum { OFFSET = FIRST + WORD, ADDRESS = OFFSET + WORD, FILE_BYTES = ADDRESS + 2 * WORD };
    static const struct {
        int offset, bytes, fill;
    } DAMAGE[] = {
        {0, 1, 0},
        {CLASS, 1, 3 - WORD / 4},
        {TYPE, 1, 3},
        {MACHINE, 1, 40},
        {ENTRY, WORD, 0xff},
        {SEGMENTS, WORD, 0xff},
        {SEGMENT_COUNT, 2, 0},
        {SEGMENT_COUNT, 2, 0xff},
        {OFFSET, WORD, 0xff},
        {ADDRESS, WORD, 0},
        {ADDRESS, WORD, 0xc0},
        {FILE_BYTES, WORD, 0x7f},
        {FILE_BYTES + WORD, WORD, 0xff},
    };
    load_image();
    for (size_t i = 0; i < COUNT_OF(DAMAGE); i++) {
        unsigned char sound[WORD];
        memcpy(sound, image + DAMAGE[i].offset, WORD);
        memset(image + DAMAGE[i].offset, DAMAGE[i].fill, DAMAGE[i].bytes);
        save_image(image_bytes);
        CHECK_FAILS(exec_damaged(), "not a program");
        memcpy(image + DAMAGE[i].offset, sound, WORD);
    }
    for (long bytes = 0; bytes < 1000; bytes += 111) {
        save_image(bytes);
        CHECK_FAILS(exec_damaged(), "not a program");
    }
    CHECK(unlink("/damaged") == 0);
}

// The second half of the file is its line table, its symbols and its section headers.
static void damaged_tables_are_harmless(void) {
    for (uint32_t round = 0, random = 1; round < 12; round++) {
        load_image();
        for (uint32_t i = 0; i < 8 * (round + 1); i++) {
            random = random * 1664525 + 1013904223;
            image[image_bytes - 1 - (random >> 8) % (image_bytes / 2)] = random >> 24;
        }
        save_image(image_bytes);
        const int pid = fork();
        if (pid == 0)
            exit((int)exec_damaged());
        CHECK(status_of(pid) == STATUS_FAULTED);
    }
    CHECK(unlink("/damaged") == 0);
}

// ---- Slow, so only by name ----

static void memory_runs_out(void) {
    char* start = sbrk(0);
    for (long step = 1L << 30; step >= PAGE; step /= 2) {
        while (sbrk(step) != SBRK_FAILED) {
        }
    }
    char* end = sbrk(0);
    CHECK(sbrk((start - end) / 8) == end); // room for a fork, but not for a copy of every page
    const int pid = fork();
    if (pid == 0) {
        for (char* page = start; page < (char*)sbrk(0); page += PAGE)
            *page = 1;
        exit(0);
    }
    CHECK(status_of(pid) == STATUS_FAULTED && *start == 0);
}

#define TEST(function)                                                                             \
    { #function, function }

static const struct {
    const char* name;
    void (*run)(void);
} TESTS[] = {
    TEST(fork_isolates),
    TEST(pipe_keeps_order),
    TEST(kill_reaches_every_wait),
    TEST(heap_grows_and_shrinks),
    TEST(bad_pointers_lose_nothing),
    TEST(paths_and_descriptors),
    TEST(fork_stops_at_the_limit),
    TEST(malformed_programs_are_refused),
    TEST(damaged_tables_are_harmless),
    TEST(memory_runs_out),
};

int main(int argc, char** argv) {
    int ran = 0;
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(TESTS); i++) {
        if (argc > 1 ? strcmp(argv[1], TESTS[i].name) != 0 : TESTS[i].run == memory_runs_out)
            continue;
        const bool passed = status_of(spawn(TESTS[i].run)) == 0;
        printf("%s: %s\n", TESTS[i].name, passed ? "ok" : "FAILED");
        ran++;
        failures += !passed;
    }
    if (ran == 0)
        usage("[a name from iso/user/usertests.c]");
    printf("usertests: %d ran, %d failed\n", ran, failures);
    return failures != 0;
}
