// Every clock counts from the boot, in whole microseconds.
#pragma once

#include <sys/types.h>

#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4
#define CLOCKS_PER_SEC 1000000L
#define TIME_UTC 1

struct timespec {
    time_t tv_sec;
    long tv_nsec;
};

time_t time(time_t* also);
clock_t clock(void);
double difftime(time_t later, time_t earlier);
int clock_gettime(clockid_t clock, struct timespec* now);
int timespec_get(struct timespec* now, int base);
int nanosleep(const struct timespec* duration, struct timespec* left);
