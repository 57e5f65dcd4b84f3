// `run heaps`: a thread on each CPU plays a process. It has an address space of its own, and calls
// the answer as sbrk and the page fault handler would. So it sees what a program cannot: what each
// call returns, and what is mapped afterwards.
//
// `run first-reads`: each only reads one page, which is short enough to search with faults too.

#include "kernel/console/console.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "kernel/proc/address_space.h"
#include "kernel/sched/scheduler.h"
#include "kernel/shell/command.h"
#include "kernel/workloads/team.h"
#include "labs/runner/guest/checking.h"

namespace {

constexpr VirtAddr HEAP_START{16 * MIB};

Tally<uint32_t> mistakes;

void expect(bool holds, const char* complaint) {
    if (!holds && mistakes.add(1) == 0)
        kprintf("heaps: %s\n", complaint);
}

// Only memory can be short, and then a second try, with none failing, must work.
template <typename Call>
void until_it_works(Call call) {
    if (call() == Error::none)
        return;
    expect(call() == Error::none, "a call fails although memory is not short");
}

// `watched` is a page that the call has no reason to keep a reference to, if it fails.
void touch(AddressSpace& space, size_t page, Access access, PhysAddr watched = {}) {
    const VirtAddr address = HEAP_START + page * PAGE_BYTES;
    const Access wanted = access | Access::user;
    // With more threads, another may change the count meanwhile.
    const bool counts = watched && cpu_count() == 1;
    const uint32_t references = counts ? page_references(watched) : 0;
    until_it_works([&] {
        const Error error = handle_page_fault(space, address, wanted);
        expect(error == Error::none || !counts || page_references(watched) == references,
               "a fault that fails changes the count of references to the page of zeros");
        return error;
    });
    const arch::Translation mapped = pmap_lookup(*space.pmap, address);
    expect(mapped.page && allows(mapped.access, wanted),
           "handle_page_fault() returns Error::none but has not mapped the page, so the process "
           "would fault there for ever");
    if (mapped.page && allows(mapped.access, Access::write))
        expect(page_references(mapped.page) == 1, "a page that can be written to is shared");
}

// As a fork leaves a page that has been written: shared, and read-only.
void write_after_fork(AddressSpace& space, size_t page) {
    const VirtAddr address = HEAP_START + page * PAGE_BYTES;
    const PhysAddr shared = pmap_lookup(*space.pmap, address).page;
    if (!shared)
        return; // touch() has complained
    page_hold(shared);
    pmap_protect(*space.pmap, address, address + PAGE_BYTES, Access::user);
    touch(space, page, Access::write);
    page_release(shared);
}

void resize_to(AddressSpace& space, VirtAddr end) {
    const auto change = static_cast<intptr_t>(end.value - space.heap.end.value);
    until_it_works([&] { return heap_resize(space, change); });
    expect(space.heap.end == end, "the heap's end is not where it was asked to be");
}

void play_process(uint32_t /*member*/, void* /*argument*/) {
    AddressSpace space;
    space.heap = {HEAP_START, HEAP_START, USER_DATA_ACCESS};
    if (address_space_create(space) != Error::none)
        return expect(false, "there is no memory for an address space");
    resize_to(space, HEAP_LIMIT);
    expect(heap_resize(space, 1) != Error::none, "the heap can grow past HEAP_LIMIT");

    touch(space, 0, Access::read);
    const PhysAddr zeros = pmap_lookup(*space.pmap, HEAP_START).page;
    touch(space, 0, Access::write, zeros);
    touch(space, 1, Access::read, zeros);
    touch(space, 2, Access::write, zeros);
    write_after_fork(space, 2);
    expect(handle_page_fault(space, HEAP_START + 3 * PAGE_BYTES, Access::user | Access::execute) !=
               Error::none,
           "a fault that wants to run the heap as code succeeds");

    resize_to(space, HEAP_START);
    expect(heap_resize(space, -1) != Error::none, "the heap can shrink past its start");
    address_space_destroy(space);
    expect(!zeros || page_references(zeros) != 0, "no reference to the page of zeros is kept");
}

void read_one_page(uint32_t /*member*/, void* /*argument*/) {
    AddressSpace space;
    space.heap = {HEAP_START, HEAP_START + PAGE_BYTES, USER_DATA_ACCESS};
    if (address_space_create(space) != Error::none)
        return expect(false, "there is no memory for an address space");
    (void)handle_page_fault(space, HEAP_START, Access::user | Access::read);
    address_space_destroy(space);
}

template <void (*Process)(uint32_t, void*)>
bool run_processes(uint32_t /*count*/) {
    mistakes.set(0);
    return run_team("process", cpu_count(), Process, nullptr) && mistakes.sum() == 0;
}

bool run_heaps(uint32_t count) {
    return run_processes<play_process>(count);
}

bool run_first_reads(uint32_t count) {
    return run_processes<read_one_page>(count);
}

} // namespace

WORKLOAD(run_heaps, "heaps", 0, "take page faults in an address space on each CPU");
WORKLOAD(run_first_reads, "first-reads", 0, "want the page of zeros on each CPU at once");
