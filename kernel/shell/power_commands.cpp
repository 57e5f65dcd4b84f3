// Ending the run in good order: every pending event leaves first.

#include "arch/arch.h"
#include "kernel/console/console.h"
#include "kernel/drivers/input.h"
#include "kernel/drivers/serial.h"
#include "kernel/fs/vfs.h"
#include "kernel/options.h"
#include "kernel/shell/command.h"
#include "kernel/shell/shell.h"
#include "kernel/trace/drain.h"

namespace {

// A script would take its messages with it. Whoever typed the command has read them, and so,
// presumably, has whoever is at the other end of a cable. But one who asked for the trace on the
// stick is not counting on the port.
bool has_unread_error(uint32_t earlier_disk_faults) {
    if (boot_options().unattended)
        return false;
    if (!shell_runs_script())
        return drain_disk_faults() != earlier_disk_faults;
    return drain_disk_faults() != 0 || (shell_script_failed() && !serial_has_cable());
}

void wait_for_key() {
    while (input_get(microseconds(1)) >= 0) { // what was typed ahead is no answer
    }
    kprintf(
        "Something went wrong: see above. The stick may be pulled out. Press a key to go on.\n");
    (void)input_get();
}

[[noreturn]] void shut_down(ktr::Ending ending, void (*action)()) {
    CHECK_HOOK(shutting_down, shell_script_failed());
    shell_report_running_job();
    const uint32_t disk_faults = drain_disk_faults();
    drain_finish(ending, shell_script_failed());
    vfs_sync();
    if (has_unread_error(disk_faults))
        wait_for_key();
    action();
    kprintf("The kernel has stopped. It is safe to turn the machine off.\n");
    serial_flush();
    arch::halt_forever();
}

bool poweroff(Arguments /*arguments*/) {
    shut_down(ktr::Ending::power_off, arch::power_off);
}
SHELL_COMMAND(poweroff, "poweroff", "", 0, 0, "send the pending events, and turn off");

bool reboot(Arguments /*arguments*/) {
    shut_down(ktr::Ending::reboot, arch::reboot);
}
SHELL_COMMAND(reboot, "reboot", "", 0, 0, "send the pending events, and restart");

} // namespace
