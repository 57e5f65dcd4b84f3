// A process's life: start, fork, exec, exit and wait.

#include "kernel/proc/process.h"

#include "kernel/mm/zone.h"
#include "kernel/proc/job.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"

Token process_token{"process"};
List<Process, &Process::link> all_processes;

namespace {

Zone process_zone;
Atomic<uint32_t> pids_given;

void give_back_resources(Process& process) {
    process.descriptors.close_all();
    program_unload(process.program);
}

// Makes the process a zombie, and tells whoever must reap it and its children.
void announce_exit(Process& process) {
    TokenGuard guard{process_token};
    bool keeper_has_work = process.parent == nullptr;
    for (Process& other : all_processes) {
        if (other.parent == &process) {
            other.parent = nullptr;
            keeper_has_work = true;
        }
    }
    process.is_ending = process.exited = true;
    if (process.parent != nullptr)
        wakeup(process.parent);
    if (keeper_has_work)
        job_wake_keepers();
}

// Of two threads that get here at once, the first kills the second.
Error become_only_thread(Process& process) {
    TokenGuard guard{process_token};
    if (process_killed(process))
        return Error::interrupted;
    process_kill_other_threads(process);
    // All must have ended before any is freed, since one may be waiting to join another.
    for (UserThread* live = process.threads.front(); live != nullptr;) {
        if (live->has_ended || live == &current_user_thread()) {
            live = live->link.next;
        } else {
            TRY(process_sleep(live, "exec"));
            live = process.threads.front();
        }
    }
    process.threads.remove(current_user_thread());
    process.threads.push_back(current_user_thread());
    while (process.threads.front() != &current_user_thread())
        user_thread_reap(process, *process.threads.front());
    return Error::none;
}

} // namespace

void process_zone_init() {
    zinit(process_zone, "processes", sizeof(Process), MAX_PROCESSES);
}

Result<Process*> process_create(const Job& job) {
    if (user_pages_available() == 0)
        return Error::no_memory;
    Process* process = znew<Process>(process_zone);
    if (process == nullptr)
        return Error::too_many_processes;
    // The count orders nothing else. A pid is positive, and is used again only after 2^31 others.
    process->pid = static_cast<int>(pids_given.fetch_add(1, relaxed) % INT32_MAX) + 1;
    process->job = &job;
    return process;
}

void process_discard(Process& process) {
    give_back_resources(process);
    zfree(process_zone, &process);
}

Result<int> process_start(Process& process, const char* name, Process* parent) {
    UserThread* thread =
        user_thread_create(process, parent != nullptr ? current_user_thread().number : 0, name);
    if (thread == nullptr) {
        process_discard(process);
        return Error::no_memory;
    }
    thread->start = process.program.start;
    if (parent != nullptr)
        thread->state = put_away_user_state();

    TokenGuard guard{process_token};
    if (parent != nullptr) {
        process.parent = parent;
        process.ignores_interrupt = parent->ignores_interrupt;
    }
    // A kill that came during the fork takes the child too. The token orders the store.
    if (parent != nullptr && parent->was_killed) {
        process.is_ending = process.was_killed = true;
        process.status = parent->status;
        thread->is_killed.store(true, relaxed);
    }
    all_processes.push_back(process);
    const int pid = process.pid;
    user_thread_start(*thread);
    return pid;
}

Result<int> process_fork(Process& parent) {
    Process& child = *TRY(process_create(*parent.job));
    const Error error = address_space_fork(parent.program.space, child.program.space);
    if (error != Error::none) {
        process_discard(child);
        return error;
    }
    child.program.file = parent.program.file;
    child.program.file->hold();
    child.program.start = arch::forked_user_context(*parent.frame);
    child.descriptors.inherit(parent.descriptors);
    copy_text(child.directory, parent.directory);
    return process_start(child, parent.thread->name, &parent);
}

Error process_exec(Process& process, const char* path, const ArgumentList& arguments) {
    Program program;
    TRY(program_load(program, path, arguments));
    if (const Error error = become_only_thread(process); error != Error::none) {
        program_unload(program);
        return error;
    }
    CHECK_HOOK(program_ends);
    pmap_activate(*program.space.pmap);
    program_unload(process.program);
    process.program = program;
    current_user_thread().number = 0;
    current_user_thread().has_joiner = false;
    put_away_user_state() = {};
    arch::set_user_context(*process.frame, program.start);
    thread_rename(base_name(path));
    return Error::none;
}

void process_exit(int status) {
    Process& process = current_process();
    {
        TokenGuard guard{process_token};
        if (!process_killed(process)) {
            process.is_ending = true;
            process.status = status;
            process_kill_other_threads(process);
        }
    }
    user_thread_exit();
}

void process_become_zombie(Process& process) {
    CHECK_HOOK(program_ends);
    give_back_resources(process);
    announce_exit(process);
}

Result<Ended> process_wait(Process& parent) {
    TokenGuard guard{process_token};
    for (;;) {
        bool has_child = false;
        for (Process& other : all_processes) {
            if (other.parent == &parent && other.exited)
                return process_reap(other);
            has_child |= other.parent == &parent;
        }
        if (!has_child)
            return Error::no_child;
        TRY(process_sleep(&parent, "wait"));
    }
}

Ended process_reap(Process& zombie) {
    // It leaves the list before anything blocks, so nobody can find it without its threads.
    all_processes.remove(zombie);
    const Ended ended{zombie.pid, zombie.status};
    while (UserThread* thread = zombie.threads.front())
        user_thread_reap(zombie, *thread);
    zfree(process_zone, &zombie);
    return ended;
}
