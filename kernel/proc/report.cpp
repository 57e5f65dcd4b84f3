#include "kernel/proc/report.h"

#include "kernel/proc/user_copy.h"
#include "ktr/event.h"

using ktr::Named;

// Two processes may each have a lock at one address. SPACE is the pid, or 0 for a checked process.
KTR_EVENT(user, init, "LOCK=%p KIND=%s SPACE=%d", Named, const char*, int);
KTR_EVENT(user, contend, "LOCK=%p KIND=%s SPACE=%d", Named, const char*, int);
KTR_EVENT(user, take, "LOCK=%p KIND=%s SPACE=%d LEFT=%d", Named, const char*, int, int);
KTR_EVENT(user, try, "LOCK=%p KIND=%s SPACE=%d LEFT=%d", Named, const char*, int, int);
KTR_EVENT(user, share, "LOCK=%p KIND=%s SPACE=%d", Named, const char*, int);
KTR_EVENT(user, tryshare, "LOCK=%p KIND=%s SPACE=%d", Named, const char*, int);
KTR_EVENT(user, release, "LOCK=%p KIND=%s SPACE=%d", Named, const char*, int);

namespace {

// An event keeps only the low half of a caller or a literal. The kernel's are all above this.
constexpr uintptr_t END_OF_PROGRAMS = 0x8000'0000;

bool is_about_itself(const ProgramReport& report) {
    return report.address < arch::USER_END.value &&
           report.bytes <= arch::USER_END.value - report.address &&
           report.stack_end <= arch::USER_END.value && report.name < END_OF_PROGRAMS &&
           report.callers[0] < END_OF_PROGRAMS && report.callers[1] < END_OF_PROGRAMS;
}

void log_lock(const ProgramReport& report, int space) {
    const ReportedFrames callers{report};
    const Named lock{to_pointer({report.address}), to_pointer<char>({report.name})};
    const size_t row = static_cast<size_t>(LockKind::pthread_mutex) + report.detail;
    const char* kind = ktr::LOCK_TRAITS[min(row, ktr::LOCK_KIND_COUNT - 1)].name;
    const int left = max(static_cast<int>(report.value), 0);
    if (report.event == REPORT_INIT)
        KTR_LOG_FROM(callers.frames, user_init, lock, kind, space);
    else if (report.event == REPORT_CONTEND)
        KTR_LOG_FROM(callers.frames, user_contend, lock, kind, space);
    else if (report.event == REPORT_TAKE)
        KTR_LOG_FROM(callers.frames, user_take, lock, kind, space, left);
    else if (report.event == REPORT_TRY)
        KTR_LOG_FROM(callers.frames, user_try, lock, kind, space, left);
    else if (report.event == REPORT_SHARE)
        KTR_LOG_FROM(callers.frames, user_share, lock, kind, space);
    else if (report.event == REPORT_TRYSHARE)
        KTR_LOG_FROM(callers.frames, user_tryshare, lock, kind, space);
    else if (report.event == REPORT_UNLOCK)
        KTR_LOG_FROM(callers.frames, user_release, lock, kind, space);
}

} // namespace

Result<intptr_t> program_report(Process& process, VirtAddr address) {
    ProgramReport report;
    TRY(peek(process.program.space, &report, address, sizeof report));
    if (!is_about_itself(report))
        return Error::invalid;
    if (report.event == REPORT_START)
        process.program.space.has_shadow = true;

    const int answer = check_hooks::program_reports != nullptr
                           ? check_hooks::program_reports(report)
                           : ANSWER_UNCHECKED;
    if ((answer & ANSWER_UNTRACED) == 0 && !process_killed(process))
        log_lock(report, CHECK_HOOK(program_is_checked) ? 0 : process.pid);
    return answer;
}
