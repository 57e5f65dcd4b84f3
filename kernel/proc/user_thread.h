// A thread of a process: a kernel thread, and what it needs for user mode.
#pragma once

#include "kernel/lib/error.h"
#include "kernel/sched/thread.h"

struct UserThread : Pinned {
    // Fixed once it has started.
    Thread* thread = nullptr;
    size_t number = 0; // see thread_abi.h
    arch::UserContext start;

    arch::UserState state; // only its own CPU uses this

    // The process's lock guards these.
    VirtAddr umtx; // the word that it sleeps on, until a wakeup clears this
    ListLink<UserThread> umtx_link;
    bool has_joiner = false;

    // process_token guards these.
    bool has_ended = false;
    ListLink<UserThread> link;

    Atomic<bool> is_killed;
    Atomic<const void*> channel; // what it sleeps on, if a kill may wake it
};

inline UserThread& user_thread_of(const Thread& thread) {
    return *static_cast<UserThread*>(thread.argument);
}

inline UserThread& current_user_thread() {
    return user_thread_of(current_thread());
}

void user_thread_init();

// Null if memory is short. Set its `start`, and then start it with process_token held.
[[nodiscard]] UserThread* user_thread_create(Process& process, size_t number, const char* name);
void user_thread_start(UserThread& thread);

// Ends the calling thread, which has the process's lock.
[[noreturn]] void user_thread_exit();

// Null if there is none. Call it with process_token held.
UserThread* find_user_thread(Process& process, size_t number);

// Frees a thread that has ended. Call it with process_token held; it blocks.
void user_thread_reap(Process& process, UserThread& thread);

// For the calling thread, so that its `state` can be read or changed.
arch::UserState& put_away_user_state();
