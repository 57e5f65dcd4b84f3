// The first C++ on the boot CPU. It brings up the screen as early as it can, so that whatever goes
// wrong afterwards can be seen, and then works out which memory is free.

#include "arch/x86/boot.h"

#include "arch/entry.h"
#include "arch/x86/descriptors.h"
#include "arch/x86/image.h"
#include "arch/x86/kernel_map.h"
#include "kernel/base/kprintf.h"
#include "kernel/base/panic.h"

// From boot.asm.
extern "C" const uint64_t entry_timestamp;
extern "C" const uint32_t multiboot_address;

namespace arch {
namespace {

// The firmware may still use parts of the first MiB that it calls free, so only one page is taken.
constexpr PhysAddr LOW_MEMORY_END{MIB};
constexpr MemoryRange REAL_MODE_RANGE{{PAGE_BYTES}, {0x9f000}};
constexpr uint64_t LEAST_FREE_BYTES = 8 * MIB;
constexpr PhysAddr HIGHEST_ADDRESS{UINT64_MAX};

LoaderInfo loader;
RangeSet free_memory;
BootModule modules[LoaderInfo::MAX_MODULES]{};
BootInfo info{};
PhysAddr low_page;

// It begins with its own length, and may lie anywhere below 4 GiB.
Bytes map_loader_information() {
    const PhysAddr start{multiboot_address};
    const auto length = field<uint32_t>({map_firmware(start, 4), 4}, 0);
    const uint8_t* bytes = map_firmware(start, length);
    return {bytes, bytes != nullptr ? length : 0};
}

void start_screen(const DisplayMode& mode) {
    if (mode.kind == DisplayMode::Kind::none)
        return;
    const uint64_t bytes = uint64_t{mode.pitch} * mode.height;
    if (bytes > DEVICE_MAP_BYTES || !can_be_device(mode.address, static_cast<size_t>(bytes)))
        kprintf("display: the firmware gave no usable framebuffer, so the screen stays as it is\n");
    else if (void* memory =
                 map_window(mode.address, static_cast<size_t>(bytes), Caching::write_combining))
        screen_init(mode, memory);
}

PhysAddr find_low_page() {
    for (const MemoryRange& range : free_memory.ranges()) {
        const PhysAddr page = max(range.start, REAL_MODE_RANGE.start);
        if (page < min(range.end, REAL_MODE_RANGE.end))
            return page;
    }
    return {};
}

void find_free_memory(size_t information_bytes) {
    free_memory = loader.ram;
    free_memory.remove({image_physical(kernel_start), image_physical(kernel_end)});
    free_memory.remove({{multiboot_address}, PhysAddr{multiboot_address} + information_bytes});
    for (size_t i = 0; i < loader.module_count; i++)
        free_memory.remove(loader.modules[i].range);
    low_page = find_low_page();
    free_memory.remove({{0}, LOW_MEMORY_END});

    const uint64_t all = free_memory.bytes();
    free_memory.remove({DIRECT_MAP_LIMIT, HIGHEST_ADDRESS});
    if (free_memory.bytes() < all)
        kprintf("memory: the %s kernel uses only the first %llu MiB\n", NAME,
                static_cast<unsigned long long>(DIRECT_MAP_LIMIT.value / MIB));
}

Span<const BootModule> map_modules() {
    size_t count = 0;
    for (size_t i = 0; i < loader.module_count; i++) {
        const LoaderInfo::Module& module = loader.modules[i];
        const auto length = static_cast<size_t>(module.range.end - module.range.start);
        if (const uint8_t* bytes = map_firmware(module.range.start, length))
            modules[count++] = {module.name, {bytes, length}};
        else
            kprintf("boot: the module '%s' is too big to map\n", module.name);
    }
    return {modules, count};
}

} // namespace

const LoaderInfo& loader_info() {
    return loader;
}

bool can_be_device(PhysAddr start, size_t bytes) {
    const MemoryRange range{start, start + bytes};
    const bool hits_kernel =
        range.start < image_physical(kernel_end) && image_physical(kernel_start) < range.end;
    return start && range.start < range.end && !hits_kernel && !loader.ram.overlaps(range);
}

PhysAddr real_mode_page() {
    return low_page;
}

extern "C" [[noreturn]] void boot_main() {
    descriptors_load(BOOT_CPU);
    caching_init();
    map_image();
    const Bytes information = map_loader_information();
    multiboot_parse(information, loader);
    loader.ram.remove({REAL_MODE_RANGE.end, LOW_MEMORY_END}); // VGA's, whatever the map says
    start_screen(loader.display);

    find_free_memory(information.size());
    if (free_memory.bytes() < LEAST_FREE_BYTES || !map_ram(free_memory))
        panic("too little memory: %u KiB are free, and the kernel needs %u",
              static_cast<unsigned>(free_memory.bytes() / KIB),
              static_cast<unsigned>(LEAST_FREE_BYTES / KIB));

    info = {loader.command_line, free_memory.ranges(), map_modules(), entry_timestamp};
    kernel_main(info);
}

} // namespace arch

const BootInfo& boot_info() {
    return arch::info;
}
