// From text to numbers.

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "libc.h"

static int value_of(char digit) {
    return isdigit(digit) ? digit - '0' : isalpha(digit) ? tolower(digit) - 'a' + 10 : INT_MAX;
}

// Passes over the spaces and the sign, and returns whether that is a minus.
static bool take_sign(const char** at) {
    while (isspace((unsigned char)**at))
        ++*at;
    return (**at == '-' || **at == '+') && *(*at)++ == '-';
}

static bool take_hex_prefix(const char** at) {
    const bool has_it = (*at)[0] == '0' && tolower((*at)[1]) == 'x' && isxdigit((*at)[2]);
    *at += has_it ? 2 : 0;
    return has_it;
}

static void finish(const char* text, const char* at, char** end) {
    CHECK_HOOK(reads, text, at - text + 1);
    if (end != NULL)
        memcpy(end, &at, sizeof at);
}

// A signed type holds one more below zero than `largest`.
static unsigned long long to_integer(const char* text, char** end, int base,
                                     unsigned long long largest, bool is_signed) {
    const char* at = text;
    const bool is_negative = take_sign(&at);
    if ((base == 0 || base == 16) && take_hex_prefix(&at))
        base = 16;
    else if (base == 0)
        base = *at == '0' ? 8 : 10;
    largest += is_signed && is_negative;

    const char* digits = at;
    unsigned long long value = 0;
    bool is_too_large = false;
    for (; value_of(*at) < base; at++) {
        is_too_large |= value > (largest - value_of(*at)) / base;
        value = value * base + value_of(*at);
    }
    finish(text, at != digits ? at : text, end);
    if (is_too_large) {
        errno = ERANGE;
        return is_signed && is_negative ? -largest : largest;
    }
    return is_negative ? -value : value;
}

static long double scaled(long double value, long double base, long exponent) {
    long double factor = 1;
    for (unsigned long left = labs(exponent); left != 0; left /= 2, base *= base)
        factor *= left % 2 != 0 ? base : 1;
    return value == 0 ? 0 : exponent < 0 ? value / factor : value * factor;
}

// It uses the first 19 digits and rounds twice, so on rare occasions a double's last bit is wrong.
long double strtold(const char* text, char** end) {
    const char* at = text;
    const long double sign = take_sign(&at) ? -1 : 1;
    if (strncasecmp(at, "inf", 3) == 0 || strncasecmp(at, "nan", 3) == 0) {
        finish(text, at + (strncasecmp(at, "infinity", 8) == 0 ? 8 : 3), end);
        return sign * (tolower(*at) == 'i' ? __builtin_infl() : __builtin_nanl(""));
    }
    const int base = take_hex_prefix(&at) ? 16 : 10;
    unsigned long long mantissa = 0;
    long shift = 0; // in digits
    bool has_digit = false;
    for (bool past_point = false; value_of(*at) < base || (*at == '.' && !past_point); at++) {
        past_point |= *at == '.';
        if (*at == '.')
            continue;
        has_digit = true;
        const bool fits = mantissa < ULLONG_MAX / base;
        mantissa = fits ? mantissa * base + value_of(*at) : mantissa;
        shift += !fits - past_point;
    }
    long exponent = 0;
    if (tolower(*at) == (base == 16 ? 'p' : 'e') && isdigit(at[1 + (at[1] == '-' || at[1] == '+')]))
        exponent = (long)to_integer(at + 1, (char**)&at, 10, SHRT_MAX, true);
    finish(text, has_digit ? at : text, end);
    return sign * (base == 16 ? scaled(mantissa, 2, exponent + 4 * shift)
                              : scaled(mantissa, 10, exponent + shift));
}

// clang-format off
long strtol(const char* text, char** end, int base) { return (long)to_integer(text, end, base, LONG_MAX, true); }
long long strtoll(const char* text, char** end, int base) { return (long long)to_integer(text, end, base, LLONG_MAX, true); }
unsigned long strtoul(const char* text, char** end, int base) { return to_integer(text, end, base, ULONG_MAX, false); }
unsigned long long strtoull(const char* text, char** end, int base) { return to_integer(text, end, base, ULLONG_MAX, false); }
float strtof(const char* text, char** end) { return (float)strtold(text, end); }
double strtod(const char* text, char** end) { return (double)strtold(text, end); }

int atoi(const char* text) { return (int)strtol(text, NULL, 10); }
long atol(const char* text) { return strtol(text, NULL, 10); }
long long atoll(const char* text) { return strtoll(text, NULL, 10); }
double atof(const char* text) { return strtod(text, NULL); }

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }
// clang-format on
