// printf and its kin. The text of one call goes out in one write if it fits the buffer, so that
// the lines of two threads do not mix.

#include "print.h"

#include <stdio.h>
#include <string.h>

#include "kernel/proc/abi.h"
#include "libc.h"

enum { NO_FILE = -1, STANDARD_OUTPUT = 1 };

struct output {
    int fd; // with NO_FILE, what does not fit the buffer is dropped
    char* buffer;
    size_t capacity;
    size_t used;
    int result; // the length of the text, or the first error
};

static void flush(struct output* out) {
    for (size_t done = 0; done < out->used && out->result >= 0;) {
        const long written = CALL(write, out->fd, out->buffer + done, out->used - done);
        if (written < 0)
            out->result = (int)written;
        done += written;
    }
    out->used = 0;
}

void libc_put(struct output* out, char letter, int times) {
    for (; times > 0; times--) {
        if (out->used == out->capacity && out->fd != NO_FILE)
            flush(out);
        if (out->used < out->capacity)
            out->buffer[out->used++] = letter;
        out->result += out->result >= 0;
    }
}

int libc_begin_field(struct output* out, const struct field* field, const char* prefix,
                     int length) {
    const int padding = field->width - length - (int)strlen(prefix);
    libc_put(out, ' ', field->left || field->zeros ? 0 : padding);
    for (; *prefix != '\0'; prefix++)
        libc_put(out, *prefix, 1);
    libc_put(out, '0', !field->left && field->zeros ? padding : 0);
    return field->left ? padding : 0;
}

void libc_end_field(struct output* out, int padding) {
    libc_put(out, ' ', padding);
}

static void put_text(struct output* out, struct field field, const char* text, size_t length) {
    field.zeros = false;
    const int padding = libc_begin_field(out, &field, "", (int)length);
    for (size_t i = 0; i < length; i++)
        libc_put(out, text[i], 1);
    libc_end_field(out, padding);
}

