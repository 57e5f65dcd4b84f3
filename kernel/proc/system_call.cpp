// From a system call's number to its function.

#include "kernel/proc/system_call.h"

#include "arch/entry.h"
#include "kernel/base/panic.h"
#include "kernel/proc/report.h"
#include "ktr/event.h"

KTR_EVENT(syscall, enter, "NAME=%s ARG1=0x%zx ARG2=0x%zx ARG3=0x%zx", const char*, size_t, size_t,
          size_t);
KTR_EVENT(syscall, exit, "NAME=%s RESULT=%ld", const char*, long);

// The linker names the bounds of each section.
extern "C" const SystemCall __start_system_calls[], __stop_system_calls[];

namespace {

CallResult sys_unknown(Process& /*process*/, const CallArguments& /*arguments*/) {
    return Error::not_supported;
}

constexpr SystemCall UNKNOWN{sys_unknown, "unknown", 0};
const SystemCall* table[SYS_LIMIT];

intptr_t for_program(CallResult outcome) {
    return outcome.ok() ? outcome.value() : -static_cast<int>(outcome.error());
}

} // namespace

void system_calls_init() {
    for (const SystemCall* call = __start_system_calls; call != __stop_system_calls; call++) {
        const SystemCall*& slot = table[call->number];
        KASSERT(slot == nullptr, "the system calls %s and %s have the same number", slot->name,
                call->name);
        slot = call;
    }
}

intptr_t system_call_dispatch(arch::TrapFrame& frame, uintptr_t number,
                              const uintptr_t (&words)[4]) {
    arch::interrupts_enable();
    Process& process = current_process();
    if (number == SYS_report) {
        const intptr_t answer = for_program(program_report(process, {words[0]}));
        (void)arch::interrupts_disable();
        return answer;
    }
    const CallArguments arguments{{words[0], words[1], words[2], words[3]}};
    const bool known = number < SYS_LIMIT && table[number] != nullptr;
    const SystemCall& call = known ? *table[number] : UNKNOWN;

    KTR_LOG(syscall_enter, call.name, words[0], words[1], words[2]);
    process_lock(process, &frame);
    const intptr_t result = for_program(call.run(process, arguments));
    process_unlock(process);
    KTR_LOG(syscall_exit, call.name, result);

    (void)arch::interrupts_disable();
    return result;
}
