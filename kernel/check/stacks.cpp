#include "kernel/check/stacks.h"

#include "kernel/base/panic.h"
#include "kernel/check/checker.h"
#include "kernel/check/shadow.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "ktr/event.h"

KTR_EVENT(check, fresh, "ADDR=%p BYTES=%zu", VirtAddr, size_t);

namespace check {
namespace {

static_assert(SLOT_BYTES / SHADOW_SCALE == GUARD_BYTES);

PhysAddr memory;
size_t slot_count;
Atomic<size_t> used;

} // namespace

void stacks_init() {
    slot_count = min(MOST_SLOTS, pages_free() / 4 / SLOT_PAGES);
    memory = page_alloc_contiguous(slot_count * SLOT_PAGES);
    KASSERT(memory, "too little memory: there is none for the checked stacks");

    for (size_t slot = 0; slot < slot_count; slot++) {
        const VirtAddr start = arch::KERNEL_STACKS + slot * SLOT_BYTES;
        for (size_t offset = 0; offset < GUARD_BYTES; offset += PAGE_BYTES)
            map_for_good(address_of(shadow_of(start.value)) + offset, slot_memory(slot) + offset);
        for (size_t offset = GUARD_BYTES; offset < SLOT_BYTES; offset += PAGE_BYTES)
            map_for_good(start + offset, slot_memory(slot) + offset);
        notes_at(start.value).thread = nullptr;
    }
}

PhysAddr slot_memory(size_t slot) {
    return memory + slot * SLOT_BYTES;
}

size_t slots_used() {
    return used.load(acquire);
}

} // namespace check

bool check_hooks::furnish_stack(KernelStack& stack) {
    using namespace check;
    const VirtAddr start{align_down(stack.bottom.value, SLOT_BYTES)};
    const size_t slot = (start - arch::KERNEL_STACKS) / SLOT_BYTES;
    if (!stack.bottom || slot >= slot_count) {
        stack = {};
        return true;
    }
    Notes& notes = notes_at(start.value);
    notes.thread = nullptr;
    notes.actor = nullptr;
    notes.awaits_turn = false;
    notes.program_pc = 0;
    notes.shared_from = address_of(&notes).value;
    notes.point = SwitchPoint::resume;
    notes.waiting_rounds = 0;
    notes.loop.forget();
    // Two CPUs may get here in either order. The release pairs with the acquire in slots_used().
    for (size_t seen = 0; seen <= slot && !used.compare_exchange_strong(seen, slot + 1, release);) {
    }

    // The last thread here may have ended in the middle of its calls, and left their red zones.
    memset(shadow_of(start.value), 0, SLOT_BYTES / SHADOW_SCALE);
    stack = {start + GUARD_BYTES, address_of(&notes)};
    KTR_LOG(check_fresh, start, SLOT_BYTES);
    return true;
}
