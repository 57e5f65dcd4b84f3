// A checked user program. Its C library does what accesses.cpp and bounds.cpp do in the kernel (see
// iso/user/lib/check/), and reports each step, which then is a place to switch like any other.

#include "kernel/check/access.h"
#include "kernel/proc/report.h"
#include "kernel/proc/user_copy.h"
#include "kernel/sched/perturb.h"
#include "ktr/event.h"

KTR_EVENT(check, limit, "WHAT=%s", const char*);
KTR_EVENT(check, fresh, "ADDR=%p BYTES=%zu", VirtAddr, size_t);

namespace check {
namespace {

// Outside the explorer. After so many the program runs on unchecked, and far faster.
constexpr uint32_t MOST_REPORTS = 250'000;

Atomic<uint32_t> reports; // relaxed: it is only a limit
Atomic<bool> is_taken;    // its acquire and release order the uses of the rest
VirtAddr own_code_start;
VirtAddr own_code_end;
bool was_in_workload;

// In the order of ReportStep. A program's lock is free just when a token is, so it passes for one.
constexpr SwitchPoint POINTS[] = {
    SwitchPoint::other,      SwitchPoint::read,     SwitchPoint::write,     SwitchPoint::atomic,
    SwitchPoint::take_token, SwitchPoint::try_lock, SwitchPoint::give_lock, SwitchPoint::sync,
    SwitchPoint::wakeup,     SwitchPoint::yield,    SwitchPoint::join,      SwitchPoint::allocate,
    SwitchPoint::free,       SwitchPoint::exit};

void begin_checking(const ProgramReport& report) {
    if (is_taken.exchange(true, acquire))
        return;
    checked_process = &current_process();
    own_code_start = {report.address};
    own_code_end = own_code_start + report.bytes;
    reports.store(0, relaxed);
    was_in_workload = in_workload;
    in_workload = true;
    KTR_LOG(check_fresh, {}, arch::USER_END.value);
}

const Thread* thread_to_join(int64_t number) {
    const TokenGuard guard{process_token};
    const UserThread* other = find_user_thread(*checked_process, static_cast<size_t>(number));
    return other != nullptr && other != &current_user_thread() ? other->thread : nullptr;
}

void take_step(const ProgramReport& report) {
    const ReportedFrames callers{report};
    Intent intent{POINTS[report.step], to_pointer({report.address}),
                  report.bytes,        callers.frames,
                  {report.stack},      {report.stack_end}};
    if (intent.point == SwitchPoint::try_lock || intent.point == SwitchPoint::sync)
        intent.bytes = sizeof(uint32_t);
    if (intent.point == SwitchPoint::join &&
        (intent.object = thread_to_join(report.value)) == nullptr)
        return;
    reach(intent);
    if (intent.point < SwitchPoint::read || intent.point > SwitchPoint::atomic) {
        explore::may_have_changed = true; // by what the program does next
        if (!explore::is_on)
            perturb_by_seed();
    }
}

bool is_fault(const ProgramReport& report) {
    return report.event == REPORT_UNDEFINED || report.event == REPORT_EXIT ||
           report.event == REPORT_ABORT;
}

int take_chance(const ProgramReport& report) {
    if (report.event == REPORT_MAY_WAKE)
        return explore::take_programs_chance(Chance::spurious, 2, "wakes for no reason") != 0
                   ? ANSWER_TWIST
                   : 0;
    return explore::take_programs_chance(Chance::allocation, 2, "malloc fails") != 0 ? ANSWER_TWIST
                                                                                     : 0;
}

bool is_own_code(uintptr_t pc) {
    return pc >= own_code_start.value && pc < own_code_end.value;
}

} // namespace

Span<const char> program_bytes(VirtAddr address) {
    const PhysAddr page = pmap_lookup(*checked_process->program.space.pmap, address).page;
    if (!page)
        return {};
    return Span{static_cast<const char*>(arch::to_virtual(page)), PAGE_BYTES}.subspan(
        address.page_offset());
}

} // namespace check

using namespace check;

bool check_hooks::program_is_checked() {
    return checked_process == &current_process();
}

int check_hooks::program_reports(const ProgramReport& report) {
    if (!checking)
        return ANSWER_UNCHECKED;
    explore::note_written_value();
    if (report.event == REPORT_START)
        begin_checking(report);
    if (!program_is_checked()) {
        if (report.event >= REPORT_START || report.step != STEP_NONE) {
            KTR_LOG(check_limit, "Only one process is checked at a time, so a second was not.");
            explore::note_unchecked_process();
        }
        return ANSWER_UNCHECKED;
    }
    if (!explore::is_on && reports.load(relaxed) > MOST_REPORTS && !is_fault(report))
        return ANSWER_UNCHECKED | ANSWER_UNTRACED;
    if (!explore::is_on && reports.fetch_add(1, relaxed) == MOST_REPORTS)
        KTR_LOG(check_limit, "Only the program's first 250,000 steps were checked and traced.");

    my_notes().program_pc = report.callers[0];
    if (!explore::is_on)
        keep_pace_with_drain();
    if (report.step != STEP_NONE && report.step <= STEP_EXIT && report.stack != 0)
        take_step(report);
    // Then it will never do what it has announced.
    if (process_killed(*checked_process))
        return 0;
    if (report.event == REPORT_MAY_WAKE || report.event == REPORT_MAY_FAIL)
        return take_chance(report);
    if (report.event == REPORT_CLOCK) {
        explore::watch_clock();
        my_notes().loop.forget();
    }
    log_program_event(report);
    return 0;
}

// A fault in the C library is put down to the program's call.
void check_hooks::program_faults(const arch::Trap& trap, const char* what) {
    constexpr int DEEPEST = 16;
    if (!checking || !program_is_checked())
        return;
    uintptr_t at = trap.pc + 1;
    Frame frame{to_pointer<Frame>({trap.frame_pointer}), 0};
    for (int depth = 0; depth < DEEPEST && !is_own_code(at); depth++) {
        if (peek(checked_process->program.space, &frame, address_of(frame.caller), sizeof frame) !=
            Error::none)
            break;
        at = frame.return_address;
    }
    const bool has_address = trap.kind == arch::Trap::Kind::page_fault;
    log_program_end("fault", what, has_address ? static_cast<int64_t>(trap.address.value) : 0,
                    is_own_code(at) ? at : my_notes().program_pc);
}

void check_hooks::program_ends() {
    if (!program_is_checked())
        return;
    explore::note_written_value();
    checked_process = nullptr;
    in_workload = was_in_workload;
    is_taken.store(false, release);
}
