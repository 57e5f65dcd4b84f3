// A process is a program and open files, with one or more threads. It ends in two steps. Its last
// thread gives back its memory and files, and it stays as a zombie; then its parent, or for an
// orphan the keeper of its job (job.cpp), frees its threads in process_reap().
//
// Nobody ends another thread directly, since it might be holding a lock. A kill leaves a mark, and
// the thread exits by itself when it is next about to enter user mode.
//
// The threads run in user mode at once, but take turns in the kernel: a system call or a page fault
// holds the process's lock throughout, and lets it go only in process_sleep().
#pragma once

#include "kernel/proc/descriptors.h"
#include "kernel/proc/program.h"
#include "kernel/proc/user_thread.h"

struct Job;

struct Process : Pinned {
    // Fixed once it has started.
    int pid = 0;
    const Job* job = nullptr;

    Mutex lock{"process_lock"}; // guards these
    bool needs_lock = false;    // it has had a second thread
    Program program;
    Descriptors descriptors;
    char directory[PATH_BYTES] = "/";
    List<UserThread, &UserThread::umtx_link> umtx_sleepers;
    Thread* thread = nullptr;         // the one whose system call is in progress
    arch::TrapFrame* frame = nullptr; // its user registers

    // process_token guards these.
    Process* parent = nullptr; // null for an orphan, and for a job's first process
    List<UserThread, &UserThread::link> threads; // until they are joined
    size_t live_threads = 0;
    bool ignores_interrupt = false;
    bool is_ending = false; // its status is settled
    bool was_killed = false;
    bool exited = false;
    int status = 0;
    ListLink<Process> link;
};

extern Token process_token;
extern List<Process, &Process::link> all_processes;

inline Process& current_process() {
    return *current_thread().process;
}

inline void process_lock(Process& process, arch::TrapFrame* frame) {
    if (process.needs_lock)
        mutex_lock(process.lock);
    process.thread = &current_thread();
    process.frame = frame;
}

inline void process_unlock(Process& process) {
    if (process.needs_lock)
        mutex_unlock(process.lock);
}

void process_zone_init();

// A process with no program and no files. Either start it or discard it.
Result<Process*> process_create(const Job& job);
void process_discard(Process& process);
// Gives it a thread, and returns its pid. If that fails it discards the process.
Result<int> process_start(Process& process, const char* name, Process* parent);

// These three need the process's lock. The child has only the calling thread. Returns its pid.
Result<int> process_fork(Process& parent);
// It ends the other threads. A failure leaves the process as it was.
Error process_exec(Process& process, const char* path, const ArgumentList& arguments);
[[noreturn]] void process_exit(int status);
// For its last thread.
void process_become_zombie(Process& process);

struct Ended {
    int pid;
    int status;
};

Result<Ended> process_wait(Process& parent);
// Frees a zombie. Call it with process_token held; it blocks.
Ended process_reap(Process& zombie);

// ---- kill.cpp ----

// Kills every process that `chosen` picks, all in one step, so that none escapes by forking.
// Returns how many that was. `chosen` runs under process_token, and must not block.
size_t process_kill_if(bool (*chosen)(const Process& process, const void* argument),
                       const void* argument, int status);

// Marks every thread but the calling one. Call it with process_token held; it may block.
void process_kill_other_threads(Process& process);

// Whether the calling thread must exit.
inline bool process_killed(const Process& /*process*/) {
    return current_user_thread().is_killed.load(seq_cst); // pairs with the mark in kill.cpp
}

// tsleep() and sleep_commit() for a process: a kill ends the sleep, with Error::interrupted. The
// process's other threads may change its files and its memory meanwhile.
Error process_sleep(const void* channel, const char* reason, Duration timeout = FOREVER);
Error process_sleep_commit(const void* channel, const char* reason, Duration timeout = FOREVER);
