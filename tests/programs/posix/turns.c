// Two threads wait for their turns. Wrong: a signal is trusted to wake the first waiter.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER, arrived = PTHREAD_COND_INITIALIZER;
static int tickets, serving = -1;

static void serve_next(void) {
    serving++;
#ifdef WRONG
    pthread_cond_signal(&changed);
#else
    pthread_cond_broadcast(&changed);
#endif
}

static void* customer(void* unused) {
    pthread_mutex_lock(&lock);
    const int ticket = tickets++;
    pthread_cond_signal(&arrived);
    while (serving != ticket)
        pthread_cond_wait(&changed, &lock); // stuck
    printf("%d\n", ticket);
    serve_next();
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t one, other;
    pthread_create(&one, NULL, customer, NULL);
    pthread_create(&other, NULL, customer, NULL);
    pthread_mutex_lock(&lock);
    while (tickets < 2)
        pthread_cond_wait(&arrived, &lock);
    serve_next();
    pthread_mutex_unlock(&lock);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
}
