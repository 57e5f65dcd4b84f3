// The heap. Blocks come in powers of two, each size with its own list of free ones, and are never
// split, joined or given back to the kernel.

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/proc/abi.h"
#include "libc.h"

enum { SMALLEST_ORDER = 5, ORDERS = 31, ALIGNMENT = 16 };

// It precedes the caller's bytes.
struct header {
    _Alignas(ALIGNMENT) unsigned order; // the block has 2^order bytes, with this header
    char* block;
};

int libc_heap_lock;
static void* free_blocks[ORDERS]; // each starts with a pointer to the next

// On i386 an address may look negative, so the call gives the old end through a pointer.
void* sbrk(long bytes) {
    void* old_end = NULL;
    return CALL(sbrk, bytes, &old_end) < 0 ? (void*)-1 : old_end;
}

void* libc_allocate(size_t alignment, size_t bytes) {
    alignment = alignment > ALIGNMENT ? alignment : ALIGNMENT;
    unsigned order = SMALLEST_ORDER;
    while (((size_t)1 << order) < 2 * alignment || ((size_t)1 << order) - 2 * alignment < bytes) {
        if (++order == ORDERS)
            return NULL;
    }
    libc_lock(&libc_heap_lock);
    char* block = free_blocks[order];
    if (block != NULL)
        free_blocks[order] = *(void**)block;
    libc_unlock(&libc_heap_lock);
    if (block == NULL && (block = sbrk(1L << order)) == (void*)-1)
        return NULL;

    const size_t padding = -((uintptr_t)block + sizeof(struct header)) % alignment;
    char* memory = &block[sizeof(struct header) + padding];
    ((struct header*)memory)[-1] = (struct header){order, block};
    return memory;
}

void libc_free(void* memory) {
    const struct header header = ((struct header*)memory)[-1];
    libc_lock(&libc_heap_lock);
    *(void**)header.block = free_blocks[header.order];
    free_blocks[header.order] = header.block;
    libc_unlock(&libc_heap_lock);
}

size_t libc_size(const void* memory) {
    const struct header* header = (const struct header*)memory - 1;
    return header->block + ((size_t)1 << header->order) - (const char*)memory;
}

void* aligned_alloc(size_t alignment, size_t bytes) {
    void* memory = libc_check_malloc != NULL ? libc_check_malloc(alignment, bytes)
                                             : libc_allocate(alignment, bytes);
    if (memory == NULL)
        errno = ENOMEM;
    return memory;
}

void* malloc(size_t bytes) {
    return aligned_alloc(ALIGNMENT, bytes);
}

int posix_memalign(void** memory, size_t alignment, size_t bytes) {
    if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0)
        return EINVAL;
    CHECK_HOOK(writes, memory, sizeof *memory);
    *memory = aligned_alloc(alignment, bytes);
    return *memory != NULL ? 0 : ENOMEM;
}

void* calloc(size_t count, size_t size) {
    size_t bytes = 0;
    void* memory = malloc(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes);
    return memory != NULL ? memset(memory, 0, bytes) : NULL;
}

void* realloc(void* memory, size_t bytes) {
    void* moved = malloc(bytes);
    if (moved == NULL || memory == NULL)
        return moved;
    const size_t old_bytes = libc_check_size != NULL ? libc_check_size(memory) : libc_size(memory);
    memcpy(moved, memory, old_bytes < bytes ? old_bytes : bytes);
    free(memory);
    return moved;
}

void free(void* memory) {
    if (memory != NULL && libc_check_free != NULL)
        libc_check_free(memory);
    else if (memory != NULL)
        libc_free(memory);
}
