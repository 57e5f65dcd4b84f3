// What a mutex, a semaphore and their like are made of. Only the library uses the fields.
#pragma once

struct __lock {
    int __word;       // what a waiter sleeps on
    int __is_known;   // to the trace
    int __type;       // of a mutex; or how many threads a barrier is for
    int __count;      // of a mutex's holds, or else of the threads that wait
    int __guard;      // for the count of a barrier
    unsigned __owner; // the pthread_t of the one that holds it, or 0
    const char* __name;
};

// A lock in a global variable has that variable's name in the trace. Any other is named after the
// text of the call that sets it up, or after the line of its initializer.
#define __TEXT_OF(words) #words
#define __LINE_AS_TEXT(line) __TEXT_OF(line)
#define __LOCK_INITIALIZER(type)                                                                   \
    {                                                                                              \
        { 0, 0, type, 0, 0, 0, __FILE_NAME__ ":" __LINE_AS_TEXT(__LINE__) }                        \
    }
