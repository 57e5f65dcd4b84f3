// A flag says that data is ready. Wrong: its store is relaxed.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static atomic_int is_ready;
static char message[16];

static void* writer(void* unused) {
    strcpy(message, "hello");
#ifdef WRONG
    atomic_store_explicit(&is_ready, 1, memory_order_relaxed);
#else
    atomic_store_explicit(&is_ready, 1, memory_order_release);
#endif
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, writer, NULL);
    while (!atomic_load_explicit(&is_ready, memory_order_acquire)) {
    }
    printf("%s\n", message); // race
    pthread_join(thread, NULL);
}
