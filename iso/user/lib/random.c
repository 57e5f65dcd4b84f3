// Random numbers. The recurrences are those of the GNU C library and of POSIX, so a seed gives the
// same numbers here as on Linux.

#include <stdlib.h>

#include "libc.h"

enum { LONG_LAG = 31, SHORT_LAG = 3, WARM_UP = 10 * LONG_LAG };

// Which thread gets which number depends on their order, so each use is a place to switch. It
// orders nothing else.
static struct {
    unsigned uses;
    int lock;
    bool has_seed;
    unsigned oldest;
    uint32_t latest[LONG_LAG];
    unsigned short state48[3];
} shared;

static void begin_use(void) {
    REPORT(.step = STEP_SYNC, .address = (uintptr_t)&shared);
    libc_lock(&shared.lock);
    shared.uses++;
}

// Each number is the sum of those that came 31 and 3 before it.
static long next_number(void) {
    const unsigned oldest = shared.oldest;
    shared.oldest = (oldest + 1) % LONG_LAG;
    return (shared.latest[oldest] += shared.latest[(oldest + LONG_LAG - SHORT_LAG) % LONG_LAG]) >>
           1;
}

static void set_seed(unsigned seed) {
    int64_t value = seed != 0 ? (int32_t)seed : 1;
    for (int i = 0; i < LONG_LAG; i++) {
        shared.latest[i] = (uint32_t)value;
        value = (value * 16807 % RAND_MAX + RAND_MAX) % RAND_MAX;
    }
    shared.oldest = SHORT_LAG;
    shared.has_seed = true;
    for (int i = 0; i < WARM_UP; i++)
        next_number();
}

void srandom(unsigned seed) {
    begin_use();
    set_seed(seed);
    libc_unlock(&shared.lock);
}

long random(void) {
    begin_use();
    if (!shared.has_seed)
        set_seed(1);
    const long number = next_number();
    libc_unlock(&shared.lock);
    return number;
}

void srand(unsigned seed) {
    srandom(seed);
}

int rand(void) {
    return (int)random();
}

// It takes 11, 10 and 10 bits from three steps of the C standard's example.
int rand_r(unsigned* seed) {
    CHECK_HOOK(writes, seed, sizeof *seed);
    unsigned number = 0;
    for (int step = 0; step < 3; step++) {
        *seed = *seed * 1103515245 + 12345;
        number = number << 10 ^ (*seed >> 16) % (step == 0 ? 2048 : 1024);
    }
    return (int)number;
}

static uint64_t step48(unsigned short state[3]) {
    const uint64_t old = (uint64_t)state[2] << 32 | (uint64_t)state[1] << 16 | state[0];
    const uint64_t next = (old * 0x5deece66d + 11) % (1ULL << 48);
    for (int i = 0; i < 3; i++)
        state[i] = (unsigned short)(next >> 16 * i);
    return next;
}

static uint64_t shared_step48(void) {
    begin_use();
    const uint64_t next = step48(shared.state48);
    libc_unlock(&shared.lock);
    return next;
}

double erand48(unsigned short state[3]) {
    CHECK_HOOK(writes, state, 3 * sizeof *state);
    return (double)step48(state) / (1ULL << 48);
}

double drand48(void) {
    return (double)shared_step48() / (1ULL << 48);
}

long lrand48(void) {
    return (long)(shared_step48() >> 17);
}

void srand48(long seed) {
    begin_use();
    shared.state48[0] = 0x330e;
    shared.state48[1] = (unsigned short)seed;
    shared.state48[2] = (unsigned short)(seed >> 16);
    libc_unlock(&shared.lock);
}
