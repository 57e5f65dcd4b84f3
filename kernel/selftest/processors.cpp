#include "kernel/debug/symbols.h"
#include "kernel/lib/string.h"
#include "kernel/options.h"
#include "kernel/sched/ipi.h"
#include "kernel/sched/scheduler.h"
#include "kernel/selftest/checks.h"

namespace {

using enum Verdict::Kind;

// These three are only there to be found on the stack.
[[gnu::noinline]] void selftest_inner(Callers& found) {
    found = cpu_ktr_caller();
}

[[gnu::noinline]] void selftest_middle(Callers& found) {
    selftest_inner(found);
}

[[gnu::noinline]] void selftest_outer(void* found) {
    selftest_middle(*static_cast<Callers*>(found));
}

bool is_in(uintptr_t return_address, const char* name) {
    const Symbol function = function_that_called(return_address);
    return function && same_text(function.name, name);
}

bool are_right(Callers callers) {
    return is_in(callers.first, "selftest_middle") && is_in(callers.second, "selftest_outer");
}

void note_cpu(void* cpus) {
    *static_cast<uint32_t*>(cpus) |= cpu_bit(current_cpu());
}

} // namespace

bool run_on(CpuId cpu, void (*body)(void*), void* argument) {
    Thread* thread = thread_spawn("selftest", body, argument, {.cpu = cpu});
    if (thread != nullptr)
        thread_join(*thread);
    return thread != nullptr;
}

Verdict check_cpus() {
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++) {
        uint32_t answered = 0;
        uint32_t ran = 0;
        ipi_call(cpu_bit(CpuId{cpu}), note_cpu, &answered);
        run_on(CpuId{cpu}, note_cpu, &ran);
        if (answered != cpu_bit(CpuId{cpu}) || ran != answered)
            return verdict(failed, "CPU %u did not run what it was sent", cpu);
    }
    const uint32_t wanted =
        min(arch::cpus_present(), boot_options().safe ? 1 : boot_options().cpus);
    if (cpu_count() < wanted)
        return verdict(failed, "only %u of %u started", cpu_count(), wanted);
    return verdict(ok, "%u of %u started; each took an interrupt and ran a thread", cpu_count(),
                   arch::cpus_present());
}

Verdict check_callers() {
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++) {
        Callers in_thread{};
        Callers in_handler{};
        run_on(CpuId{cpu}, selftest_outer, &in_thread);
        ipi_call(cpu_bit(CpuId{cpu}), selftest_outer, &in_handler);
        if (!are_right(in_thread) || !are_right(in_handler))
            return verdict(failed, "cpu_ktr_caller() names the wrong callers on CPU %u", cpu);
    }
    return verdict(ok, "cpu_ktr_caller() names both callers on each CPU");
}
