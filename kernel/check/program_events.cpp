// The events of a checked program. They are those of the kernel's own checked code, so the host
// judges both alike. A literal in one may lie in the program, and the kernel never reads it.

#include "kernel/check/checker.h"
#include "kernel/check/explore/explorer.h"
#include "kernel/lib/string.h"
#include "kernel/proc/report.h"
#include "ktr/event.h"

using ktr::Place;

KTR_EVENT(check, read, "ADDR=%p VAR=%s", const void*, Place);
KTR_EVENT(check, write, "ADDR=%p VAR=%s", const void*, Place);
namespace replayed {
KTR_EVENT(check, read, "ADDR=%p VAR=%s VALUE=%lld", const void*, Place, long long);
KTR_EVENT(check, write, "ADDR=%p VAR=%s VALUE=%lld", const void*, Place, long long);
} // namespace replayed
#define ATOMIC_EVENT(name)                                                                         \
    KTR_EVENT(check, name, "ADDR=%p VAR=%s ORDER=%s VALUE=%lld", const void*, Place, const char*,  \
              long long)
ATOMIC_EVENT(load);
ATOMIC_EVENT(store);
ATOMIC_EVENT(update);
KTR_EVENT(check, fence, "ORDER=%s", const char*);
KTR_EVENT(check, alloc, "ADDR=%p BYTES=%zu AT=%p FROM=%p", const void*, size_t, VirtAddr, VirtAddr);
KTR_EVENT(check, free, "ADDR=%p AT=%p FROM=%p", const void*, VirtAddr, VirtAddr);
KTR_EVENT(check, fresh, "ADDR=%p BYTES=%zu", const void*, size_t);
KTR_EVENT(check, bounds, "ADDR=%p VAR=%s HOW=%s AT=%p", const void*, Place, const char*, VirtAddr);
KTR_EVENT(check, returned, "ADDR=%p HOW=%s AT=%p", const void*, const char*, VirtAddr);
KTR_EVENT(check, undefined, "WHAT=%s TYPE=%s LEFT=%lld RIGHT=%lld", const char*, const char*,
          long long, long long);
KTR_EVENT(check, sleep, "CHAN=%p AT=%p", const void*, VirtAddr);
KTR_EVENT(check, wakeup, "CHAN=%p AT=%p", const void*, VirtAddr);
KTR_EVENT(check, release, "ADDR=%p", const void*);
KTR_EVENT(check, acquire, "ADDR=%p", const void*);
KTR_EVENT(check, ended, "HOW=%s TEXT=%s VALUE=%lld AT=%p", const char*, const char*, long long,
          VirtAddr);

#define LOG(event, ...) KTR_LOG_FROM(callers.frames, check_##event, __VA_ARGS__)

namespace check {
namespace {

Place place_in(const ProgramReport& report) {
    return {static_cast<uint32_t>(report.name),
            static_cast<uint16_t>(min<uint32_t>(report.offset, Place::TOO_FAR)),
            static_cast<uint16_t>(min<size_t>(report.bytes, Place::MOST_BYTES)),
            static_cast<Place::Area>(report.area % 4)};
}

void log_access(const ProgramReport& report) {
    const ReportedFrames callers{report};
    const void* address = to_pointer({report.address});
    const bool writes = report.event == REPORT_WRITE;
    if (!explore::is_replaying() || !is_scalar(report.bytes)) {
        if (writes)
            LOG(write, address, place_in(report));
        else
            LOG(read, address, place_in(report));
        return;
    }
    using replayed::ktr_check_read, replayed::ktr_check_read_type;
    using replayed::ktr_check_write, replayed::ktr_check_write_type;
    if (writes)
        LOG(write, address, place_in(report), 0);
    else
        LOG(read, address, place_in(report), value_at(address, report.bytes));
    if (writes && ktr_check_write.enabled)
        explore::expect_written_value(address, report.bytes);
}

} // namespace

void log_program_end(const char* how, const char* text, int64_t value, uintptr_t at) {
    has_failed = has_failed || value != 0 || !same_text(how, "exit");
    KTR_LOG(check_ended, how, text, value, {at});
}

void log_program_event(const ProgramReport& report) {
    const ReportedFrames callers{report};
    const void* address = to_pointer({report.address});
    const char* name = report.name != 0 ? to_pointer<char>({report.name}) : "";
    const char* order = order_name(report.detail);
    const char* how = report.detail != 0 ? "write" : "read";
    const VirtAddr at{report.callers[0]};
    const VirtAddr from{report.callers[1]};
    // The library ends the program after these, with a status that needs no finding of its own.
    has_failed |= (report.event >= REPORT_BOUNDS && report.event <= REPORT_UNDEFINED) ||
                  (report.event == REPORT_FREE && report.detail != 0);

    // clang-format off
    switch (report.event) {
    case REPORT_READ:
    case REPORT_WRITE:     log_access(report); break;
    case REPORT_LOAD:      LOG(load, address, place_in(report), order, report.value); break;
    case REPORT_STORE:     LOG(store, address, place_in(report), order, report.value); break;
    case REPORT_UPDATE:    LOG(update, address, place_in(report), order, report.value); break;
    case REPORT_FENCE:     LOG(fence, order); break;
    case REPORT_ALLOC:     LOG(alloc, address, report.bytes, at, from); break;
    case REPORT_FREE:      LOG(free, address, at, from); break;
    case REPORT_FRESH:     LOG(fresh, address, report.bytes); break;
    case REPORT_BOUNDS:    LOG(bounds, address, place_in(report), how, at); break;
    case REPORT_RETURNED:  LOG(returned, address, how, at); break;
    case REPORT_UNDEFINED: LOG(undefined, name, static_cast<const char*>(address), report.value,
                               report.right); break;
    case REPORT_SLEEP:     LOG(sleep, address, at); break;
    case REPORT_WAKEUP:    LOG(wakeup, address, at); break;
    case REPORT_RELEASE:   LOG(release, address); break;
    case REPORT_ACQUIRE:   LOG(acquire, address); break;
    case REPORT_EXIT:      log_program_end("exit", "", report.value, at.value); break;
    case REPORT_ABORT:     log_program_end("abort", name, 0, at.value); break;
    default:               break;
    }
    // clang-format on
}

} // namespace check
