// Memory and strings. In a checked program, each function first says which bytes it uses.

#include <string.h>

#include "libc.h"

void* memcpy(void* to, const void* from, size_t bytes) {
    return memmove(to, from, bytes);
}

void* memmove(void* to, const void* from, size_t bytes) {
    CHECK_HOOK(reads, from, bytes);
    CHECK_HOOK(writes, to, bytes);
    char* target = to;
    const char* source = from;
    const bool backwards = (uintptr_t)to > (uintptr_t)from;
    for (size_t done = 0; done < bytes; done++) {
        const size_t at = backwards ? bytes - 1 - done : done;
        target[at] = source[at];
    }
    return to;
}

void* memset(void* to, int value, size_t bytes) {
    CHECK_HOOK(writes, to, bytes);
    for (char* at = to; bytes > 0; bytes--)
        *at++ = (char)value;
    return to;
}

int memcmp(const void* a, const void* b, size_t bytes) {
    CHECK_HOOK(reads, a, bytes);
    CHECK_HOOK(reads, b, bytes);
    for (const unsigned char *left = a, *right = b; bytes > 0; bytes--, left++, right++) {
        if (*left != *right)
            return *left - *right;
    }
    return 0;
}

// How many bytes come before the first `one` or `other`, among so many.
static size_t length_before(const char* text, int one, int other, size_t most) {
    size_t length = 0;
    // Another thread may change the text while this one waits for its turn, so it looks twice.
    for (int look = libc_is_checked ? 0 : 1; look < 2; look++) {
        for (length = 0; length < most && text[length] != (char)one && text[length] != (char)other;)
            length++;
        if (look == 0)
            libc_check_reads(text, length < most ? length + 1 : most);
    }
    return length;
}

void* memchr(const void* memory, int wanted, size_t bytes) {
    const size_t length = length_before(memory, wanted, wanted, bytes);
    return length < bytes ? (char*)memory + length : NULL;
}

size_t strnlen(const char* text, size_t most) {
    return length_before(text, '\0', '\0', most);
}

size_t strlen(const char* text) {
    return strnlen(text, SIZE_MAX);
}

char* strchr(const char* text, int wanted) {
    text += length_before(text, wanted, '\0', SIZE_MAX);
    return *text == (char)wanted ? (char*)text : NULL;
}

int strncmp(const char* a, const char* b, size_t most) {
    size_t length = 0;
    while (length < most && a[length] != '\0' && a[length] == b[length])
        length++;
    return memcmp(a, b, length < most ? length + 1 : most);
}

int strcmp(const char* a, const char* b) {
    return strncmp(a, b, SIZE_MAX);
}

char* strcpy(char* to, const char* from) {
    return memcpy(to, from, strlen(from) + 1);
}

char* strstr(const char* text, const char* wanted) {
    const size_t length = strlen(wanted);
    for (const char* end = text + strlen(text); length <= (size_t)(end - text); text++) {
        size_t same = 0;
        while (same < length && text[same] == wanted[same])
            same++;
        if (same == length)
            return (char*)text;
    }
    return NULL;
}
