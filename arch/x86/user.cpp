// User mode's registers: making them, and taking a system call out of them.

#include "arch/x86/user.h"

#include "arch/entry.h"

namespace arch {
namespace {

// Intel SDM vol. 1, 3.4.3. The I/O privilege level stays 0, so a program can reach no port.
constexpr uintptr_t ALWAYS_SET_FLAG = 1U << 1;
constexpr uintptr_t USER_FLAGS = ALWAYS_SET_FLAG | InterruptState::INTERRUPT_FLAG;

// System V ABI, chapter 4.
constexpr uint16_t MACHINE_386 = 3;
constexpr uint16_t MACHINE_X86_64 = 62;

static_assert(sizeof(TrapFrame) <= sizeof(UserContext));

UserContext context_of(const TrapFrame& frame) {
    UserContext context;
    __builtin_memcpy(context.words, &frame, sizeof frame);
    return context;
}

// Only i386 uses, and saves, the data segment registers.
void set_data_segments(auto& frame) {
    if constexpr (requires { frame.ds; }) {
        frame.ds = frame.es = USER_DATA;
        frame.gs = THREAD_DATA;
    }
}

} // namespace

uint16_t elf_machine() {
    return sizeof(uintptr_t) == 8 ? MACHINE_X86_64 : MACHINE_386;
}

UserContext make_user_context(VirtAddr pc, VirtAddr stack, uintptr_t first, uintptr_t second) {
    TrapFrame frame{};
    frame.ip = pc.value;
    frame.sp = stack.value;
    frame.di = first;
    frame.si = second;
    frame.cs = USER_CODE;
    frame.ss = USER_DATA;
    frame.flags = USER_FLAGS;
    set_data_segments(frame);
    return context_of(frame);
}

UserContext forked_user_context(const TrapFrame& frame) {
    TrapFrame child = frame;
    child.ax = 0;
    return context_of(child);
}

void set_user_context(TrapFrame& frame, const UserContext& context) {
    __builtin_memcpy(&frame, context.words, sizeof frame);
}

void enter_user(const UserContext& context) {
    TrapFrame frame;
    set_user_context(frame, context);
    trap_return(frame);
}

void trap_from_user(TrapFrame& frame) {
    if (frame.vector != SYSTEM_CALL_VECTOR) {
        user_trap(describe_trap(frame));
        return;
    }
    frame.ax = system_call_dispatch(frame, frame.ax, {frame.di, frame.si, frame.dx, frame.cx});
}

} // namespace arch
