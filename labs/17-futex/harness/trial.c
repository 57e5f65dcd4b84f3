// `exec trial MODE` uses the locks of locks.h. What its threads share is plain data, so a lock that
// lets in one too many shows as a race.
//
//     count2, count3   so many threads add to a total
//     relay            two threads pass a baton to and fro, with signals; this is the default
//     tickets          two threads wait, and each gets a signal
//     gate             two threads wait, and a broadcast opens the gate
//     naps             three threads wait long, for the mutex and then for the condition
//     quiet            after `naps`, one thread uses both, between two calls of getpid()

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "locks.h"

enum { MOST_THREADS = 3, ROUNDS = 2, NAP = 5000 };

static struct mutex mutex;
static struct condition changed;
static int total, holder, tickets;

static void* add(void* rounds) {
    for (long i = 0; i < (long)rounds; i++) {
        mutex_lock(&mutex);
        total++;
        mutex_unlock(&mutex);
    }
    return NULL;
}

static void* run_leg(void* second) {
    const int me = second != NULL;
    mutex_lock(&mutex);
    for (int round = 0; round < ROUNDS; round++) {
        while (holder != me)
            condition_wait(&changed, &mutex);
        holder = !me;
        condition_signal(&changed);
    }
    mutex_unlock(&mutex);
    return NULL;
}

static void* use_ticket(void* unused) {
    mutex_lock(&mutex);
    while (tickets == 0)
        condition_wait(&changed, &mutex);
    tickets--;
    total++;
    mutex_unlock(&mutex);
    return unused;
}

static void give_tickets(int count, void (*tell)(struct condition*)) {
    mutex_lock(&mutex);
    tickets += count;
    tell(&changed);
    mutex_unlock(&mutex);
}

static pthread_t threads[MOST_THREADS];
static int thread_count;

static void start(int count, void* (*user)(void*), void* argument) {
    for (thread_count = 0; thread_count < count; thread_count++)
        pthread_create(&threads[thread_count], NULL, user, argument);
}

static void expect_total(int expected) {
    while (thread_count > 0)
        pthread_join(threads[--thread_count], NULL);
    assert(total == expected);
}

static void take_naps(void) {
    mutex_lock(&mutex);
    start(MOST_THREADS, use_ticket, NULL);
    usleep(NAP);
    mutex_unlock(&mutex);
    usleep(NAP);
    give_tickets(1, condition_signal);
    usleep(NAP);
    getpid(); // from here on, a wakeup may be for several
    give_tickets(MOST_THREADS - 1, condition_broadcast);
    expect_total(MOST_THREADS);
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "relay";
    if (strcmp(mode, "count2") == 0) {
        start(2, add, (void*)ROUNDS);
        expect_total(2 * ROUNDS);
    } else if (strcmp(mode, "count3") == 0) {
        start(3, add, (void*)1);
        expect_total(3);
    } else if (strcmp(mode, "relay") == 0) {
        start(1, run_leg, &holder);
        run_leg(NULL);
        expect_total(0);
    } else if (strcmp(mode, "tickets") == 0) {
        start(2, use_ticket, NULL);
        give_tickets(1, condition_signal);
        give_tickets(1, condition_signal);
        expect_total(2);
    } else if (strcmp(mode, "gate") == 0) {
        start(2, use_ticket, NULL);
        give_tickets(2, condition_broadcast);
        expect_total(2);
    } else if (strcmp(mode, "naps") == 0) {
        take_naps();
    } else if (strcmp(mode, "quiet") == 0) {
        take_naps();
        give_tickets(0, condition_broadcast); // the locks may not know yet that all have gone
        getpid();
        for (int i = 0; i < 100; i++)
            give_tickets(0, i % 2 == 0 ? condition_signal : condition_broadcast);
        getpid();
    } else {
        fprintf(stderr, "usage: trial count2|count3|relay|tickets|gate|naps|quiet\n");
        return 2;
    }
    puts("the trial has ended well");
}
