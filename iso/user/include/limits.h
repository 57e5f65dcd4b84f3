// The compiler's own limits.h has the limits of the integers, and includes this one.
#pragma once

#define PATH_MAX 512
#define NAME_MAX 255
#define LINE_MAX 2048
#define PTHREAD_KEYS_MAX 128
#define PTHREAD_STACK_MIN 16384
#define SEM_VALUE_MAX 2147483647
