// A barrier made of a condition. Wrong: it cannot be used twice.
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_here = PTHREAD_COND_INITIALIZER;
static int waiting, rounds;

static void barrier(void) {
    pthread_mutex_lock(&lock);
    const int round = rounds;
    if (++waiting == THREADS) {
        waiting = 0;
        rounds++;
        pthread_cond_broadcast(&all_here);
    }
#ifdef WRONG
    while (waiting != 0 && round >= 0)
#else
    while (rounds == round)
#endif
        pthread_cond_wait(&all_here, &lock); // stuck
    pthread_mutex_unlock(&lock);
}

static void* work(void* unused) {
    barrier();
    barrier();
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void*)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", rounds);
}
