// A table under a reader-writer lock. Wrong: a reader counts its hits.
#include <pthread.h>
#include <stdio.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static int table[4], hits;

static void* use(void* number) {
    pthread_rwlock_wrlock(&lock);
    table[(long)number] = 7;
    pthread_rwlock_unlock(&lock);
    pthread_rwlock_rdlock(&lock);
    const int found = table[(long)number] == 7;
#ifndef WRONG
    pthread_rwlock_unlock(&lock);
    pthread_rwlock_wrlock(&lock);
#endif
    hits += found; // race
    pthread_rwlock_unlock(&lock);
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, use, (void*)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", hits);
}
