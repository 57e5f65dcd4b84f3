// Commands to the controller itself (4.6), one at a time.

#include "arch/clock.h"
#include "kernel/base/kprintf.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/sched/sleep.h"

namespace usb {
namespace {

constexpr Duration COMMAND_TIMEOUT = milliseconds(5000);
constexpr Duration ABORT_TIMEOUT = milliseconds(5000); // 4.6.1.2
constexpr Duration LAST_EVENT_TIMEOUT = milliseconds(100);
constexpr Duration INTERRUPT_TIMEOUT = milliseconds(1000);

void submit(Controller& controller, Trb command) {
    const SpinGuard guard{controller.lock};
    controller.command_done.raised = false;
    controller.command_trb = controller.commands.push(command);
    controller.doorbells.write(doorbell(0), 0);
}

// A device that never answers can hold up Address Device, and every command after it.
void abort_command(Controller& controller) {
    check_health(controller);
    if (controller.dead())
        return;
    const uint64_t start = arch::to_physical(controller.memory->commands).value;
    controller.operational.write64(CRCR, start | CRCR_ABORT);
    if (!await_bits(controller.operational, CRCR, CRCR_RUNNING, 0, ABORT_TIMEOUT)) {
        fail_controller(controller, "the controller hangs");
        return;
    }
    // The aborted command's event must not pass for that of the next one in its place.
    (void)wait_for(controller, controller.command_done, LAST_EVENT_TIMEOUT);
    restart_commands(controller);
}

Trb submit_and_wait(Controller& controller, Trb command) {
    if (controller.dead())
        return {};
    submit(controller, command);
    if (wait_for(controller, controller.command_done, COMMAND_TIMEOUT))
        return controller.command_result;
    if (controller.taken_over)
        fail_controller(controller, "the controller hangs");
    abort_command(controller);
    return {};
}

} // namespace

// The register takes only a 64-byte boundary, so the ring cannot go on from just any TRB.
void restart_commands(Controller& controller) {
    for (Trb& trb : controller.memory->commands)
        trb = {};
    controller.commands.init(controller.memory->commands);
    controller.operational.write64(CRCR, controller.commands.position());
}

Trb run_command(Controller& controller, Trb command) {
    if (controller.taken_over)
        return submit_and_wait(controller, command);
    const MutexGuard guard{controller.command_lock};
    return submit_and_wait(controller, command);
}

bool test_commands(Controller& controller) {
    submit(controller, {0, 0, trb_control(TrbType::no_operation)});
    if (wait_for(controller, controller.command_done, INTERRUPT_TIMEOUT))
        return true;
    if (controller.polled())
        return false;

    start_polling(controller);
    if (!wait_for(controller, controller.command_done, INTERRUPT_TIMEOUT))
        return false;
    kprintf("%s: the controller's interrupt does not arrive; polling instead\n", controller.name);
    return true;
}

bool await_bits(Registers registers, size_t offset, uint32_t mask, uint32_t wanted,
                Duration timeout) {
    for (const Deadline deadline{timeout};; sleep_for(milliseconds(1))) {
        const bool last_chance = deadline.passed();
        const uint32_t value = registers.read(offset);
        if (value != NO_ANSWER && (value & mask) == wanted)
            return true;
        if (last_chance)
            return false;
    }
}

} // namespace usb
