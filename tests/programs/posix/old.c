/* C as it was written in 1989, and with some of the names that the library has too. */
#include <pthread.h>
#include <stdio.h>

int read, atoi;

twice(value)
int value;
{
    return 2 * value;
}

void* work(number)
void* number;
{
    read = twice((long)number);
}

main()
{
    pthread_t thread;
    pthread_create(&thread, NULL, (void*)&work, (void*)21L);
    pthread_join(thread, NULL);
    printf("%d %d %d\n", read, atoi, abs(-3));
    exit(0);
}
