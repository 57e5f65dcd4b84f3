// A process's memory: a pmap, and the regions that say what it may do where. The pmap may allow
// less than the regions do, since a page can be missing or shared with a relative; a page fault
// then makes up the difference (memory.cpp).
//
// Only one of a process's threads is at work in the kernel at a time: see process.h. So nothing
// here has a lock, and a page that was found stays in place across a call that blocks.
#pragma once

#include "kernel/lib/error.h"
#include "kernel/mm/pmap.h"
#include "kernel/mm/reserve.h"
#include "kernel/proc/thread_abi.h"

constexpr Access USER_DATA_ACCESS = Access::user | Access::write;

// Only the heap may end in the middle of a page. The rest of that page is usable too.
struct Region {
    VirtAddr start;
    VirtAddr end;
    Access access{};

    bool contains(VirtAddr address) const { return address >= start && address.page() < end; }
};

constexpr size_t USER_STACK_BYTES = USER_STACK_SLOT_BYTES - USER_STACK_GUARD_BYTES;

// That of the thread with this number.
constexpr Region user_stack(size_t thread) {
    const VirtAddr end{arch::USER_END.value - thread * USER_STACK_SLOT_BYTES};
    return {{end.value - USER_STACK_BYTES}, end, USER_DATA_ACCESS};
}

// The first thread's. It also stands for all other memory that is mapped when it is first touched.
inline constexpr Region USER_STACK = user_stack(0);
constexpr VirtAddr HEAP_LIMIT{USER_SHADOW_START(arch::USER_END.value)};

struct AddressSpace {
    static constexpr size_t MAX_SEGMENTS = 6;

    Pmap* pmap = nullptr;
    Region segments[MAX_SEGMENTS] = {}; // from the program's file
    Region heap;
    bool has_stack[MAX_USER_THREADS] = {true};
    bool has_shadow = false; // from HEAP_LIMIT up: see iso/user/lib/check/

    // Null if the address is in none.
    const Region* region_of(VirtAddr address) const;
};

inline VirtAddr round_to_page(VirtAddr address) {
    return {align_up(address.value, PAGE_BYTES)};
}

// What a faulting instruction tried to do.
constexpr const char* access_name(Access wanted) {
    if (allows(wanted, Access::execute))
        return "execute";
    return allows(wanted, Access::write) ? "write" : "read";
}

// After a failure of either, there may be something for address_space_destroy() to free.
Error address_space_create(AddressSpace& space);
// Shares every page with `child`, and takes away both sides' right to write to it.
Error address_space_fork(AddressSpace& parent, AddressSpace& child);

// No thread may be in it.
void address_space_destroy(AddressSpace& space);

// Maps a new page, in place of any other: a copy of `original`, or zeros. Returns the page.
Result<PhysAddr> map_new_page(AddressSpace& space, VirtAddr address, Access access,
                              PhysAddr original = {});

// ---- memory.cpp ----

// Moves the heap's end. A failure leaves it where it was.
Error heap_resize(AddressSpace& space, intptr_t change);

// Makes the access possible, if the address's region allows it.
Error handle_page_fault(AddressSpace& space, VirtAddr address, Access wanted);
