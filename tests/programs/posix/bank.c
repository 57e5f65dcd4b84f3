// Transfers between accounts. Wrong: the locks are taken in the order of the transfer.
#include <pthread.h>
#include <stdio.h>

struct account {
    pthread_mutex_t lock;
    int balance;
};

static struct account accounts[2] = {{PTHREAD_MUTEX_INITIALIZER, 100}, {PTHREAD_MUTEX_INITIALIZER, 100}};

static void transfer(struct account* from, struct account* to, int amount) {
#ifdef WRONG
    pthread_mutex_lock(&from->lock);
    pthread_mutex_lock(&to->lock); // lock-order
#else
    pthread_mutex_lock(&(from < to ? from : to)->lock);
    pthread_mutex_lock(&(from < to ? to : from)->lock);
#endif
    from->balance -= amount;
    to->balance += amount;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}

static void* teller(void* number) {
    const long me = (long)number;
    transfer(&accounts[me], &accounts[1 - me], 10 + 20 * me);
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, teller, (void*)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d %d\n", accounts[0].balance, accounts[1].balance);
}
