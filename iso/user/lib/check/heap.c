// malloc() in a checked program. Each block has red zones, and a freed one is not handed out again
// until many more have been freed, or a use after free would look like a use of the new block.

#include "shadow.h"

enum { RED_BYTES = 32, MOST_HELD_BACK = 64 << 20 };

// It lies in the red zone before the block.
struct header {
    void* memory; // from libc_allocate()
    size_t bytes;
    struct header* next_freed;
};

static int lock; // guards these
static struct header *oldest_freed, *newest_freed;
static size_t bytes_held_back;

static size_t in_whole_cells(size_t bytes) {
    return bytes + -bytes % SHADOW_SCALE;
}

// Which block a thread gets depends on their order.
void* libc_check_malloc(size_t alignment, size_t bytes) {
    if (REPORT(.step = STEP_ALLOCATE, .event = REPORT_MAY_FAIL, .address = (uintptr_t)&lock))
        return NULL;
    const size_t before = alignment > RED_BYTES ? alignment : RED_BYTES;
    const size_t room = in_whole_cells(bytes) + RED_BYTES;
    char* memory = bytes < INT32_MAX / 2 ? libc_allocate(alignment, before + room) : NULL;
    if (memory == NULL)
        return NULL;
    const uintptr_t block = (uintptr_t)memory + before;
    ((struct header*)block)[-1] = (struct header){memory, bytes, NULL};
    libc_paint(block - RED_BYTES, RED_BYTES, SHADOW_BLOCK_START);
    libc_surround(block, bytes, room);
    REPORT(.event = REPORT_ALLOC, .address = block, .bytes = bytes);
    return (void*)block;
}

static struct header* header_of(const void* memory) {
    const uintptr_t block = (uintptr_t)memory;
    if (block % SHADOW_SCALE == 0 && block - 1 < libc_memory_end &&
        *shadow_of(block - 1) == SHADOW_BLOCK_START && *shadow_of(block) != SHADOW_BLOCK_START)
        return (struct header*)block - 1;
    REPORT(.event = REPORT_UNDEFINED, .name = (uintptr_t) "misuse",
           .address = (uintptr_t) "a pointer is freed that did not come from malloc");
    libc_stop();
}

size_t libc_check_size(const void* memory) {
    return header_of(memory)->bytes;
}

static void give_back_oldest(void) {
    struct header* header = oldest_freed;
    oldest_freed = header->next_freed;
    const size_t room = libc_size(header->memory);
    bytes_held_back -= room;
    libc_paint((uintptr_t)header->memory, room, 0);
    libc_free(header->memory);
}

void libc_check_free(void* memory) {
    REPORT(.step = STEP_FREE, .address = (uintptr_t)&lock);
    struct header* header = header_of(memory);
    libc_lock(&lock);
    // The host tells of a second free, from the two events.
    const bool is_second = *shadow_of((uintptr_t)memory) == SHADOW_FREED;
    REPORT(.event = REPORT_FREE, .address = (uintptr_t)memory, .detail = is_second);
    if (is_second)
        libc_stop();
    libc_paint((uintptr_t)memory, in_whole_cells(header->bytes + (header->bytes == 0)),
               SHADOW_FREED);
    *(oldest_freed != NULL ? &newest_freed->next_freed : &oldest_freed) = header;
    newest_freed = header;
    for (bytes_held_back += libc_size(header->memory); bytes_held_back > MOST_HELD_BACK;)
        give_back_oldest();
    libc_unlock(&lock);
}
