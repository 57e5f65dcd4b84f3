#include "arch/x86/memory_map.h"

namespace arch {

void RangeSet::add(MemoryRange range) {
    range = {{align_up(range.start.value, PAGE_BYTES)}, range.end.page()};
    if (range.start >= range.end)
        return;
    size_t index = 0;
    while (index < count_ && ranges_[index].end < range.start)
        index++;
    while (index < count_ && range.end >= ranges_[index].start) {
        range = {min(range.start, ranges_[index].start), max(range.end, ranges_[index].end)};
        erase(index);
    }
    insert(index, range);
}

void RangeSet::remove(MemoryRange range) {
    if (range.start >= range.end)
        return;
    // From the top down, so that what is put back is not looked at again.
    for (size_t index = count_; index-- > 0;) {
        const MemoryRange old = ranges_[index];
        if (range.start >= old.end || old.start >= range.end)
            continue;
        erase(index);
        if (range.end < old.end)
            insert(index, {{align_up(range.end.value, PAGE_BYTES)}, old.end});
        insert(index, {old.start, range.start.page()});
    }
}

MemoryRange RangeSet::take(size_t bytes) {
    for (const MemoryRange& range : ranges()) {
        if (range.end - range.start >= bytes) {
            const MemoryRange taken{range.start, range.start + bytes};
            remove(taken);
            return taken;
        }
    }
    return {};
}

uint64_t RangeSet::bytes() const {
    uint64_t total = 0;
    for (const MemoryRange& range : ranges())
        total += range.end - range.start;
    return total;
}

bool RangeSet::overlaps(MemoryRange range) const {
    for (const MemoryRange& mine : ranges()) {
        if (range.start < mine.end && mine.start < range.end)
            return true;
    }
    return false;
}

void RangeSet::insert(size_t index, MemoryRange range) {
    if (range.start >= range.end || count_ == CAPACITY)
        return;
    for (size_t i = count_++; i > index; i--)
        ranges_[i] = ranges_[i - 1];
    ranges_[index] = range;
}

void RangeSet::erase(size_t index) {
    for (count_--; index < count_; index++)
        ranges_[index] = ranges_[index + 1];
}

} // namespace arch
