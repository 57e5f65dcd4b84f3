// Telling the trace what the program does. kernel/proc/report_abi.h lists what there is to tell.

#include "kernel/proc/abi.h"
#include "libc.h"

struct frame {
    const struct frame* caller;
    uintptr_t return_address;
};

extern const char libc_own_code[], libc_own_code_end[], libc_own_data[], libc_own_data_end[];

bool libc_is_checked;
static bool is_untraced;

// Each frame must lie above the last, so a damaged chain ends the walk and does no harm.
static bool leads_on(const struct frame* frame) {
    return frame->caller > frame && (uintptr_t)frame->caller < libc_self->stack_end;
}

static void find_callers(struct ProgramReport* report) {
    const struct frame* frame = __builtin_frame_address(0);
    const size_t own_bytes = libc_own_code_end - libc_own_code;
    for (; frame->return_address - (uintptr_t)libc_own_code >= own_bytes; frame = frame->caller) {
        if (!leads_on(frame)) {
            report->stack = libc_self->stack_end;
            return;
        }
    }
    report->callers[0] = frame->return_address;
    report->callers[1] = leads_on(frame) ? frame->caller->return_address : 0;
    report->stack = (uintptr_t)(frame + 1);
    __atomic_store_n(&libc_self->stack, report->stack, __ATOMIC_RELAXED);
}

static bool is_wanted(const struct ProgramReport* report) {
    const int event = report->event;
    if (event >= REPORT_INIT && event <= REPORT_UNLOCK)
        return !is_untraced;
    if (event == REPORT_UNDEFINED || event == REPORT_EXIT || event == REPORT_ABORT)
        return libc_check_start != NULL;
    return libc_is_checked && (event != REPORT_NOTHING || report->step != STEP_NONE);
}

bool libc_report(struct ProgramReport* report) {
    if (!libc_is_watched())
        report->step = STEP_NONE;
    if (!is_wanted(report))
        return false;
    find_callers(report);
    report->stack_end = libc_self->stack_end;
    const long answer = CALL(report, report);
    if (answer > 0 && (answer & ANSWER_UNCHECKED) != 0)
        libc_is_checked = false;
    if (answer > 0 && (answer & ANSWER_UNTRACED) != 0)
        is_untraced = true;
    return answer == ANSWER_TWIST;
}

void libc_misuse(const char* what) {
    if (!libc_is_checked)
        return;
    REPORT(.event = REPORT_UNDEFINED, .name = (uintptr_t) "misuse", .address = (uintptr_t)what);
    CALL(exit, STATUS_ABORTED);
}

bool libc_is_librarys(const void* address) {
    struct ProgramReport report;
    if (address < __builtin_frame_address(0) || (uintptr_t)address >= libc_self->stack_end)
        return false;
    find_callers(&report);
    return (uintptr_t)address < report.stack;
}

bool libc_is_global(const volatile void* address) {
    return (const char*)address >= libc_own_data && (const char*)address < libc_own_data_end;
}
