// A bounded buffer with two conditions. Wrong: a consumer trusts its wakeup.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>

enum { SLOTS = 2, ITEMS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t not_full = PTHREAD_COND_INITIALIZER, not_empty = PTHREAD_COND_INITIALIZER;
static int slots[SLOTS], count, next_in, next_out, sum;

static void* consumer(void* unused) {
    for (int i = 0; i < ITEMS / 2; i++) {
        pthread_mutex_lock(&lock);
#ifdef WRONG
        if (count == 0)
#else
        while (count == 0)
#endif
            pthread_cond_wait(&not_empty, &lock);
        assert(count > 0); // failed
        sum += slots[next_out++ % SLOTS];
        count--;
        pthread_cond_signal(&not_full);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(void) {
    pthread_t one, other;
    pthread_create(&one, NULL, consumer, NULL);
    pthread_create(&other, NULL, consumer, NULL);
    for (int item = 1; item <= ITEMS; item++) {
        pthread_mutex_lock(&lock);
        while (count == SLOTS)
            pthread_cond_wait(&not_full, &lock);
        slots[next_in++ % SLOTS] = item;
        count++;
        pthread_cond_signal(&not_empty);
        pthread_mutex_unlock(&lock);
    }
    pthread_join(one, NULL);
    pthread_join(other, NULL);
    printf("%d\n", sum);
}
