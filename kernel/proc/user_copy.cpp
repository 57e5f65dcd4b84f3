#include "kernel/proc/user_copy.h"

#include "kernel/interrupt.h"
#include "kernel/lib/string.h"

namespace {

// The kernel's view of the process's memory, from `address` to the end of its page.
Result<Span<char>> user_bytes(AddressSpace& space, VirtAddr address, Access access) {
    if (address >= arch::USER_END)
        return Error::bad_address;
    const Access wanted = access | Access::user;
    arch::Translation mapped = pmap_lookup(*space.pmap, address);
    if (!mapped.page || !allows(mapped.access, wanted)) {
        TRY(handle_page_fault(space, address, wanted));
        mapped = pmap_lookup(*space.pmap, address);
    }
    const Span<char> page{static_cast<char*>(arch::to_virtual(mapped.page)), PAGE_BYTES};
    return page.subspan(address.page_offset());
}

// Calls `use(piece, bytes_before_it)` for the part of the range that lies on each page.
template <typename Use>
[[gnu::always_inline]] inline Error for_each_piece(AddressSpace& space, VirtAddr start,
                                                   size_t bytes, Access access, Use use) {
    for (size_t done = 0; done < bytes;) {
        const Span<char> rest_of_page = TRY(user_bytes(space, start + done, access));
        const Span<char> piece = rest_of_page.first(min(rest_of_page.size(), bytes - done));
        use(piece, done);
        done += piece.size();
    }
    return Error::none;
}

} // namespace

Error copy_in(AddressSpace& space, void* to, VirtAddr from, size_t bytes) {
    return for_each_piece(space, from, bytes, Access::read, [to](Span<char> piece, size_t done) {
        memcpy(static_cast<char*>(to) + done, piece.data(), piece.size());
    });
}

// A page is freed only after every CPU in its space has answered a shootdown. With interrupts off,
// this one does not.
Error peek(const AddressSpace& space, void* to, VirtAddr from, size_t bytes) {
    if (from >= arch::USER_END || bytes > arch::USER_END - from)
        return Error::bad_address;
    const InterruptGuard interrupts_off;
    for (size_t done = 0; done < bytes;) {
        const VirtAddr at = from + done;
        const PhysAddr page = pmap_lookup(*space.pmap, at).page;
        if (!page)
            return Error::bad_address;
        const size_t piece = min(bytes - done, PAGE_BYTES - at.page_offset());
        memcpy(static_cast<char*>(to) + done, arch::to_virtual(page + at.page_offset()), piece);
        done += piece;
    }
    return Error::none;
}

Error copy_out(AddressSpace& space, VirtAddr to, const void* from, size_t bytes) {
    return for_each_piece(space, to, bytes, Access::write, [from](Span<char> piece, size_t done) {
        memcpy(piece.data(), static_cast<const char*>(from) + done, piece.size());
    });
}

Error prepare_copy_out(AddressSpace& space, VirtAddr to, size_t bytes) {
    return for_each_piece(space, to, bytes, Access::write, [](Span<char>, size_t) {});
}

Result<size_t> copy_in_text(AddressSpace& space, Span<char> to, VirtAddr from) {
    Span<char> unread;
    for (size_t length = 0; length < to.size(); length++) {
        if (unread.empty())
            unread = TRY(user_bytes(space, from + length, Access::read));
        to[length] = unread[0];
        if (to[length] == '\0')
            return length;
        unread = unread.subspan(1);
    }
    return Error::too_large;
}
