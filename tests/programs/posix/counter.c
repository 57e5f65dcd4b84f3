// Three threads each take a mutex six times. Wrong: one of them does not.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int counter;

static void* count(void* number) {
    for (int i = 0; i < 6; i++) {
#ifdef WRONG
        if (number == NULL) {
            counter++; // race
            continue;
        }
#endif
        pthread_mutex_lock(&lock);
        counter++;
        pthread_mutex_unlock(&lock);
    }
    return number;
}

int main(void) {
    pthread_t threads[3];
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, count, (void*)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", counter);
}
