#include "amnesia.h"

#include "kernel/base/panic.h"
#include "kernel/lib/types.h"
#include "ktr/mute.h"
#include "labs/runner/guest/checking.h"

// See arch/x86/sections.ld.
extern "C" char user_data_start[], user_data_end[], user_bss_start[], user_bss_end[];

BEGIN_UNCHECKED
// It copies by loops, since the unused bytes between checked variables would fail a memcpy().
void forget_everything() {
    constexpr size_t MOST_DATA_BYTES = 32 << 10;
    static char first_values[MOST_DATA_BYTES];
    static bool has_first_values;

    const MuteGuard mute;
    const auto bytes = static_cast<size_t>(user_data_end - user_data_start);
    KASSERT(bytes <= MOST_DATA_BYTES, "your static variables are too large for this lab");
    volatile char* data = user_data_start;
    for (size_t i = 0; i < bytes; i++) {
        if (!has_first_values)
            first_values[i] = data[i];
        data[i] = first_values[i];
    }
    has_first_values = true;
    for (volatile char* byte = user_bss_start; byte != user_bss_end; byte++)
        *byte = 0;
}
END_UNCHECKED
