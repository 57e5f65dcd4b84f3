// Words for the memory that a checked access touches: "table[2].count", or "12 bytes into an item
// of the zone nodes". The kernel says which area it is in, as a ktr::Place.
#pragma once

#include "host-tools/trace/kernel_image.h"

namespace trace {

constexpr const char* HEAP_BLOCK = "a block from malloc";

struct PlaceName {
    std::string text;
    std::string whole; // what it is a part of: "table", or "an item of the zone nodes"
    // Of the address, from the start of the whole, and the size of that if it is known. Near a
    // variable and not in it, the offset is negative, or the size or more.
    int64_t offset = 0;
    uint64_t size = 0;
};

PlaceName name_place(const KernelImage& kernel, uint64_t address, ktr::Place place);

// "1 byte", "12 bytes"
std::string bytes_text(uint64_t count);

// The global that has this address, down to its last subscript: "bank.accounts[2]" for any member
// of that element. Empty if there is none.
std::string element_at(const KernelImage& kernel, uint64_t address);

} // namespace trace
