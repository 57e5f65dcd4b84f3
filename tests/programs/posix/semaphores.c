// A bounded buffer with semaphores. Wrong: the consumer takes the guard first.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

enum { SLOTS = 2, ITEMS = 3 };

static sem_t empty, full, guard;
static int slots[SLOTS];

static void* producer(void* unused) {
    for (int i = 0; i < ITEMS; i++) {
        sem_wait(&empty);
        sem_wait(&guard); // stuck
        slots[i % SLOTS] = i * i;
        sem_post(&guard);
        sem_post(&full);
    }
    return unused;
}

int main(void) {
    sem_init(&empty, 0, SLOTS);
    sem_init(&full, 0, 0);
    sem_init(&guard, 0, 1);
    pthread_t thread;
    pthread_create(&thread, NULL, producer, NULL);
    for (int i = 0; i < ITEMS; i++) {
#ifdef WRONG
        sem_wait(&guard);
        sem_wait(&full);
#else
        sem_wait(&full);
        sem_wait(&guard);
#endif
        printf("%d\n", slots[i % SLOTS]);
        sem_post(&guard);
        sem_post(&empty);
    }
    pthread_join(thread, NULL);
}
