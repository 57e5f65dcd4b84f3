// Red zones, and whether an access is within its variable.

#include "shadow.h"

#include "kernel/proc/abi.h"

enum { FARTHEST_LOOK = 16 << 10, ARRAY_RED_BYTES = 32 };

extern const char libc_own_code[], libc_own_code_end[], libc_data_end[];

uintptr_t __asan_shadow_memory_dynamic_address;

void libc_check_start(void) {
    __asan_shadow_memory_dynamic_address = USER_SHADOW_START(libc_memory_end);
    libc_is_checked = true;
    REPORT(.event = REPORT_START, .address = (uintptr_t)libc_own_code,
           .bytes = libc_own_code_end - libc_own_code);
}

void libc_stop(void) {
    CALL(exit, STATUS_ABORTED);
    __builtin_unreachable();
}

void libc_paint(uintptr_t start, size_t bytes, int8_t colour) {
    for (int8_t *shadow = shadow_of(start), *end = shadow_of(start + bytes); shadow < end;)
        *shadow++ = colour;
}

void libc_surround(uintptr_t start, size_t bytes, size_t room) {
    const size_t whole = bytes - bytes % SHADOW_SCALE;
    libc_paint(start + whole, room - whole, SHADOW_RED);
    if (bytes != whole)
        *shadow_of(start + whole) = (int8_t)(bytes - whole);
}

struct libc_thread* libc_owner_of(uintptr_t address) {
    const uintptr_t number = (libc_memory_end - 1 - address) / USER_STACK_SLOT_BYTES;
    return number < MAX_USER_THREADS ? &libc_threads[number] : NULL;
}

// A frame's variables lie above a red zone that says what they are, and so does a block.
struct ProgramReport libc_place(uintptr_t address, size_t bytes) {
    struct ProgramReport report = {.address = address, .bytes = bytes};
    const bool is_on_stack = libc_owner_of(address) != NULL;
    if (!is_on_stack && (address < (uintptr_t)libc_data_end || address >= libc_memory_end))
        return report;
    report.area = is_on_stack ? AREA_STACK : AREA_HEAP;
    report.offset = UINT32_MAX;
    const int8_t wanted = is_on_stack ? SHADOW_FRAME_START : SHADOW_BLOCK_START;
    // Below a thread's frames, looking would only make the kernel map more shadow.
    const uintptr_t floor = is_on_stack ? libc_owner_of(address)->stack : (uintptr_t)libc_data_end;
    uintptr_t start = address - address % SHADOW_SCALE;
    for (; *shadow_of(start) != wanted; start -= SHADOW_SCALE) {
        if (address - start > FARTHEST_LOOK || start < floor)
            return report;
    }
    while (is_on_stack && *shadow_of(start - SHADOW_SCALE) == wanted)
        start -= SHADOW_SCALE;
    report.offset = address - start - (is_on_stack ? 0 : SHADOW_SCALE);
    report.name = is_on_stack ? ((const uintptr_t*)start)[1] : 0;
    return report;
}

// A variable of a function that has returned lies below where its thread was last seen. The first
// thread's last frames stay, since on Linux they do.
static bool has_returned(uintptr_t address) {
    const struct libc_thread* owner = libc_owner_of(address);
    if (owner == libc_self)
        return address < (uintptr_t)__builtin_frame_address(0);
    return owner != NULL && ((owner->has_ended && owner != libc_threads) ||
                             address < __atomic_load_n(&owner->stack, __ATOMIC_RELAXED));
}

void libc_check_bounds(const volatile void* start, size_t bytes, bool writes) {
    const uintptr_t address = (uintptr_t)start;
    if (address >= libc_memory_end || bytes == 0)
        return;
    if (has_returned(address)) {
        REPORT(.event = REPORT_RETURNED, .address = address, .detail = writes);
        libc_stop();
    }
    const uintptr_t end = bytes < libc_memory_end - address ? address + bytes : libc_memory_end;
    for (uintptr_t cell = address - address % SHADOW_SCALE; cell < end; cell += SHADOW_SCALE) {
        const int8_t usable = *shadow_of(cell);
        const uintptr_t red = cell + (usable > 0 ? usable : 0);
        if (usable == 0 || red >= end)
            continue;
        const uintptr_t bad = red > address ? red : address;
        struct ProgramReport report = libc_place(bad, end - bad);
        report.detail = writes;
        // The host knows from the events who has freed it. All that it needs is the access.
        report.event = usable != SHADOW_FREED ? REPORT_BOUNDS : writes ? REPORT_WRITE : REPORT_READ;
        libc_report(&report);
        if (usable == SHADOW_FREED)
            return;
        libc_stop();
    }
}

// ---- What the compiler calls ----

#define BOUNDS_CHECKS(bytes)                                                                       \
    void __asan_load##bytes##_noabort(const void* address) {                                       \
        CHECK_HOOK(bounds, address, bytes, false);                                                 \
    }                                                                                              \
    void __asan_store##bytes##_noabort(const void* address) {                                      \
        CHECK_HOOK(bounds, address, bytes, true);                                                  \
    }
BOUNDS_CHECKS(1)
BOUNDS_CHECKS(2)
BOUNDS_CHECKS(4)
BOUNDS_CHECKS(8)
BOUNDS_CHECKS(16)

struct global {
    uintptr_t start;
    size_t bytes;
    size_t room;
    uintptr_t unused[5];
};

void __asan_register_globals(const struct global* globals, size_t count) {
    for (const struct global* global = globals; global != globals + count; global++)
        libc_surround(global->start, global->bytes, global->room);
}

void __asan_alloca_poison(uintptr_t start, size_t bytes) {
    libc_paint(start - ARRAY_RED_BYTES, ARRAY_RED_BYTES, SHADOW_RED);
    libc_surround(start, bytes, bytes + -bytes % ARRAY_RED_BYTES + ARRAY_RED_BYTES);
}

void __asan_allocas_unpoison(uintptr_t low, uintptr_t high) {
    if (low != 0 && low < high)
        libc_paint(low, high - low, 0);
}

// The frames that will never return would leave their red zones to this stack's next thread.
void __asan_handle_no_return(void) {
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (libc_self != libc_threads)
        libc_paint(here, libc_self->stack_end - here, 0);
}

#define SET_SHADOW(value)                                                                          \
    void __asan_set_shadow_##value(int8_t* shadow, size_t bytes) {                                 \
        while (bytes-- > 0)                                                                        \
            *shadow++ = (int8_t)0x##value;                                                         \
    }
SET_SHADOW(00)
SET_SHADOW(f1)
SET_SHADOW(f2)
SET_SHADOW(f3)

void __asan_unregister_globals(void) {}
void __tsan_init(void) {}
