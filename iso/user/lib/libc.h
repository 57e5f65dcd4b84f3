// What the library's own files share. These names start with libc_, to keep out of a program's way.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "call.h"
#include "kernel/proc/report_abi.h"
#include "kernel/proc/thread_abi.h"

enum { STATUS_ABORTED = 134 }; // as a Unix shell tells of abort()

// ---- start.c ----

struct libc_thread {
    unsigned id; // its pthread_t, or 0 if its number is free
    bool is_detached;
    bool has_joiner;
    bool has_ended;
    void* (*function)(void*);
    void* value; // its argument, and then its result

    // For the checker. Its variables lie from `stack` to `stack_end`, as far as was last seen, and
    // other threads may know of those from `shared_from` up.
    uintptr_t stack;
    uintptr_t stack_end;
    uintptr_t shared_from;
};

extern struct libc_thread libc_threads[MAX_USER_THREADS]; // by number
extern _Thread_local struct libc_thread* libc_self;
extern unsigned libc_other_threads; // that have been started, and not yet joined
extern uintptr_t libc_memory_end;

// Sets the calling thread's thread-local variables up on its stack, and calls `function`.
_Noreturn void libc_begin_thread(struct libc_thread* self, void (*function)(void));

// ---- futex.c: locks for the library itself, which the trace and the checker do not see ----

// Returns true if the lock was free. A thread that has slept for it must say so.
bool libc_try(int* lock, bool has_slept);
// Returns false if the lock has become free, and otherwise the caller is to sleep while it is 2.
bool libc_prepare_sleep(int* lock);
// Returns whether the caller must wake a sleeper.
bool libc_give(int* lock);

void libc_lock(int* lock);
void libc_unlock(int* lock);

// ---- report.c ----

extern bool libc_is_checked;

// Until it starts a thread, and after it has joined them all, a program can have no race.
static inline bool libc_is_watched(void) {
    return libc_is_checked && __atomic_load_n(&libc_other_threads, __ATOMIC_RELAXED) != 0;
}

// Adds the program's callers, and tells the kernel what it wants to know. True for ANSWER_TWIST.
bool libc_report(struct ProgramReport* report);
#define REPORT(...) libc_report(&(struct ProgramReport){__VA_ARGS__})

// Ends a checked program that has broken a rule of the library's. `what` is a string literal.
void libc_misuse(const char* what);

// Whether it is a variable in one of the library's own frames.
bool libc_is_librarys(const void* address);
// Whether it is in one of the program's own global variables.
bool libc_is_global(const volatile void* address);

// ---- check/, which is linked only into a checked program ----

#define CHECK_HOOK(name, ...) (libc_is_checked ? libc_check_##name(__VA_ARGS__) : (void)0)

__attribute__((weak)) void libc_check_start(void);
// The library is about to use these bytes for the program.
__attribute__((weak)) void libc_check_reads(const void* start, size_t bytes);
__attribute__((weak)) void libc_check_writes(const void* start, size_t bytes);
// The same for a lock, which is no place to switch.
__attribute__((weak)) void libc_check_uses_lock(const void* start, size_t bytes);
// Only whether they are in bounds.
__attribute__((weak)) void libc_check_bounds(const volatile void* start, size_t bytes, bool writes);
// umtx_sleep() has read this value.
__attribute__((weak)) void libc_check_peeked(const volatile void* word, int value);
__attribute__((weak)) void* libc_check_malloc(size_t alignment, size_t bytes);
__attribute__((weak)) void libc_check_free(void* memory);
__attribute__((weak)) size_t libc_check_size(const void* memory);

// ---- malloc.c: the heap itself, with no checks ----

extern int libc_heap_lock;

void* libc_allocate(size_t alignment, size_t bytes);
void libc_free(void* memory);
// How many bytes may be used.
size_t libc_size(const void* memory);

// ---- print.c ----

// Takes the l, hh or the like from a conversion, and gives the size of the integer that it means.
size_t libc_take_size(const char** format);

// The body of a function that passes its arguments after `last` on to `call`, as `list`.
#define RETURN_WITH_LIST(last, call)                                                               \
    va_list list;                                                                                  \
    va_start(list, last);                                                                          \
    const int result = (call);                                                                     \
    va_end(list);                                                                                  \
    return result

// ---- errno.c ----

// Gives a system call's result, or sets errno and gives -1.
long libc_result(long result);

// ---- time.c ----

struct timespec;
// Sleeps while `*word` is `value`. False if the deadline, which may be null, has passed.
bool libc_sleep(int* word, int value, const struct timespec* deadline);
// `count` is 0 for all.
void libc_wake(int* word, int count);
