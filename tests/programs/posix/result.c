// A thread returns a struct. Wrong: that lies on its stack.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct range {
    int least, most;
};

static void* measure(void* unused) {
    struct range range = {3, 9};
#ifdef WRONG
    pthread_exit(&range);
#endif
    struct range* copy = malloc(sizeof *copy);
    *copy = range;
    return unused == NULL ? copy : NULL;
}

int main(void) {
    pthread_t thread;
    void* result;
    pthread_create(&thread, NULL, measure, NULL);
    pthread_join(thread, &result);
    printf("%d\n", ((struct range*)result)->most); // use-after-free
}
