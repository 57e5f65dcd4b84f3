// A user thread's life, and the system calls for it. docs/processes.md lists their arguments.

#include "arch/entry.h"
#include "kernel/interrupt.h"
#include "kernel/mm/zone.h"
#include "kernel/proc/system_call.h"
#include "kernel/sched/sleep.h"

namespace {

Zone user_thread_zone;

void enter_program(void* argument) {
    pmap_activate(*current_process().program.space.pmap);
    (void)arch::interrupts_disable();
    user_return();
    arch::enter_user(static_cast<UserThread*>(argument)->start);
}

// thread_create(number, function, name) calls function() on that number's stack.
CallResult sys_thread_create(Process& process, const CallArguments& arguments) {
    AddressSpace& space = process.program.space;
    const size_t number = arguments.size(0);
    const VirtAddr function = arguments.address(1);
    char name[Thread::NAME_BYTES];
    TRY(copy_in_text(space, name, arguments.address(2)));
    if (number >= MAX_USER_THREADS || function >= arch::USER_END)
        return Error::invalid;
    if (space.has_stack[number])
        return Error::busy;
    UserThread* thread = user_thread_create(process, number, name);
    if (thread == nullptr)
        return Error::no_memory;
    space.has_stack[number] = true;
    // The new page's zeros are its return address.
    const VirtAddr stack{user_stack(number).end.value - sizeof(uintptr_t)};
    thread->start = arch::make_user_context(function, stack, 0, 0);

    if (!process.needs_lock) {
        process.needs_lock = true;
        mutex_lock(process.lock);
    }
    const TokenGuard guard{process_token};
    // A kill that came during this call takes the new thread too. The token orders both accesses.
    thread->is_killed.store(process_killed(process), relaxed);
    user_thread_start(*thread);
    return Error::none;
}
SYSTEM_CALL(thread_create, SYS_thread_create);

CallResult sys_thread_exit(Process& /*process*/, const CallArguments& /*arguments*/) {
    user_thread_exit();
}
SYSTEM_CALL(thread_exit, SYS_thread_exit);

// thread_join(number) frees the thread's stack too, but for the first, which has the arguments.
CallResult sys_thread_join(Process& process, const CallArguments& arguments) {
    const size_t number = arguments.size(0);
    {
        const TokenGuard guard{process_token};
        UserThread* thread = find_user_thread(process, number);
        if (thread == nullptr)
            return Error::no_process;
        if (thread == &current_user_thread() || thread->has_joiner)
            return Error::invalid;
        thread->has_joiner = true;
        while (!thread->has_ended)
            TRY(process_sleep(thread, "join"));
        user_thread_reap(process, *thread);
    }
    if (number != 0) {
        pmap_remove(*process.program.space.pmap, user_stack(number).start, user_stack(number).end);
        process.program.space.has_stack[number] = false;
    }
    return Error::none;
}
SYSTEM_CALL(thread_join, SYS_thread_join);

CallResult sys_thread_pointer(Process& /*process*/, const CallArguments& arguments) {
    if (arguments.address(0) >= arch::USER_END)
        return Error::bad_address;
    put_away_user_state().thread_pointer = arguments.address(0);
    return Error::none;
}
SYSTEM_CALL(thread_pointer, SYS_thread_pointer);

CallResult sys_yield(Process& process, const CallArguments& /*arguments*/) {
    process_unlock(process);
    yield();
    process_lock(process, nullptr);
    return Error::none;
}
SYSTEM_CALL(yield, SYS_yield);

CallResult sys_cpu_count(Process& /*process*/, const CallArguments& /*arguments*/) {
    return static_cast<intptr_t>(cpu_count());
}
SYSTEM_CALL(cpu_count, SYS_cpu_count);

} // namespace

void user_thread_init() {
    zinit(user_thread_zone, "user_threads", sizeof(UserThread));
}

UserThread* user_thread_create(Process& process, size_t number, const char* name) {
    UserThread* user = user_pages_available() > 0 ? znew<UserThread>(user_thread_zone) : nullptr;
    if (user == nullptr)
        return nullptr;
    // A thread never moves, so they are dealt out to the CPUs in turn.
    const CpuId cpu{static_cast<uint32_t>(process.pid + number) % cpu_count()};
    user->thread = thread_create(name, enter_program, user, {.cpu = cpu});
    if (user->thread == nullptr) {
        zfree(user_thread_zone, user);
        return nullptr;
    }
    user->thread->process = &process;
    user->number = number;
    return user;
}

void user_thread_start(UserThread& thread) {
    Process& process = *thread.thread->process;
    process.threads.push_back(thread);
    process.live_threads++;
    thread_start(*thread.thread);
}

void user_thread_exit() {
    Process& process = current_process();
    UserThread& self = current_user_thread();
    // Once it counts as ended, another thread may free the address space.
    process_unlock(process);
    put_away_user_state();
    pmap_activate(kernel_pmap());
    bool is_last = false;
    {
        const TokenGuard guard{process_token};
        self.has_ended = true;
        is_last = --process.live_threads == 0;
        if (!is_last)
            wakeup(&self);
    }
    if (is_last)
        process_become_zombie(process);
    thread_exit();
}

UserThread* find_user_thread(Process& process, size_t number) {
    for (UserThread& thread : process.threads) {
        if (thread.number == number)
            return &thread;
    }
    return nullptr;
}

void user_thread_reap(Process& process, UserThread& thread) {
    // It leaves the list before anything blocks, so no killer can find it half freed.
    process.threads.remove(thread);
    thread_join(*thread.thread);
    zfree(user_thread_zone, &thread);
}

arch::UserState& put_away_user_state() {
    const InterruptGuard interrupts_off;
    arch::user_state_put_away();
    return current_user_thread().state;
}
