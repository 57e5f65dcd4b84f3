// FAT's two kinds of name, to and from the UTF-8 of a path. Nothing here touches the disk.
#pragma once

#include "kernel/fs/fat/slot.h"

namespace fat {

// FAT ignores case. Darter does so for ASCII letters only.
bool same_name(const char* a, const char* b);
uint32_t name_hash(const char* name); // the same for the same names

// "NAME.EXT". A byte beyond ASCII is in some unknown code page, and shows as an underscore.
constexpr size_t SHORT_TEXT_BYTES = 13;
void short_name_text(const Slot& slot, Span<char> text);

// The short name that stands for `name`, with ~TAIL at the end of its base unless that is 0.
constexpr uint32_t LARGEST_TAIL = 999999;
ShortName make_short_name(const char* name, uint32_t tail);

class LongName {
public:
    static constexpr size_t MOST_SLOTS = 20;

    // ---- Writing ----

    // Fails if other systems could not open a file of that name.
    Error assign(const char* name);
    size_t slots() const { return (length_ + LongSlot::UNITS - 1) / LongSlot::UNITS; }
    // `index` counts in the directory's order.
    LongSlot slot(size_t index, const ShortName& owner) const;

    // ---- Reading: give it a directory's slots in order ----

    void add(const LongSlot& slot);
    void forget() { length_ = 0; }
    // Whether the slots since forget() end in one whole name for that file.
    bool belongs_to(const ShortName& owner) const;
    // False if it does not fit, or could not be part of a path.
    bool to_text(Span<char> text) const;

private:
    uint16_t units_[MOST_SLOTS * LongSlot::UNITS] = {};
    size_t length_ = 0;
    size_t slots_missing_ = 0;
    uint8_t checksum_ = 0;
};

} // namespace fat
