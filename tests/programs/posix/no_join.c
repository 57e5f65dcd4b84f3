// The first thread reads a result. Wrong: it sleeps in place of the join.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static long product = 1;

static void* multiply(void* unused) {
    for (int i = 2; i <= 5; i++)
        product *= i;
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, multiply, NULL);
#ifdef WRONG
    usleep(20000);
#else
    pthread_join(thread, NULL);
#endif
    printf("%ld\n", product); // race
}
