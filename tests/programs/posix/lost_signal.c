// A parent waits for its child. Wrong: no variable remembers the signal.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static int is_done;

static void* child(void* unused) {
    pthread_mutex_lock(&lock);
    is_done = 1;
    pthread_cond_signal(&finished);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, child, NULL);
    pthread_mutex_lock(&lock);
#ifndef WRONG
    while (!is_done)
#endif
        pthread_cond_wait(&finished, &lock); // stuck
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    printf("done\n");
}
