// The clock, and sleeping.

#include <errno.h>
#include <sys/time.h>
#include <sys/umtx.h>
#include <unistd.h>

#include "libc.h"

enum { MILLION = 1000000 };

// In microseconds.
static int64_t now(void) {
    int64_t microseconds = 0;
    CALL(clock, &microseconds);
    return microseconds;
}

// Under the explorer, time passes only for a program that looks.
static int64_t look_at_clock(void) {
    REPORT(.event = REPORT_CLOCK);
    return now();
}

static int64_t in_microseconds(const struct timespec* time) {
    return (int64_t)time->tv_sec * MILLION + (time->tv_nsec + 999) / 1000;
}

bool libc_sleep(int* word, int value, const struct timespec* deadline) {
    const int64_t left = deadline != NULL ? in_microseconds(deadline) - now() : 0;
    if (deadline != NULL && left <= 0)
        return false;
    REPORT(.event = REPORT_SLEEP, .address = (uintptr_t)word);
    const long result = CALL(umtx_sleep, word, value, left < INT32_MAX ? left : INT32_MAX);
    return result == 0 || deadline == NULL || now() < in_microseconds(deadline);
}

void libc_wake(int* word, int count) {
    if (libc_is_watched())
        REPORT(.event = REPORT_WAKEUP, .address = (uintptr_t)word);
    CALL(umtx_wakeup, word, count);
}

int umtx_sleep(const volatile void* word, int value, int microseconds) {
    CHECK_HOOK(bounds, word, sizeof value, false);
    REPORT(.step = STEP_ATOMIC, .address = (uintptr_t)word, .bytes = sizeof value);
    const int seen = *(const volatile int*)word;
    CHECK_HOOK(peeked, word, seen);
    if (seen == value && REPORT(.event = REPORT_MAY_WAKE))
        return 0;
    if (seen == value)
        REPORT(.event = REPORT_SLEEP, .address = (uintptr_t)word);
    return (int)libc_result(CALL(umtx_sleep, word, value, microseconds));
}

int umtx_wakeup(const volatile void* word, int count) {
    REPORT(.step = STEP_WAKEUP, .event = REPORT_WAKEUP, .address = (uintptr_t)word);
    return (int)libc_result(CALL(umtx_wakeup, word, count));
}

static void sleep_for(int64_t microseconds) {
    static _Thread_local int never_woken;
    const int64_t end = now() + (microseconds > 0 ? microseconds : 1);
    const struct timespec deadline = {(time_t)(end / MILLION), (long)(end % MILLION * 1000)};
    while (libc_sleep(&never_woken, 0, &deadline)) {
    }
}

int nanosleep(const struct timespec* duration, struct timespec* left) {
    (void)left; // no sleep is ever cut short
    CHECK_HOOK(reads, duration, sizeof *duration);
    if (duration->tv_sec < 0 || duration->tv_nsec < 0 || duration->tv_nsec >= 1000L * MILLION) {
        errno = EINVAL;
        return -1;
    }
    sleep_for(in_microseconds(duration));
    return 0;
}

int usleep(useconds_t microseconds) {
    sleep_for(microseconds);
    return 0;
}

unsigned sleep(unsigned seconds) {
    sleep_for((int64_t)seconds * MILLION);
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec* now) {
    (void)clock;
    CHECK_HOOK(writes, now, sizeof *now);
    const int64_t time = look_at_clock();
    *now = (struct timespec){(time_t)(time / MILLION), (long)(time % MILLION * 1000)};
    return 0;
}

int timespec_get(struct timespec* now, int base) {
    clock_gettime(CLOCK_REALTIME, now);
    return base;
}

int gettimeofday(struct timeval* now, void* zone) {
    (void)zone;
    CHECK_HOOK(writes, now, sizeof *now);
    const int64_t time = look_at_clock();
    *now = (struct timeval){(time_t)(time / MILLION), (suseconds_t)(time % MILLION)};
    return 0;
}

time_t time(time_t* also) {
    const time_t seconds = (time_t)(look_at_clock() / MILLION);
    if (also != NULL) {
        CHECK_HOOK(writes, also, sizeof *also);
        *also = seconds;
    }
    return seconds;
}

clock_t clock(void) {
    return (clock_t)look_at_clock();
}

double difftime(time_t later, time_t earlier) {
    return (double)later - (double)earlier;
}
