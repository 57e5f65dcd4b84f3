// A helper is left running as the program ends. Wrong: it can see the table freed.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int* table;

static void* helper(void* unused) {
    pthread_mutex_lock(&lock);
    if (table != NULL)
        table[0]++; // use-after-free
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    table = malloc(sizeof *table);
    *table = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, helper, NULL);
    pthread_detach(thread);
    pthread_mutex_lock(&lock);
    free(table);
#ifndef WRONG
    table = NULL;
#endif
    pthread_mutex_unlock(&lock);
    printf("bye\n");
}
