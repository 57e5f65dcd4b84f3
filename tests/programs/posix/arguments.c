// Each thread gets a number. Wrong: it gets the address of the loop's variable.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

static void* twice(void* number) {
    return (void*)(intptr_t)(2 * *(int*)number); // race
}

int main(void) {
    pthread_t threads[3];
    int numbers[3];
    for (int i = 0; i < 3; i++) {
        numbers[i] = i;
#ifdef WRONG
        pthread_create(&threads[i], NULL, twice, &i);
#else
        pthread_create(&threads[i], NULL, twice, &numbers[i]);
#endif
    }
    for (int i = 0; i < 3; i++) {
        void* result;
        pthread_join(threads[i], &result);
        printf("%d: %ld\n", numbers[i], (long)(intptr_t)result);
    }
}
