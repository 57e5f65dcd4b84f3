// Peterson's lock, with atomics. Wrong: the turn is given before the wish is made known.
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int wants[2], turn;
static int counter;

static void* enter(void* number) {
    const int me = (int)(long)number;
#ifdef WRONG
    atomic_store(&turn, 1 - me);
    atomic_store(&wants[me], 1);
#else
    atomic_store(&wants[me], 1);
    atomic_store(&turn, 1 - me);
#endif
    while (atomic_load(&wants[1 - me]) && atomic_load(&turn) != me)
        sched_yield();
    counter++; // race
    atomic_store(&wants[me], 0);
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, enter, (void*)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", counter);
}
