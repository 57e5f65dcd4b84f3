// Starting, ending and joining threads, and their keys. A pthread_t is a thread's number plus a
// multiple of MAX_USER_THREADS, so that of a thread which is gone names no later one.

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lock.h"

enum { NAME_BYTES = 24, DESTRUCTOR_ROUNDS = 4 };

static struct {
    unsigned started; // threads, ever
    int lock;         // guards these, and who has which of libc_threads
    unsigned latest_id;
    unsigned ended;
    unsigned key_count;
    void (*destructors[PTHREAD_KEYS_MAX])(void*);
} all = {.latest_id = MAX_USER_THREADS};

static _Thread_local const void* key_values[PTHREAD_KEYS_MAX];

static size_t number_of(const struct libc_thread* thread) {
    return thread - libc_threads;
}

static struct libc_thread* find(pthread_t id) {
    struct libc_thread* thread = &libc_threads[id % MAX_USER_THREADS];
    return id != 0 && thread->id == id ? thread : NULL;
}

static void run_function(void) {
    const uintptr_t end = libc_memory_end - number_of(libc_self) * USER_STACK_SLOT_BYTES;
    REPORT(.event = REPORT_FRESH, .address = end - USER_STACK_SLOT_BYTES,
           .bytes = USER_STACK_SLOT_BYTES);
    pthread_exit(libc_self->function(libc_self->value));
}

// The kernel starts a thread here. Its stack says which one it is.
static void start_thread(void) {
    const uintptr_t depth = libc_memory_end - (uintptr_t)__builtin_frame_address(0);
    libc_begin_thread(&libc_threads[depth / USER_STACK_SLOT_BYTES], run_function);
}

// To the checker a join is an order. So detached threads are joined only when there is no room.
static bool join_detached(void) {
    bool has_joined = false;
    for (struct libc_thread* thread = libc_threads + 1; thread != libc_threads + MAX_USER_THREADS;
         thread++) {
        if (thread->id != 0 && thread->is_detached && thread->has_ended &&
            CALL(thread_join, number_of(thread)) == 0) {
            thread->id = 0;
            has_joined = true;
        }
    }
    return has_joined;
}

// Numbers are taken in turn, so that a pointer into an ended thread's stack leads nowhere for long.
static struct libc_thread* claim_thread(void) {
    for (int tried = 0; tried < MAX_USER_THREADS; tried++) {
        struct libc_thread* thread = &libc_threads[++all.latest_id % MAX_USER_THREADS];
        if (thread->id == 0 && thread != libc_threads) {
            thread->id = all.latest_id;
            return thread;
        }
    }
    return NULL;
}

// The last word of "(void*)&worker", and a count: "worker/2".
static void make_name(char name[NAME_BYTES], const char* text, unsigned count) {
    const char* end = text + strlen(text);
    while (end != text && !isalnum(end[-1]))
        end--;
    const char* start = end;
    while (start != text && (isalnum(start[-1]) || start[-1] == '_'))
        start--;
    const int most = NAME_BYTES - 1 - snprintf(NULL, 0, "/%u", count);
    snprintf(name, NAME_BYTES, "%.*s/%u", end - start < most ? (int)(end - start) : most, start,
             count);
}

int __pthread_create(const char* name, pthread_t* id, const pthread_attr_t* how,
                     void* (*function)(void*), void* argument) {
    CHECK_HOOK(writes, id, sizeof *id);
    REPORT(.step = STEP_SYNC, .address = (uintptr_t)&all);
    // The new thread may be given the address of any variable that this one has now.
    libc_self->shared_from = 0;
    libc_self->stack = (uintptr_t)__builtin_frame_address(0);
    libc_lock(&all.lock);
    char full_name[NAME_BYTES];
    make_name(full_name, name, ++all.started);
    __atomic_fetch_add(&libc_other_threads, 1, __ATOMIC_RELAXED);
    bool is_started = false;
    do {
        struct libc_thread* thread = claim_thread();
        if (thread == NULL)
            continue;
        thread->is_detached = how != NULL && how->__detach_state == PTHREAD_CREATE_DETACHED;
        thread->has_joiner = thread->has_ended = false;
        thread->function = function;
        thread->value = argument;
        *id = thread->id;
        is_started = CALL(thread_create, number_of(thread), start_thread, full_name) == 0;
        if (!is_started)
            thread->id = 0;
    } while (!is_started && join_detached());
    if (!is_started) {
        all.started--;
        __atomic_fetch_sub(&libc_other_threads, 1, __ATOMIC_RELAXED);
    }
    libc_unlock(&all.lock);
    return is_started ? 0 : EAGAIN;
}

