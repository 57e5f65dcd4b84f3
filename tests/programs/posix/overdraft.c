// Two withdrawals. Wrong: the balance is tested in one hold, and changed in another.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int balance = 100;

static void* withdraw(void* unused) {
    pthread_mutex_lock(&lock);
    const int has_enough = balance >= 70;
#ifdef WRONG
    pthread_mutex_unlock(&lock);
    pthread_mutex_lock(&lock);
#endif
    if (has_enough)
        balance -= 70;
    assert(balance >= 0); // failed
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, withdraw, (void*)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", balance);
}
