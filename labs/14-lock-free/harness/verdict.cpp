#include "verdict.h"

#include "kernel/console/console.h"
#include "ktr/event.h"
#include "ktr/switches.h"
#include "labs/runner/guest/checking.h"

KTR_EVENT(test, wrong, "WHAT=%s NUMBER=%u", const char*, unsigned);
KTR_EVENT(test, ended, "COMPLAINTS=%u", unsigned);

namespace {
Tally<uint32_t> complaints;
} // namespace

void begin_test() {
    ktr::enable("test_*");
    complaints.set(0);
}

void complain(const char* what, uint32_t number) {
    if (complaints.add(1) != 0)
        return;
    KTR_LOG(test_wrong, what, number);
    kprintf("wrong: %s %u\n", what, number);
}

bool has_complaint() {
    return complaints.sum() != 0;
}

bool end_test() {
    KTR_LOG(test_ended, complaints.sum());
    if (!has_complaint())
        kprintf("nothing was lost or doubled\n");
    return !has_complaint();
}
