// scanf and its kin. A number's characters are gathered here, and number.c works out its value.

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libc.h"

enum { LONGEST_NUMBER = 400 };

struct input {
    FILE* file; // or else
    const char* text;
    int taken;
    int room; // that the field has left

    char number[LONGEST_NUMBER + 1];
    int length;
};

static int look(struct input* in) {
    if (in->room == 0)
        return EOF;
    if (in->file != NULL)
        return ungetc(fgetc(in->file), in->file);
    return in->text[in->taken] != '\0' ? (unsigned char)in->text[in->taken] : EOF;
}

static int take(struct input* in) {
    const int letter = look(in);
    if (in->file != NULL)
        fgetc(in->file);
    in->taken++;
    in->room--;
    return letter;
}

// Adds the next character to the number if it is one of these, in either case.
static bool gather(struct input* in, const char* among) {
    const int next = look(in);
    if (next <= 0 || strchr(among, tolower(next)) == NULL || in->length == LONGEST_NUMBER)
        return false;
    in->number[in->length++] = (char)take(in);
    in->number[in->length] = '\0';
    return true;
}

static bool gather_digits(struct input* in, int base) {
    const int before = in->length;
    while (gather(in, base == 16 ? "0123456789abcdef" : base == 8 ? "01234567" : "0123456789")) {
    }
    return in->length != before;
}

static bool scan_integer(struct input* in, char letter, void* to, size_t bytes) {
    int base = letter == 'o' ? 8 : strchr("xXp", letter) != NULL ? 16 : 10;
    gather(in, "+-");
    const bool has_zero = gather(in, "0");
    if (has_zero && (letter == 'i' || base == 16))
        base = gather(in, "x") ? 16 : letter == 'i' ? 8 : base;
    if (!gather_digits(in, base) && !has_zero)
        return false;
    const unsigned long long value = letter == 'd' || letter == 'i'
                                         ? (unsigned long long)strtoll(in->number, NULL, base)
                                         : strtoull(in->number, NULL, base);
    if (to != NULL)
        memcpy(to, &value, letter == 'p' ? sizeof(void*) : bytes);
    return true;
}

// `size` is the first letter after the width.
static bool scan_float(struct input* in, void* to, char size) {
    gather(in, "+-");
    if (gather(in, "in")) {
        while (gather(in, "inftya")) {
        }
    } else {
        const int base = gather(in, "0") && gather(in, "x") ? 16 : 10;
        gather_digits(in, base);
        if (gather(in, "."))
            gather_digits(in, base);
        if (gather(in, base == 16 ? "p" : "e")) {
            gather(in, "+-");
            gather_digits(in, 10);
        }
    }
    char* end = NULL;
    const long double value = strtold(in->number, &end);
    if (end == in->number)
        return false;
    if (to != NULL && size == 'L')
        memcpy(to, &value, sizeof value);
    else if (to != NULL && size == 'l')
        memcpy(to, &(double){(double)value}, sizeof(double));
    else if (to != NULL)
        memcpy(to, &(float){(float)value}, sizeof(float));
    return true;
}

// Which characters %c, %s or %[...] takes. It leaves `*format` at the conversion's last one.
static void take_set(const char** format, bool set[UINT8_MAX + 1]) {
    const char kind = **format;
    const bool is_inverse = kind == '[' && (*format)[1] == '^';
    for (int letter = 0; letter <= (int)UINT8_MAX; letter++)
        set[letter] = kind == '[' ? is_inverse : kind == 'c' || !isspace(letter);
    if (kind != '[')
        return;
    const unsigned char* first = (const unsigned char*)*format + 1 + is_inverse;
    const unsigned char* at = first;
    for (; *at != '\0' && (*at != ']' || at == first); at++) {
        const bool is_range = *at == '-' && at != first && at[1] != ']';
        for (int letter = at[-is_range]; letter <= at[is_range]; letter++)
            set[letter] = !is_inverse;
    }
    *format = (const char*)at - (*at == '\0');
}

static bool scan_text(struct input* in, const char** format, char* to) {
    const bool is_string = **format != 'c';
    bool set[UINT8_MAX + 1];
    take_set(format, set);
    size_t length = 0;
    for (; look(in) != EOF && set[look(in)]; length++) {
        const int letter = take(in);
        if (to != NULL)
            memset(to + length, letter, 1);
    }
    if (to != NULL && is_string && length != 0)
        memset(to + length, 0, 1);
    return length != 0;
}

static void skip_space(struct input* in) {
    while (isspace(look(in)))
        take(in);
}

// `*format` is just past the %, and is left at the conversion's last character. Returns how many
// places it has filled, or -1 if the input does not fit.
static int scan_conversion(struct input* in, const char** format, va_list* places) {
    const bool is_kept = **format != '*';
    const int width = (int)strtol(*format + !is_kept, (char**)format, 10);
    const char size = **format;
    const size_t bytes = libc_take_size(format);
    const char letter = **format;
    if (letter == '\0')
        return -1;
    if (strchr("c[n", letter) == NULL)
        skip_space(in);
    if (letter == '%')
        return look(in) == '%' && take(in) != EOF ? 0 : -1;
    void* to = is_kept ? va_arg(*places, void*) : NULL;
    if (letter == 'n') {
        memcpy(to, &(intmax_t){in->taken}, to != NULL ? bytes : 0);
        return 0;
    }
    in->room = width > 0 ? width : letter == 'c' ? 1 : INT32_MAX;
    in->number[in->length = 0] = '\0';
    const bool fits = strchr("cs[", letter) != NULL       ? scan_text(in, format, to)
                      : strchr("diuoxXp", letter) != NULL ? scan_integer(in, letter, to, bytes)
                                                          : scan_float(in, to, size);
    in->room = INT32_MAX;
    return fits ? is_kept : -1;
}

static int scan(FILE* file, const char* text, const char* format, va_list arguments) {
    struct input in;
    in.file = file;
    in.text = text;
    in.taken = in.length = 0;
    in.room = INT32_MAX;
    va_list places;
    va_copy(places, arguments);
    int filled = 0;
    int result = 0;
    for (; result >= 0 && *format != '\0'; format++) {
        result = 0;
        if (isspace((unsigned char)*format))
            skip_space(&in);
        else if (*format != '%')
            result = look(&in) == (unsigned char)*format && take(&in) != EOF ? 0 : -1;
        else if (format++, (result = scan_conversion(&in, &format, &places)) > 0)
            filled++;
    }
    va_end(places);
    return result < 0 && filled == 0 && in.length == 0 && look(&in) == EOF ? EOF : filled;
}

int vfscanf(FILE* file, const char* format, va_list places) {
    return scan(file, "", format, places);
}

int vsscanf(const char* text, const char* format, va_list places) {
    CHECK_HOOK(reads, text, strlen(text) + 1);
    return scan(NULL, text, format, places);
}

int scanf(const char* format, ...) {
    RETURN_WITH_LIST(format, vfscanf(stdin, format, list));
}

int fscanf(FILE* file, const char* format, ...) {
    RETURN_WITH_LIST(format, vfscanf(file, format, list));
}

int sscanf(const char* text, const char* format, ...) {
    RETURN_WITH_LIST(format, vsscanf(text, format, list));
}
