// How a program and its threads begin, and how it ends.

#include <stdlib.h>
#include <string.h>

#include "kernel/proc/abi.h"
#include "libc.h"

enum { PAGE_BYTES = 4096, MOST_AT_EXIT = 32 };

int main(int argc, char** argv, char** environment);

// user.ld defines these. The last two are numbers, and not addresses.
extern void (*const libc_constructors[])(void), (*const libc_constructors_end[])(void);
extern const char libc_data[], libc_tdata_end[], libc_tls_alignment[], libc_tls_bytes[];

const char* program_name;
struct libc_thread libc_threads[MAX_USER_THREADS];
_Thread_local struct libc_thread* libc_self = libc_threads;
unsigned libc_other_threads;
uintptr_t libc_memory_end;

static int argument_count;
static char** arguments;
static void (*at_exit[MOST_AT_EXIT])(void);
static int at_exit_count;

// The compiler finds each variable below the thread pointer, at which it expects that same pointer.
// Until that is set, nothing may use libc_self, and so not memcpy() either.
void libc_begin_thread(struct libc_thread* self, void (*function)(void)) {
    const size_t bytes = (uintptr_t)libc_tls_bytes;
    const size_t alignment = (uintptr_t)libc_tls_alignment;
    char room[bytes + alignment + sizeof(void*)];
    char* start = room + -(uintptr_t)room % alignment;
    for (size_t i = 0; i < bytes; i++)
        start[i] = libc_data + i < libc_tdata_end ? libc_data[i] : 0;
    *(void**)(start + bytes) = start + bytes;
    CALL(thread_pointer, start + bytes);

    libc_self = self;
    self->stack = self->stack_end = (uintptr_t)room;
    self->shared_from = (uintptr_t)__builtin_frame_address(0);
    function();
    __builtin_unreachable();
}

static void run_main(void) {
    if (libc_check_start != NULL)
        libc_check_start();
    for (void (*const* next)(void) = libc_constructors; next != libc_constructors_end; next++)
        (*next)();
    exit(main(argument_count, arguments, arguments + argument_count));
}

// The kernel starts a program here, as if it had called this function. The arguments lie in the
// last page of the address space.
void _start(int argc, char** argv) {
    program_name = argc > 0 ? argv[0] : "";
    argument_count = argc;
    arguments = argv;
    libc_memory_end = ((uintptr_t)argv / PAGE_BYTES + 1) * PAGE_BYTES;
    libc_threads[0].id = MAX_USER_THREADS;
    libc_begin_thread(&libc_threads[0], run_main);
}

int atexit(void (*function)(void)) {
    if (at_exit_count == MOST_AT_EXIT)
        return -1;
    at_exit[at_exit_count++] = function;
    return 0;
}

void exit(int status) {
    while (at_exit_count > 0)
        at_exit[--at_exit_count]();
    _Exit(status);
}

void _Exit(int status) {
    // After main() has returned, the nearest place in the program is that function.
    REPORT(.step = STEP_EXIT, .event = REPORT_EXIT, .value = status & 0xff,
           .callers = {(uintptr_t)main + 1});
    CALL(exit, status);
    __builtin_unreachable();
}
