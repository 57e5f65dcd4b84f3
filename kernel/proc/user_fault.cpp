// An exception in user mode. Most are page faults that only need a page. Any other ends the
// process, after a report of where it was and how it got there.

#include "arch/entry.h"
#include "kernel/console/console.h"
#include "kernel/debug/source_place.h"
#include "kernel/proc/process.h"
#include "kernel/proc/user_copy.h"
#include "ktr/call_site.h"

namespace {

constexpr size_t MOST_CALLERS = 4;

// `inside` is an address within the instruction that is meant. Returns its function, or null.
VirtAddr print_place(File& program, const char* preposition, VirtAddr pc, VirtAddr inside) {
    const Result<UserFunction> function = find_function(program, inside);
    if (!function.ok()) {
        kprintf("  %s %p\n", preposition, to_pointer(pc));
        return {};
    }
    const UserFunction found = function.value();
    const SourceLine source = find_line(program, inside).value();
    if (source.line == 0)
        kprintf("  %s %s+%zu\n", preposition, found.name, size_t{pc - found.start});
    else
        kprintf("  %s %s+%zu at %s%s%s:%u\n", preposition, found.name, size_t{pc - found.start},
                source.directory, source.directory[0] != '\0' ? "/" : "", source.file, source.line);
    return found.start;
}

bool follows_call_of(AddressSpace& space, VirtAddr return_address, VirtAddr function) {
    uint8_t code[8];
    if (copy_in(space, code, {return_address.value - sizeof code}, sizeof code) != Error::none)
        return false;
    const ktr::CallSite site = ktr::call_site_before(code + sizeof code, sizeof code);
    return site.may_call(return_address.value, function.value);
}

// Returns the caller's function. Null unless `pc` follows a call that could have led to `callee`.
VirtAddr print_caller(Program& program, const char* preposition, VirtAddr pc, VirtAddr callee) {
    if (!pc || !follows_call_of(program.space, pc, callee))
        return {};
    return print_place(*program.file, preposition, pc, {pc.value - 1});
}

// The CPU could not even fetch the instruction. i386 does not tell that from a read.
bool is_wild_jump(const arch::Trap& trap) {
    return trap.kind == arch::Trap::Kind::page_fault && trap.address.value == trap.pc &&
           !allows(trap.access, Access::write);
}

// The frame pointers are the program's own, so each caller is checked as the trace's are.
void print_backtrace(Program& program, const arch::Trap& trap) {
    VirtAddr function = print_place(*program.file, "in", {trap.pc}, {trap.pc});
    // Just after a call there is no frame yet, and the return address is on top of the stack. But a
    // wild jump may have been a return, and not a call.
    if (is_wild_jump(trap) || function.value == trap.pc) {
        VirtAddr top;
        if (copy_in(program.space, &top, {trap.stack_pointer}, sizeof top) != Error::none)
            return;
        const char* preposition = is_wild_jump(trap) ? "perhaps called from" : "called from";
        function = print_caller(program, preposition, top, {trap.pc});
    }

    VirtAddr frame{trap.frame_pointer};
    for (size_t depth = 0; depth < MOST_CALLERS && function; depth++) {
        arch::FrameRecord record{};
        if (copy_in(program.space, &record, frame, sizeof record) != Error::none)
            return;
        function = print_caller(program, "called from", {record.return_address}, function);
        frame = address_of(record.caller);
    }
}

const char* explanation(VirtAddr address, Error error) {
    if (error == Error::no_memory)
        return "out of memory";
    const VirtAddr bottom = user_stack(current_user_thread().number).start;
    return bottom - address - 1 < USER_STACK_GUARD_BYTES ? "stack overflow" : nullptr;
}

// While this thread waited for the process's lock, another may have had the same fault.
Error mend_page_fault(Process& process, const arch::Trap& trap) {
    AddressSpace& space = process.program.space;
    if (process.needs_lock && trap.address < arch::USER_END) {
        const arch::Translation mapped = pmap_lookup(*space.pmap, trap.address);
        if (mapped.page && allows(mapped.access, trap.access))
            return Error::none;
    }
    return handle_page_fault(space, trap.address, trap.access);
}

} // namespace

void user_trap(const arch::Trap& trap) {
    arch::interrupts_enable();
    Process& process = current_process();
    process_lock(process, nullptr);
    const bool is_page_fault = trap.kind == arch::Trap::Kind::page_fault;
    const Error error = is_page_fault ? mend_page_fault(process, trap) : Error::invalid;
    if (error == Error::none || process_killed(process)) {
        process_unlock(process);
        (void)arch::interrupts_disable();
        return;
    }
    const char* name = current_thread().name;
    const char* why = is_page_fault ? explanation(trap.address, error) : nullptr;
    if (is_page_fault)
        kprintf("%s (pid %d): page fault, %s at %p%s%s\n", name, process.pid,
                access_name(is_wild_jump(trap) ? Access::execute : trap.access),
                to_pointer(trap.address), why != nullptr ? ": " : "", why != nullptr ? why : "");
    else
        kprintf("%s (pid %d): %s\n", name, process.pid, trap.name);
    CHECK_HOOK(program_faults, trap, why != nullptr ? why : trap.name);
    print_backtrace(process.program, trap);
    process_exit(STATUS_FAULTED);
}