static void put_integer(struct output* out, struct field field, const char* prefix,
                        uintmax_t value) {
    const bool is_hex = field.letter == 'x' || field.letter == 'X' || field.letter == 'p';
    const unsigned base = is_hex ? 16 : field.letter == 'o' ? 8 : 10;
    if (is_hex && field.alternate && value != 0)
        prefix = field.letter == 'X' ? "0X" : "0x";
    char digits[3 * sizeof value];
    int count = 0;
    for (; value != 0; value /= base)
        digits[count++] =
            (field.letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[value % base];

    int length = field.precision < 0 ? 1 : field.precision;
    if (length <= count)
        length = count + (base == 8 && field.alternate);
    field.zeros = field.zeros && field.precision < 0;
    const int padding = libc_begin_field(out, &field, prefix, length);
    libc_put(out, '0', length - count);
    while (count > 0)
        libc_put(out, digits[--count], 1);
    libc_end_field(out, padding);
}

static int take_count(const char** format, va_list* values) {
    if (**format == '*') {
        ++*format;
        return va_arg(*values, int);
    }
    int count = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        count = count * 10 + (**format - '0');
    return count;
}

static struct field take_field(const char** format, va_list* values) {
    struct field field = {.sign = "", .precision = -1};
    for (; **format != '\0' && strchr("-0#+ '", **format) != NULL; ++*format) {
        field.left |= **format == '-';
        field.zeros |= **format == '0';
        field.alternate |= **format == '#';
        if (**format == '+' || (**format == ' ' && *field.sign == '\0'))
            field.sign = **format == '+' ? "+" : " ";
    }
    field.width = take_count(format, values);
    field.left |= field.width < 0;
    field.width = field.width < 0 ? -field.width : field.width;
    if (**format == '.') {
        ++*format;
        field.precision = take_count(format, values);
    }
    return field;
}

size_t libc_take_size(const char** format) {
    static const struct {
        const char* letters;
        size_t bytes;
    } SIZES[] = {{"hh", sizeof(char)},  {"h", sizeof(short)},     {"ll", sizeof(long long)},
                 {"l", sizeof(long)},   {"L", sizeof(long long)}, {"j", sizeof(intmax_t)},
                 {"z", sizeof(size_t)}, {"t", sizeof(ptrdiff_t)}, {"", sizeof(int)}};
    for (size_t i = 0;; i++) {
        const char* rest = SIZES[i].letters;
        const char* at = *format;
        for (; *rest != '\0' && *rest == *at; rest++)
            at++;
        if (*rest == '\0') {
            *format = at;
            return SIZES[i].bytes;
        }
    }
}

// `format` is just past the %. Returns the rest of it.
static const char* put_conversion(struct output* out, const char* format, va_list* values) {
    struct field field = take_field(&format, values);
    const bool is_long_double = *format == 'L';
    const size_t bytes = libc_take_size(&format);
    const int unused_bits = 8 * (int)(sizeof(uintmax_t) - bytes);
    field.letter = *format;
    if (field.letter == '\0')
        return format;

    if (strchr("diuoxX", field.letter) != NULL) {
        const uintmax_t bits =
            (bytes > sizeof(int) ? va_arg(*values, unsigned long long) : va_arg(*values, unsigned))
            << unused_bits;
        const intmax_t value = (intmax_t)bits >> unused_bits;
        if (field.letter == 'd' || field.letter == 'i')
            put_integer(out, field, value < 0 ? "-" : field.sign,
                        value < 0 ? -(uintmax_t)value : (uintmax_t)value);
        else
            put_integer(out, field, "", bits >> unused_bits);
    } else if (strchr("fFeEgGaA", field.letter) != NULL) {
        libc_put_float(out, field,
                       is_long_double ? va_arg(*values, long double) : va_arg(*values, double));
    } else if (field.letter == 's') {
        const char* text = va_arg(*values, const char*);
        text = text != NULL ? text : "(null)";
        put_text(out, field, text, strnlen(text, field.precision < 0 ? SIZE_MAX : field.precision));
    } else if (field.letter == 'c') {
        put_text(out, field, &(char){(char)va_arg(*values, int)}, 1);
    } else if (field.letter == 'p') {
        const uintptr_t address = (uintptr_t)va_arg(*values, void*);
        field.alternate = true;
        if (address != 0)
            put_integer(out, field, "", address);
        else
            put_text(out, field, "(nil)", strlen("(nil)"));
    } else if (field.letter == 'n') {
        memcpy(va_arg(*values, void*), &(intmax_t){out->result}, bytes);
    } else {
        libc_put(out, '%', field.letter != '%');
        libc_put(out, field.letter, 1);
    }
    return format + 1;
}

static void put_format(struct output* out, const char* format, va_list arguments) {
    va_list values;
    va_copy(values, arguments);
    for (const char* end = format + strlen(format); format < end;) {
        if (*format == '%')
            format = put_conversion(out, format + 1, &values);
        else
            libc_put(out, *format++, 1);
    }
    va_end(values);
}

int vdprintf(int fd, const char* format, va_list values) {
    char buffer[BUFSIZ];
    struct output out = {.fd = fd, .buffer = buffer, .capacity = sizeof buffer};
    put_format(&out, format, values);
    flush(&out);
    return out.result;
}

int vsnprintf(char* to, size_t bytes, const char* format, va_list values) {
    // Only formatting tells how much is written, and that must be checked before it is.
    if (libc_is_checked && bytes > 0) {
        const size_t needed = (size_t)vsnprintf(NULL, 0, format, values) + 1;
        bytes = needed < bytes ? needed : bytes;
        libc_check_writes(to, bytes);
    }
    struct output out = {.fd = NO_FILE, .buffer = to, .capacity = bytes > 0 ? bytes - 1 : 0};
    put_format(&out, format, values);
    if (bytes > 0)
        to[out.used] = '\0';
    return out.result;
}

int vprintf(const char* format, va_list values) {
    return vdprintf(STANDARD_OUTPUT, format, values);
}

int vsprintf(char* to, const char* format, va_list values) {
    return vsnprintf(to, SIZE_MAX, format, values);
}

int printf(const char* format, ...) {
    RETURN_WITH_LIST(format, vprintf(format, list));
}

int dprintf(int fd, const char* format, ...) {
    RETURN_WITH_LIST(format, vdprintf(fd, format, list));
}

int sprintf(char* to, const char* format, ...) {
    RETURN_WITH_LIST(format, vsprintf(to, format, list));
}

int snprintf(char* to, size_t bytes, const char* format, ...) {
    RETURN_WITH_LIST(format, vsnprintf(to, bytes, format, list));
}
