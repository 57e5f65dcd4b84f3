// The course of a checked run, from boot to its end.

#include "kernel/base/panic.h"
#include "kernel/check/checker.h"
#include "kernel/check/explore/explorer.h"
#include "kernel/check/shadow.h"
#include "kernel/check/stacks.h"
#include "kernel/sched/perturb.h"
#include "kernel/sync/traced.h"
#include "ktr/event.h"
#include "ktr/switches.h"

KTR_EVENT(check, failed, "WORKLOAD=%s AT=%p", const char*, const void*);
KTR_EVENT(check, stuck, "TD=%p HOW=%s", ktr::OtherThread, const char*);

using namespace check;

namespace {

const char* how_stuck(const Thread& thread, const Notes& notes) {
    if (thread.state == Thread::State::sleeping && thread.wake_time == NEVER)
        return "sleeps";
    return notes.waiting_rounds != 0 ? "loops" : "starves";
}

} // namespace

void check::stop_as_stuck() {
    trace_set_muted(false); // the idle thread may be the one that has noticed
    for_each_live_thread([](const Thread& thread, const Notes& notes) {
        if (thread.traced)
            KTR_LOG(check_stuck, traced_thread(thread), how_stuck(thread, notes));
    });
    stop_kernel(StopKind::stuck, "no thread can go on");
}

void check_hooks::memory_ready() {
    shadow_init();
    stacks_init();
}

void check_hooks::trace_ready() {
    constexpr const char* CLASSES[] = {"check_*", "intr_*", "ipi_*", "io_cut", "io_lost"};
    ktr::enable(CLASSES);
    enable_check_events();
    perturbing = true;
    checking = true;
}

void check_hooks::workload_begins() {
    in_workload = true;
}

void check_hooks::workload_ended(const char* name, const void* function, bool worked) {
    in_workload = false;
    explore::note_written_value();
    has_failed = has_failed || !worked;
    if (worked)
        find_leaks(); // one that gives up is not expected to tidy
    else
        KTR_LOG(check_failed, name, function);
}

void check_hooks::shutting_down(bool failed) {
    if (failed && !has_failed)
        KTR_LOG(check_failed, "", nullptr);
    if (explore::is_on)
        explore::finish(failed);
    checking = false;
}

void check_hooks::crashing(const char* heading, const char* reason, bool in_emergency) {
    checking = false;
    if (explore::is_on)
        explore::crash(heading, reason, in_emergency);
}
