// Making, sharing and tearing down address spaces.

#include "kernel/proc/address_space.h"

#include "kernel/lib/string.h"
#include "kernel/mm/page.h"

namespace {

constexpr Access without_write(Access access) {
    return Access::user | (allows(access, Access::execute) ? Access::execute : Access::read);
}

void write_protect(AddressSpace& space, const Region& region) {
    if (allows(region.access, Access::write) && region.start < region.end)
        pmap_protect(*space.pmap, region.start, round_to_page(region.end),
                     without_write(region.access));
}

} // namespace

const Region* AddressSpace::region_of(VirtAddr address) const {
    for (const Region& segment : segments) {
        if (segment.contains(address))
            return &segment;
    }
    if (heap.contains(address))
        return &heap;
    const size_t thread = (arch::USER_END - address - 1) / USER_STACK_SLOT_BYTES;
    if (thread < MAX_USER_THREADS && has_stack[thread] && user_stack(thread).contains(address))
        return &USER_STACK;
    return has_shadow && address - HEAP_LIMIT < arch::USER_END.value / 8 ? &USER_STACK : nullptr;
}

Error address_space_create(AddressSpace& space) {
    space.pmap = user_pages_available() > 0 ? pmap_create() : nullptr;
    return space.pmap != nullptr ? Error::none : Error::no_memory;
}

Error address_space_fork(AddressSpace& parent, AddressSpace& child) {
    child = parent;
    TRY(address_space_create(child));
    for (const Region& segment : parent.segments)
        write_protect(parent, segment);
    write_protect(parent, parent.heap);
    write_protect(parent, {HEAP_LIMIT, arch::USER_END, USER_STACK.access});
    return pmap_copy(*child.pmap, *parent.pmap) ? Error::none : Error::no_memory;
}

void address_space_destroy(AddressSpace& space) {
    if (space.pmap != nullptr) {
        pmap_remove_pages(*space.pmap);
        pmap_destroy(*space.pmap);
    }
    space = {};
}

Result<PhysAddr> map_new_page(AddressSpace& space, VirtAddr address, Access access,
                              PhysAddr original) {
    const PhysAddr page = page_alloc();
    if (!page)
        return Error::no_memory;
    if (original)
        memcpy(arch::to_virtual(page), arch::to_virtual(original), PAGE_BYTES);
    if (!pmap_enter_user(*space.pmap, address, page, access))
        return Error::no_memory;
    return page;
}
