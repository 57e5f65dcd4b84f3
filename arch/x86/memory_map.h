// A set of whole physical pages, kept as sorted ranges. Firmware lists memory in any order, with
// overlaps and ragged edges: add all that it calls usable, then remove all the rest.
#pragma once

#include "arch/boot_info.h"

namespace arch {

class RangeSet {
public:
    static constexpr size_t CAPACITY = 128; // a range that does not fit is left unused

    // Adds the pages that lie wholly within `range`.
    void add(MemoryRange range);
    // Removes every page that `range` touches.
    void remove(MemoryRange range);
    // Removes and returns the lowest run of that size, or a null range.
    MemoryRange take(size_t bytes);

    Span<const MemoryRange> ranges() const { return {ranges_, count_}; }
    uint64_t bytes() const;
    bool overlaps(MemoryRange range) const;

private:
    void insert(size_t index, MemoryRange range);
    void erase(size_t index);

    MemoryRange ranges_[CAPACITY] = {};
    size_t count_ = 0;
};

} // namespace arch
