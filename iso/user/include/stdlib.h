// Memory, numbers and the program's end. The random numbers are the same as on Linux.
#pragma once

#include <sys/types.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define alloca(bytes) __builtin_alloca(bytes)

void* malloc(size_t bytes);
void* calloc(size_t count, size_t size);
void* realloc(void* memory, size_t bytes);
void* aligned_alloc(size_t alignment, size_t bytes);
int posix_memalign(void** memory, size_t alignment, size_t bytes);
void free(void* memory);

_Noreturn void exit(int status);
_Noreturn void _Exit(int status);
_Noreturn void abort(void);
int atexit(void (*function)(void));
char* getenv(const char* name);

int atoi(const char* text);
long atol(const char* text);
long long atoll(const char* text);
double atof(const char* text);
long strtol(const char* text, char** end, int base);
long long strtoll(const char* text, char** end, int base);
unsigned long strtoul(const char* text, char** end, int base);
unsigned long long strtoull(const char* text, char** end, int base);
float strtof(const char* text, char** end);
double strtod(const char* text, char** end);
long double strtold(const char* text, char** end);
int abs(int value);
long labs(long value);
long long llabs(long long value);

int rand(void);
void srand(unsigned seed);
int rand_r(unsigned* seed);
long random(void);
void srandom(unsigned seed);
double drand48(void);
double erand48(unsigned short state[3]);
long lrand48(void);
void srand48(long seed);

void qsort(void* items, size_t count, size_t size, int (*compare)(const void*, const void*));
void* bsearch(const void* key, const void* items, size_t count, size_t size,
              int (*compare)(const void*, const void*));
