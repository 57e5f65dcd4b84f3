// Readers and writers with two semaphores. Wrong: a reader leaves without the guard.
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

static sem_t guard, room;
static int readers, book;

static void* visit(void* number) {
    if (number == NULL) {
        sem_wait(&room);
        book += 2;
        sem_post(&room);
        return NULL;
    }
    sem_wait(&guard);
    if (++readers == 1)
        sem_wait(&room);
    sem_post(&guard);
    assert(book % 2 == 0);
#ifndef WRONG
    sem_wait(&guard);
#endif
    if (--readers == 0) // race
        sem_post(&room);
#ifndef WRONG
    sem_post(&guard);
#endif
    return NULL;
}

int main(void) {
    sem_init(&guard, 0, 1);
    sem_init(&room, 0, 1);
    pthread_t threads[3];
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, visit, (void*)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", book);
}
