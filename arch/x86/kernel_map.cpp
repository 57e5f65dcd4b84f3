// The direct map holds RAM alone, so that no device is ever mapped as cacheable memory.

#include "arch/x86/kernel_map.h"

#include "arch/raw_lock.h"
#include "arch/x86/boot.h"
#include "arch/x86/image.h"
#include "kernel/base/kprintf.h"
#include "kernel/base/panic.h"

namespace arch {
namespace {

constexpr size_t FIRST_TABLES = 24; // for the image, the loader's information and the screen
constexpr size_t SPARE_TABLES = 16; // for devices that are mapped before there is a page allocator
constexpr uint64_t BYTES_PER_DIRECTORY = 1024 * MIB;

alignas(PAGE_BYTES) uint8_t first_tables[FIRST_TABLES * PAGE_BYTES];

RawLock window_lock;
size_t window_used;

// On x86_64 the image is in the direct map as well, where the walker finds the first tables.
void map_image_part(const char* start, const char* end, Access access) {
    const MemoryRange part{image_physical(start), image_physical(end)};
    const Access for_alias = allows(access, Access::write) ? Access::write : Access::read;
    const bool mapped = map_kernel_range(address_of(to_virtual(part.start)), part, for_alias) &&
                        map_kernel_range(address_of(start), part, access);
    KASSERT(mapped, "the kernel's image is too big to map");
}

bool map_direct(MemoryRange range) {
    return map_kernel_range(address_of(to_virtual(range.start)), range, Access::write);
}

// A range needs a table at each ragged end, and a directory for each GiB that it touches.
size_t tables_needed(const RangeSet& ram) {
    size_t tables = SPARE_TABLES;
    for (const MemoryRange& range : ram.ranges())
        tables += 4 + 2 * static_cast<size_t>((range.end - range.start) / BYTES_PER_DIRECTORY);
    return tables;
}

} // namespace

void map_image() {
    const PhysAddr tables = image_physical(first_tables);
    page_table_donate({tables, tables + sizeof(first_tables)});
    map_image_part(kernel_start, rodata_start, Access::execute);
    map_image_part(rodata_start, data_start, Access::read);
    map_image_part(data_start, bss_end, Access::write);
    map_image_part(bss_end, kernel_end, Access::read);
    page_table_activate(kernel_page_table());
}

bool map_ram(RangeSet& free) {
    const MemoryRange tables = free.take(tables_needed(free) * PAGE_BYTES);
    if (!tables.start || !map_direct(tables))
        return false;
    page_table_donate(tables);
    for (const MemoryRange& range : free.ranges()) {
        if (!map_direct(range))
            return false;
    }
    return true;
}

void* map_window(PhysAddr start, size_t bytes, Caching caching) {
    if (bytes > DEVICE_MAP_BYTES)
        return nullptr;
    const MemoryRange range{start.page(), {align_up(start.value + bytes, PAGE_BYTES)}};
    const auto length = static_cast<size_t>(range.end - range.start);

    const RawGuard guard{window_lock};
    size_t offset = window_used;
    if (length >= LARGE_PAGE_BYTES) // line the two addresses up, so that large pages fit
        offset = align_up(offset, LARGE_PAGE_BYTES) + range.start.value % LARGE_PAGE_BYTES;
    if (offset + length > DEVICE_MAP_BYTES)
        return nullptr;
    window_used = offset + length;
    if (!map_kernel_range(DEVICE_MAP + offset, range, Access::write, caching))
        return nullptr;
    return to_pointer(DEVICE_MAP + offset + start.page_offset());
}

const uint8_t* map_firmware(PhysAddr start, size_t bytes) {
    return static_cast<const uint8_t*>(map_window(start, bytes, Caching::write_back));
}

volatile void* map_device(PhysAddr start, size_t bytes) {
    if (can_be_device(start, bytes))
        return map_window(start, bytes, Caching::uncached);
    kprintf("firmware: it puts a device at %#llx, where none can be; ignoring that one\n",
            static_cast<unsigned long long>(start.value));
    return nullptr;
}

} // namespace arch
