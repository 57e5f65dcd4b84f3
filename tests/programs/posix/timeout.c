// A wait with a time-out, for a detached thread. Wrong: the time-out is taken for an answer.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;
static const char* answer;

static void* server(void* unused) {
    usleep(1000);
    pthread_mutex_lock(&lock);
    answer = "yes";
    pthread_cond_signal(&answered);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_attr_t how;
    pthread_attr_init(&how);
    pthread_attr_setdetachstate(&how, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    pthread_create(&thread, &how, server, NULL);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1;
    pthread_mutex_lock(&lock);
    while (answer == NULL && pthread_cond_timedwait(&answered, &lock, &deadline) != ETIMEDOUT) {
    }
#ifndef WRONG
    while (answer == NULL)
        pthread_cond_wait(&answered, &lock);
#endif
    printf("%c\n", answer[0]); // undefined
    pthread_mutex_unlock(&lock);
}
