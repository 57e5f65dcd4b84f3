// Five philosophers, of whom a footman seats four. Wrong: he seats all.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

enum { PLACES = 5 };

static pthread_mutex_t forks[PLACES];
static sem_t seats;
static int meals[PLACES];

static void* philosopher(void* number) {
    const long me = (long)number;
    sem_wait(&seats);
    pthread_mutex_lock(&forks[me]);
    pthread_mutex_lock(&forks[(me + 1) % PLACES]); // lock-order
    meals[me]++;
    pthread_mutex_unlock(&forks[(me + 1) % PLACES]);
    pthread_mutex_unlock(&forks[me]);
    sem_post(&seats);
    return NULL;
}

int main(void) {
#ifdef WRONG
    sem_init(&seats, 0, PLACES);
#else
    sem_init(&seats, 0, PLACES - 1);
#endif
    for (int i = 0; i < PLACES; i++)
        pthread_mutex_init(&forks[i], NULL);
    pthread_t threads[PLACES];
    for (long i = 0; i < PLACES; i++)
        pthread_create(&threads[i], NULL, philosopher, (void*)i);
    for (int i = 0; i < PLACES; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < PLACES; i++)
        printf("%d ate %d\n", i, meals[i]);
}