void pthread_exit(void* result) {
    for (int round = 0; round < DESTRUCTOR_ROUNDS; round++) {
        for (unsigned key = 0; key < all.key_count; key++) {
            void* value = (void*)key_values[key];
            if (value != NULL && all.destructors[key] != NULL) {
                key_values[key] = NULL;
                all.destructors[key](value);
            }
        }
    }
    libc_lock(&all.lock);
    libc_self->value = result;
    libc_self->has_ended = true;
    const bool is_last = all.ended++ == all.started;
    libc_unlock(&all.lock);
    if (is_last)
        exit(0);
    CALL(thread_exit);
    __builtin_unreachable();
}

int pthread_join(pthread_t id, void** result) {
    libc_lock(&all.lock);
    struct libc_thread* thread = find(id);
    const int error = thread == NULL                              ? ESRCH
                      : thread == libc_self                       ? EDEADLK
                      : thread->is_detached || thread->has_joiner ? EINVAL
                                                                  : 0;
    if (error == 0)
        thread->has_joiner = true;
    libc_unlock(&all.lock);
    if (error == ESRCH)
        libc_misuse("a thread is joined that was never started, or has been joined already");
    if (error != 0)
        return error;

    REPORT(.step = STEP_JOIN, .value = (int64_t)number_of(thread));
    if (libc_result(CALL(thread_join, number_of(thread))) < 0)
        return errno;
    void* value = thread->value;
    __atomic_store_n(&thread->id, 0, __ATOMIC_RELEASE);
    __atomic_fetch_sub(&libc_other_threads, 1, __ATOMIC_RELAXED);
    if (result != NULL)
        memcpy(result, &value, sizeof value);
    return 0;
}

int pthread_detach(pthread_t id) {
    libc_lock(&all.lock);
    struct libc_thread* thread = find(id);
    const int error = thread == NULL                              ? ESRCH
                      : thread->is_detached || thread->has_joiner ? EINVAL
                                                                  : 0;
    if (error == 0)
        thread->is_detached = true;
    libc_unlock(&all.lock);
    return error;
}

pthread_t pthread_self(void) {
    return libc_self->id;
}

int pthread_equal(pthread_t one, pthread_t other) {
    return one == other;
}

int sched_yield(void) {
    REPORT(.step = STEP_YIELD);
    return (int)CALL(yield);
}

int pthread_yield(void) {
    return sched_yield();
}

// ---- Keys. None is used twice, so a new one is null in every thread ----

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) {
    CHECK_HOOK(writes, key, sizeof *key);
    libc_lock(&all.lock);
    const bool has_room = all.key_count < PTHREAD_KEYS_MAX;
    if (has_room) {
        all.destructors[all.key_count] = destructor;
        *key = all.key_count++;
    }
    libc_unlock(&all.lock);
    return has_room ? 0 : EAGAIN;
}

int pthread_key_delete(pthread_key_t key) {
    if (key >= all.key_count)
        return EINVAL;
    all.destructors[key] = NULL;
    return 0;
}

void* pthread_getspecific(pthread_key_t key) {
    return key < all.key_count ? (void*)key_values[key] : NULL;
}

int pthread_setspecific(pthread_key_t key, const void* value) {
    if (key >= all.key_count)
        return EINVAL;
    key_values[key] = value;
    return 0;
}
