// 128 threads take a ticket each. Wrong: the last two skip the lock.
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 128 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

static void* add(void* number) {
#ifdef WRONG
    if ((long)number >= THREADS - 2)
        return (void*)total++; // race
#endif
    pthread_mutex_lock(&lock);
    total += (long)number;
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add, (void*)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", total);
}
