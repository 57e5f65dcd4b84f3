// The rest of string.h, made of what string.c has.

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "libc.h"

void bzero(void* to, size_t bytes) {
    memset(to, 0, bytes);
}

char* strncpy(char* to, const char* from, size_t bytes) {
    const size_t length = strnlen(from, bytes);
    memset(to + length, 0, bytes - length);
    return memcpy(to, from, length);
}

char* strncat(char* to, const char* from, size_t most) {
    const size_t length = strnlen(from, most);
    char* end = to + strlen(to);
    memcpy(end, from, length);
    memset(end + length, 0, 1);
    return to;
}

char* strcat(char* to, const char* from) {
    return strncat(to, from, SIZE_MAX);
}

char* strndup(const char* text, size_t most) {
    const size_t length = strnlen(text, most);
    char* copy = calloc(length + 1, 1);
    return copy != NULL ? memcpy(copy, text, length) : NULL;
}

char* strdup(const char* text) {
    return strndup(text, SIZE_MAX);
}

char* strrchr(const char* text, int wanted) {
    for (size_t after = strlen(text) + 1; after > 0; after--) {
        if (text[after - 1] == (char)wanted)
            return (char*)&text[after - 1];
    }
    return NULL;
}

int strncasecmp(const char* a, const char* b, size_t most) {
    size_t length = 0;
    while (length < most && a[length] != '\0' && tolower(a[length]) == tolower(b[length]))
        length++;
    CHECK_HOOK(reads, a, length < most ? length + 1 : most);
    CHECK_HOOK(reads, b, length < most ? length + 1 : most);
    return length < most ? tolower((unsigned char)a[length]) - tolower((unsigned char)b[length])
                         : 0;
}

int strcasecmp(const char* a, const char* b) {
    return strncasecmp(a, b, SIZE_MAX);
}

// How many of the first characters are all among `set`, or all outside it.
static size_t span(const char* text, const char* set, bool is_among) {
    bool in_set[UINT8_MAX + 1] = {false};
    for (size_t i = strlen(set); i > 0; i--)
        in_set[(unsigned char)set[i - 1]] = true;
    size_t length = 0;
    while (text[length] != '\0' && in_set[(unsigned char)text[length]] == is_among)
        length++;
    CHECK_HOOK(reads, text, length + 1);
    return length;
}

size_t strspn(const char* text, const char* among) {
    return span(text, among, true);
}

size_t strcspn(const char* text, const char* stops) {
    return span(text, stops, false);
}

char* strpbrk(const char* text, const char* stops) {
    text += strcspn(text, stops);
    return *text != '\0' ? (char*)text : NULL;
}

char* strtok_r(char* text, const char* separators, char** rest) {
    CHECK_HOOK(writes, rest, sizeof *rest);
    char* word = text != NULL ? text : *rest;
    word += strspn(word, separators);
    *rest = word + strcspn(word, separators);
    if (**rest != '\0')
        memset((*rest)++, 0, 1);
    return *word != '\0' ? word : NULL;
}

// All threads share its place in the text, so the checker finds a race if two use it at once.
char* strtok(char* text, const char* separators) {
    static char* place_of_strtok = "";
    return strtok_r(text, separators, &place_of_strtok);
}
