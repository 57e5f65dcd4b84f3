// Logging what a program says of itself. Such an event has the program's callers and addresses, and
// is of a site that nothing else logs, so it cannot pass for one of the kernel's own.
#pragma once

#include "kernel/proc/process.h"
#include "kernel/proc/report_abi.h"

// The system call. It is the trace's own, so it logs no syscall_* event and takes no lock.
Result<intptr_t> program_report(Process& process, VirtAddr address);

// The program's two callers, laid out as KTR_LOG_FROM() expects them.
struct ReportedFrames : Pinned {
    explicit ReportedFrames(const ProgramReport& report)
        : frames{{&frames[1], report.callers[0]}, {nullptr, report.callers[1]}} {}

    arch::FrameRecord frames[2];
};
