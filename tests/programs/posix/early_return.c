// A search under a lock. Wrong: one path unlocks twice.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int winner = -1;

static void* claim(void* number) {
    pthread_mutex_lock(&lock);
    if (winner >= 0) {
        pthread_mutex_unlock(&lock);
#ifndef WRONG
        return NULL;
#endif
    } else {
        winner = (int)(long)number;
    }
    pthread_mutex_unlock(&lock); // undefined
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, claim, (void*)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", winner >= 0);
}
