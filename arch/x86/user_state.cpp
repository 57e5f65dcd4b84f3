// A user thread's floating-point registers and thread pointer (Intel SDM vol. 1, 8.1.10 and 10.5).

#include "arch/x86/descriptors.h"
#include "arch/x86/hardware.h"

namespace arch {
namespace {

constexpr uintptr_t CR0_EMULATE = 1U << 2;
constexpr uintptr_t CR4_FXSAVE = 1U << 9;
constexpr uintptr_t CR4_SSE_EXCEPTIONS = 1U << 10;
constexpr uint32_t HAS_FXSAVE = 1U << 24;
constexpr uint32_t HAS_SSE = 1U << 25;

UserState* loaded[MAX_CPUS];
bool is_enabled[MAX_CPUS];

// The Pentium Pro has only FNSAVE.
bool has_fxsave() {
    return sizeof(uintptr_t) == 8 || (cpuid(1).edx & HAS_FXSAVE) != 0;
}

void enable_floating_point() {
    const uintptr_t features =
        (has_fxsave() ? CR4_FXSAVE : 0) | ((cpuid(1).edx & HAS_SSE) != 0 ? CR4_SSE_EXCEPTIONS : 0);
    uintptr_t bits = 0;
    asm volatile("mov %%cr0, %0; and %1, %0; mov %0, %%cr0" : "=&r"(bits) : "r"(~CR0_EMULATE));
    asm volatile("mov %%cr4, %0; or %1, %0; mov %0, %%cr4" : "=&r"(bits) : "r"(features));
}

} // namespace

// Every exception is masked, results are rounded to the nearest, and the x87's stack is empty.
UserState::UserState() : uses_fxsave(has_fxsave()) {
    const auto set = [this](size_t offset, uint16_t value) {
        __builtin_memcpy(&floating_point[offset], &value, sizeof value);
    };
    set(0, 0x037f); // the x87's control word
    if (uses_fxsave)
        set(24, 0x1f80); // MXCSR
    else
        set(8, 0xffff); // the tags
}

void user_state_load(UserState& state) {
    const uint32_t cpu = number(local()->id);
    if (loaded[cpu] == &state)
        return;
    if (!is_enabled[cpu])
        enable_floating_point();
    is_enabled[cpu] = true;
    user_state_put_away();
    if (state.uses_fxsave)
        asm volatile("fxrstor %0" : : "m"(state.floating_point));
    else
        asm volatile("frstor %0" : : "m"(state.floating_point));
    set_thread_pointer(state.thread_pointer);
    loaded[cpu] = &state;
}

// Neither instruction waits, so an exception that the program has left pending is not raised here.
void user_state_put_away() {
    UserState*& state = loaded[number(local()->id)];
    if (state != nullptr && state->uses_fxsave)
        asm volatile("fxsave %0" : "=m"(state->floating_point));
    else if (state != nullptr)
        asm volatile("fnsave %0" : "=m"(state->floating_point));
    state = nullptr;
}

} // namespace arch
