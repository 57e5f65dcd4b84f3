// Counting semaphores, among the threads of one process. Each call fails with -1 and errno.
#pragma once

#include <sys/lock.h>
#include <time.h>

typedef union {
    struct __lock __lock;
} sem_t;

#define sem_init(semaphore, ...) __sem_init(#semaphore, semaphore, __VA_ARGS__)

int __sem_init(const char* name, sem_t* semaphore, int shared, unsigned permits);
int sem_destroy(sem_t* semaphore);
int sem_wait(sem_t* semaphore);
int sem_trywait(sem_t* semaphore);
int sem_timedwait(sem_t* semaphore, const struct timespec* deadline);
int sem_post(sem_t* semaphore);
int sem_getvalue(sem_t* semaphore, int* permits);
