// Each thread averages its neighbours' cells. Wrong: one barrier in each round is missing.
#include <pthread.h>
#include <stdio.h>

enum { CELLS = 3 };

static pthread_barrier_t barrier;
static double cells[CELLS] = {1, 10, 100};

static void* relax(void* number) {
    const long me = (long)number;
    for (int round = 0; round < 2; round++) {
        const double mean = (cells[(me + 1) % CELLS] + cells[(me + 2) % CELLS]) / 2;
        pthread_barrier_wait(&barrier);
        cells[me] = mean; // race
#ifndef WRONG
        pthread_barrier_wait(&barrier);
#endif
    }
    return NULL;
}

int main(void) {
    pthread_barrier_init(&barrier, NULL, CELLS);
    pthread_t threads[CELLS];
    for (long i = 0; i < CELLS; i++)
        pthread_create(&threads[i], NULL, relax, (void*)i);
    for (int i = 0; i < CELLS; i++)
        pthread_join(threads[i], NULL);
    printf("%.3f %g %e\n", cells[0], cells[1], cells[2]);
}
