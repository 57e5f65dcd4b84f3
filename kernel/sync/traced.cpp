#include "kernel/sync/traced.h"

#include "kernel/interrupt.h"
#include "ktr/event.h"
#include "ktr/switches.h"

KTR_EVENT(test, init, "VAR=%p", ktr::Named);
KTR_EVENT(test, read, "VAR=%p VALUE=%lld IRQ=%s", ktr::Named, long long, const char*);
KTR_EVENT(test, write, "VAR=%p VALUE=%lld IRQ=%s", ktr::Named, long long, const char*);

void traced_log_init(ktr::Named variable) {
    KTR_LOG(test_init, variable);
}

void traced_log_read(ktr::Named variable, long long value) {
    KTR_LOG(test_read, variable, value, access_context());
}

void traced_log_write(ktr::Named variable, long long value) {
    KTR_LOG(test_write, variable, value, access_context());
}

void enable_check_events() {
    constexpr const char* CLASSES[] = {"tokens_*", "spin_*",  "mutex_*", "declared_*",
                                       "user_*",   "sched_*", "test_*"};
    ktr::enable(CLASSES);
}
