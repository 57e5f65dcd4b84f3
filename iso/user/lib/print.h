// What print.c and print_float.c share.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct output;

struct field {
    bool left;
    bool zeros;
    bool alternate;
    const char* sign; // of a number that is not negative
    int width;
    int precision; // negative if there is none
    char letter;
};

void libc_put(struct output* out, char letter, int times);

// The first starts a field whose text will be `prefix` and then `length` more characters. The
// second ends it, with what the first has returned.
int libc_begin_field(struct output* out, const struct field* field, const char* prefix, int length);
void libc_end_field(struct output* out, int padding);

void libc_put_float(struct output* out, struct field field, long double value);
