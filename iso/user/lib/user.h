// Darter's own short way into the C library: the system calls as they are, and a few aids. A
// program may include the standard headers of iso/user/include/ instead.
#pragma once

#include <stdbool.h>

#include "system_calls.h"

enum { STDIN, STDOUT, STDERR };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// ---- string.c ----

void* memcpy(void* to, const void* from, size_t bytes);
void* memmove(void* to, const void* from, size_t bytes);
void* memset(void* to, int value, size_t bytes);
int memcmp(const void* a, const void* b, size_t bytes);
size_t strlen(const char* text);
int strcmp(const char* a, const char* b);
char* strcpy(char* to, const char* from);
char* strchr(const char* text, int wanted);
char* strstr(const char* text, const char* wanted);

// ---- print.c ----

__attribute__((format(printf, 1, 2))) int printf(const char* format, ...);
__attribute__((format(printf, 2, 3))) int dprintf(int fd, const char* format, ...);
__attribute__((format(printf, 3, 4))) int snprintf(char* to, size_t bytes, const char* format, ...);

// ---- io.c ----

// The words for a system call's negative result. The next call overwrites them.
const char* strerror(long result) __asm__("error_text");

// Whether `result` is an error. If so, prints "PROGRAM: WHAT: the reason".
bool failed(long result, const char* what);

// Prints "usage: PROGRAM ARGUMENTS", and exits with status 2.
_Noreturn void usage(const char* arguments);

// Goes on after a short write. Returns 0, or the error.
long write_all(int fd, const void* from, size_t bytes);

// Reads up to and including a newline, or `bytes` - 1 characters, and terminates them. Returns how
// many there are, which is 0 at the end of the file.
long read_line(int fd, char* line, size_t bytes);

// Calls `use` with each file of a null-terminated list open, or with STDIN if the list is empty.
// `use` returns a negative result if it fails. Returns 1 if anything failed, and otherwise 0.
int for_each_input(char** paths, long (*use)(int fd, const char* path));

// The value of a string of decimal digits, or -1 if it is anything else or does not fit.
int parse_count(const char* text);
#define LARGEST_COUNT "2147483647"

// ---- malloc.c ----

void* malloc(size_t bytes);
void free(void* memory);

// ---- start.c ----

extern const char* program_name;
