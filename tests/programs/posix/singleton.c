// A table is made at its first use, and each thread has a key. Wrong: double-checked locking.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static pthread_spinlock_t lock;
static int* table;
static atomic_int destroyed;
static _Thread_local int calls = 10;

static void destroy(void* value) {
    destroyed += *(int*)value;
    free(value);
}

static void make_key(void) {
    pthread_key_create(&key, destroy);
}

static void* use(void* number) {
    pthread_once(&once, make_key);
    int* mine = malloc(sizeof *mine);
    *mine = ++calls + (int)(long)number;
    pthread_setspecific(key, mine);
#ifdef WRONG
    if (table != NULL) // race
        return NULL;
#endif
    pthread_spin_lock(&lock);
    if (table == NULL)
        table = calloc(4, sizeof *table);
    pthread_spin_unlock(&lock);
    assert(pthread_getspecific(key) == mine);
    return NULL;
}

int main(void) {
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, use, (void*)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d %d\n", destroyed, calls);
    free(table);
}
