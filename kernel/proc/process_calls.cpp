// The system calls for processes, memory and time. docs/processes.md lists their arguments.

#include "arch/clock.h"
#include "kernel/proc/system_call.h"

namespace {

constexpr int STATUS_MASK = 0xff;

CallResult sys_exit(Process& /*process*/, const CallArguments& arguments) {
    process_exit(arguments.integer(0) & STATUS_MASK);
}
SYSTEM_CALL(exit, SYS_exit);

CallResult sys_fork(Process& process, const CallArguments& /*arguments*/) {
    return TRY(process_fork(process));
}
SYSTEM_CALL(fork, SYS_fork);

Error copy_in_argv(AddressSpace& space, ArgumentList& list, VirtAddr argv) {
    for (;; list.add()) {
        VirtAddr text;
        TRY(copy_in(space, &text, argv + list.count * sizeof text, sizeof text));
        if (!text)
            return Error::none;
        TRY(copy_in_text(space, list.room(), text));
    }
}

CallResult sys_exec(Process& process, const CallArguments& arguments) {
    char path[PATH_BYTES];
    ArgumentList list;
    TRY(copy_in_path(process, path, arguments.address(0)));
    TRY(copy_in_argv(process.program.space, list, arguments.address(1)));
    return process_exec(process, path, list);
}
SYSTEM_CALL(exec, SYS_exec);

CallResult sys_wait(Process& process, const CallArguments& arguments) {
    const VirtAddr status = arguments.address(0);
    const size_t bytes = status ? sizeof(int) : 0;
    TRY(prepare_copy_out(process.program.space, status, bytes));
    const Ended child = TRY(process_wait(process));
    TRY(copy_out(process.program.space, status, &child.status, bytes));
    return child.pid;
}
SYSTEM_CALL(wait, SYS_wait);

bool has_pid(const Process& process, const void* pid) {
    return process.pid == *static_cast<const int*>(pid);
}

CallResult sys_kill(Process& /*process*/, const CallArguments& arguments) {
    const int pid = arguments.integer(0);
    return process_kill_if(has_pid, &pid, STATUS_KILLED) > 0 ? Error::none : Error::no_process;
}
SYSTEM_CALL(kill, SYS_kill);

CallResult sys_getpid(Process& process, const CallArguments& /*arguments*/) {
    return process.pid;
}
SYSTEM_CALL(getpid, SYS_getpid);

CallResult sys_ignore_interrupt(Process& process, const CallArguments& arguments) {
    TokenGuard guard{process_token};
    process.ignores_interrupt = arguments.integer(0) != 0;
    return Error::none;
}
SYSTEM_CALL(ignore_interrupt, SYS_ignore_interrupt);

CallResult sys_sbrk(Process& process, const CallArguments& arguments) {
    AddressSpace& space = process.program.space;
    TRY(copy_out(space, arguments.address(1), &space.heap.end, sizeof(VirtAddr)));
    return heap_resize(space, static_cast<intptr_t>(arguments.size(0)));
}
SYSTEM_CALL(sbrk, SYS_sbrk);

CallResult sys_sleep(Process& /*process*/, const CallArguments& arguments) {
    if (arguments.integer(0) < 0)
        return Error::invalid;
    for (const Deadline deadline{milliseconds(arguments.integer(0))}; !deadline.passed();)
        TRY(process_sleep(&current_user_thread().channel, "sleep", deadline.remaining()));
    return Error::none;
}
SYSTEM_CALL(sleep, SYS_sleep);

CallResult sys_uptime(Process& /*process*/, const CallArguments& /*arguments*/) {
    return static_cast<intptr_t>(uptime().microseconds / 1000 & INTPTR_MAX);
}
SYSTEM_CALL(uptime, SYS_uptime);

CallResult sys_clock(Process& process, const CallArguments& arguments) {
    const uint64_t now = uptime().microseconds;
    return copy_out(process.program.space, arguments.address(0), &now, sizeof now);
}
SYSTEM_CALL(clock, SYS_clock);

CallResult sys_error_text(Process& process, const CallArguments& arguments) {
    const char* text = error_text(static_cast<Error>(min<size_t>(arguments.size(0), UINT8_MAX)));
    if (strlen(text) >= arguments.size(2))
        return Error::too_large;
    return copy_out(process.program.space, arguments.address(1), text, strlen(text) + 1);
}
SYSTEM_CALL(error_text, SYS_error_text);

} // namespace
