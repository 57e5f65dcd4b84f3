// Sorting and searching.

#include <assert.h>
#include <stdlib.h>

#include "libc.h"

typedef int comparison(const void*, const void*);

static void copy(char* to, const char* from, size_t bytes) {
    while (bytes-- > 0)
        *to++ = *from++;
}

// Equal items keep their order, as they do on Linux. The first half waits in `room`.
static void merge_sort(char* items, size_t count, size_t size, comparison* compare, char* room) {
    if (count < 2)
        return;
    const char* end = items + count * size;
    char* second = items + count / 2 * size;
    merge_sort(items, count / 2, size, compare, room);
    merge_sort(second, count - count / 2, size, compare, room);
    copy(room, items, second - items);
    for (char* first = room; items != second; items += size) {
        char** next = second == end || compare(first, second) <= 0 ? &first : &second;
        copy(items, *next, size);
        *next += size;
    }
}

void qsort(void* items, size_t count, size_t size, comparison* compare) {
    CHECK_HOOK(writes, items, count * size);
    char* room = libc_allocate(1, count / 2 * size);
    assert(room != NULL && "qsort needs room for half of the items");
    REPORT(.event = REPORT_FRESH, .address = (uintptr_t)room, .bytes = count / 2 * size);
    merge_sort(items, count, size, compare, room);
    libc_free(room);
}

void* bsearch(const void* key, const void* items, size_t count, size_t size, comparison* compare) {
    for (size_t low = 0, high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        char* item = (char*)items + middle * size;
        const int order = compare(key, item);
        if (order == 0)
            return item;
        *(order < 0 ? &high : &low) = middle + (order > 0);
    }
    return NULL;
}
