// A parallel sum of doubles. Wrong: the last part runs one past the end.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTS = 4, EACH = 50 };

static double* terms;
static double sums[PARTS];

static void* add_part(void* number) {
    const long part = (long)number;
    double sum = 0;
#ifdef WRONG
    for (long i = part * EACH; i <= (part + 1) * EACH; i++)
#else
    for (long i = part * EACH; i < (part + 1) * EACH; i++)
#endif
        sum += terms[i]; // out-of-bounds
    sums[part] = sum;
    return NULL;
}

int main(void) {
    terms = malloc(PARTS * EACH * sizeof *terms);
    for (int i = 0; i < PARTS * EACH; i++)
        terms[i] = 6.0 / (i + 1) / (i + 1);
    pthread_t threads[PARTS];
    for (long i = 0; i < PARTS; i++)
        pthread_create(&threads[i], NULL, add_part, (void*)i);
    for (int i = 0; i < PARTS; i++)
        pthread_join(threads[i], NULL);
    printf("%.15f\n", sums[0] + sums[1] + sums[2] + sums[3]);
    free(terms);
}
