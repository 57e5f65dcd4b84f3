// One waiter and one signal. Wrong: `if`, which only a spurious wakeup can show.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int answer;

static void* child(void* unused) {
    pthread_mutex_lock(&lock);
    answer = 42;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, child, NULL);
    pthread_mutex_lock(&lock);
#ifdef WRONG
    if (answer == 0)
#else
    while (answer == 0)
#endif
        pthread_cond_wait(&changed, &lock);
    assert(answer == 42); // failed
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    printf("%d\n", answer);
}
