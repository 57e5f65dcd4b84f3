// A function that locks calls another. Wrong: the mutex is not recursive.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock;

static int depth(int left) {
    pthread_mutex_lock(&lock); // stuck
    const int below = left > 0 ? depth(left - 1) : 0;
    pthread_mutex_unlock(&lock);
    return below + 1;
}

static void* try_it(void* unused) {
    printf("%s\n", pthread_mutex_trylock(&lock) != 0 ? "busy" : "free");
    return unused;
}

int main(void) {
    pthread_mutexattr_t how;
    pthread_mutexattr_init(&how);
#ifndef WRONG
    pthread_mutexattr_settype(&how, PTHREAD_MUTEX_RECURSIVE);
#endif
    pthread_mutex_init(&lock, &how);
    printf("%d\n", depth(3));
    pthread_mutex_lock(&lock);
    pthread_t threads[1];
    for (long i = 0; i < 1; i++)
        pthread_create(&threads[i], NULL, try_it, (void*)i);
    for (int i = 0; i < 1; i++)
        pthread_join(threads[i], NULL);
    pthread_mutex_unlock(&lock);
}
