// A pool of threads with a queue of tasks. Wrong: a task is freed before it is run.
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct task {
    int input;
    struct task* next;
};

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct task* tasks;
    bool is_closing;
    int total;
};

static void* worker(void* argument) {
    struct pool* pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        while (pool->tasks == NULL && !pool->is_closing)
            pthread_cond_wait(&pool->has_work, &pool->lock);
        struct task* task = pool->tasks;
        if (task == NULL)
            break;
        pool->tasks = task->next;
        pthread_mutex_unlock(&pool->lock);
#ifdef WRONG
        free(task);
        const int square = task->input * task->input; // use-after-free
#else
        const int square = task->input * task->input;
        free(task);
#endif
        pthread_mutex_lock(&pool->lock);
        pool->total += square;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

int main(void) {
    struct pool* pool = calloc(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_t workers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&workers[i], NULL, worker, pool);
    for (int input = 1; input <= 3; input++) {
        struct task* task = malloc(sizeof *task);
        pthread_mutex_lock(&pool->lock);
        *task = (struct task){input, pool->tasks};
        pool->tasks = task;
        pool->is_closing = input == 3;
        pthread_cond_broadcast(&pool->has_work);
        pthread_mutex_unlock(&pool->lock);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
    printf("%d\n", pool->total);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
