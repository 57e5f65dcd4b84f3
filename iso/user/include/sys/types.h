// The types that several of these headers share. docs/posix.md lists what the library has.
#pragma once

#include <stddef.h>

typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t;
typedef long time_t;
typedef long clock_t;
typedef long suseconds_t;
typedef int clockid_t;
typedef int pid_t;
typedef unsigned mode_t;
typedef unsigned useconds_t;
typedef unsigned char u_char;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long pthread_t;
