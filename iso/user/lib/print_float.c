// printf's %f, %e, %g and %a. A binary fraction has a finite decimal form, so this works out every
// digit of it, and rounds just once: to the nearest, and a half to the even one.

#include <stdint.h>

#include "print.h"

enum { LIMB_DIGITS = 9, LIMB = 1000000000, USUAL_PRECISION = 6 };

// The number is mantissa * 2^exponent.
struct binary {
    uint64_t mantissa;
    int exponent;
    bool is_negative;
};

// The number is 0.DIGITS * base^point. The digits are numbers, and not characters.
struct digits {
    char* all;
    int count;
    int point;
    int base;
};

// The x87's format: 64 bits of mantissa, 15 of exponent, and a sign.
static struct binary take_apart(long double value) {
    const union {
        long double value;
        struct {
            uint64_t mantissa;
            uint16_t top;
        };
    } bits = {value};
    const int biased = bits.top & 0x7fff;
    struct binary number = {bits.mantissa, (biased != 0 ? biased : 1) - 16383 - 63, bits.top >> 15};
    for (; number.mantissa % 2 == 0 && number.mantissa != 0; number.mantissa /= 2)
        number.exponent++;
    number.exponent = number.mantissa != 0 ? number.exponent : 0;
    return number;
}

// Each factor of 2 or 5 adds less than a digit.
static int most_digits(struct binary number) {
    return 3 * LIMB_DIGITS + (number.exponent < 0 ? -number.exponent : number.exponent);
}

// To divide by 2 is to multiply by 5, and move the point.
static struct digits in_decimal(struct binary number, char* room) {
    uint32_t limbs[most_digits(number) / LIMB_DIGITS + 1]; // the lowest first
    int limb_count = 0;
    uint64_t carry = number.mantissa;
    for (int left = number.exponent < 0 ? -number.exponent : number.exponent;;) {
        for (; carry != 0; carry /= LIMB)
            limbs[limb_count++] = carry % LIMB;
        if (left == 0)
            break;
        uint64_t factor = 1;
        for (; left > 0 && factor < LIMB; left--)
            factor *= number.exponent < 0 ? 5 : 2;
        for (int i = 0; i < limb_count; i++) {
            carry += limbs[i] * factor;
            limbs[i] = carry % LIMB;
            carry /= LIMB;
        }
    }
    struct digits digits = {room, 0, 0, 10};
    while (limb_count-- > 0) {
        for (uint32_t unit = LIMB / 10; unit != 0; unit /= 10) {
            room[digits.count] = (char)(limbs[limb_count] / unit % 10);
            digits.count += digits.count != 0 || room[0] != 0;
        }
    }
    digits.point =
        digits.count == 0 ? 1 : digits.count + (number.exponent < 0 ? number.exponent : 0);
    return digits;
}

// A 1 comes before the point, and `*exponent` is the power of two that makes up for that.
static struct digits in_hex(struct binary number, char* room, int* exponent) {
    struct digits digits = {room, 0, 1, 16};
    *exponent = 0;
    if (number.mantissa == 0)
        return digits;
    const int zeros = __builtin_clzll(number.mantissa);
    *exponent = number.exponent + 63 - zeros;
    room[digits.count++] = 1;
    for (uint64_t rest = number.mantissa << zeros << 1; rest != 0; rest <<= 4)
        room[digits.count++] = (char)(rest >> 60);
    return digits;
}

static int digit_at(const struct digits* digits, int place) {
    return place >= 0 && place < digits->count ? digits->all[place] : 0;
}

// Keeps that many digits at most, and no zeros at the end.
static void round_to(struct digits* digits, int kept) {
    bool has_more = false;
    for (int place = kept + 1; place < digits->count; place++)
        has_more |= digit_at(digits, place) != 0;
    const int past_half = digit_at(digits, kept) - digits->base / 2;
    const bool goes_up =
        past_half > 0 || (past_half == 0 && (has_more || digit_at(digits, kept - 1) % 2 != 0));
    if (kept < digits->count)
        digits->count = kept > 0 ? kept : 0;
    while (digits->count > 0 && digits->all[digits->count - 1] == (goes_up ? digits->base - 1 : 0))
        digits->count--;
    if (goes_up && digits->count == 0) {
        digits->all[digits->count++] = 0;
        digits->point++;
    }
    if (goes_up)
        digits->all[digits->count - 1]++;
}

static char in_case_of(const struct field* field, char letter) {
    return field->letter < 'a' && letter >= 'a' ? (char)(letter - 'a' + 'A') : letter;
}

// `mark` is the letter before the exponent, or 0 for no exponent.
static void put_digits(struct output* out, const struct field* field, const char* prefix,
                       const struct digits* digits, char mark, int exponent) {
    char power[8];
    int power_length = 0;
    for (int rest = exponent < 0 ? -exponent : exponent;
         mark != 0 && (rest != 0 || power_length < (mark == 'e' ? 2 : 1)); rest /= 10)
        power[power_length++] = (char)('0' + rest % 10);
    if (mark != 0) {
        power[power_length++] = exponent < 0 ? '-' : '+';
        power[power_length++] = mark;
    }
    const int first = digits->point > 0 ? 0 : digits->point - 1;
    const int end = digits->point + field->precision;
    const bool has_point = field->precision > 0 || field->alternate;
    const int padding =
        libc_begin_field(out, field, prefix, end - first + has_point + power_length);
    for (int place = first; place < end; place++) {
        libc_put(out, in_case_of(field, "0123456789abcdef"[digit_at(digits, place)]), 1);
        libc_put(out, '.', has_point && place + 1 == digits->point);
    }
    while (power_length > 0)
        libc_put(out, in_case_of(field, power[--power_length]), 1);
    libc_end_field(out, padding);
}

static void put_decimal(struct output* out, struct field field, const char* sign,
                        struct digits digits) {
    char style = (char)(field.letter | ('a' - 'A'));
    field.precision = field.precision >= 0 ? field.precision : USUAL_PRECISION;
    if (style == 'g') {
        const int wanted = field.precision != 0 ? field.precision : 1;
        round_to(&digits, wanted);
        style = digits.point > wanted || digits.point < -3 ? 'e' : 'f';
        field.precision =
            (field.alternate ? wanted : digits.count) - (style == 'e' ? 1 : digits.point);
        field.precision = field.precision > 0 ? field.precision : 0;
    }
    round_to(&digits, field.precision + (style == 'e' ? 1 : digits.point));
    const int exponent = digits.point - 1;
    digits.point = style == 'e' ? 1 : digits.point;
    put_digits(out, &field, sign, &digits, style == 'e' ? 'e' : 0, exponent);
}

void libc_put_float(struct output* out, struct field field, long double value) {
    const struct binary number = take_apart(value);
    const char* sign = number.is_negative ? "-" : field.sign;
    if (!__builtin_isfinite(value)) {
        field.zeros = false;
        const int padding = libc_begin_field(out, &field, sign, 3);
        for (const char* word = __builtin_isnan(value) ? "nan" : "inf"; *word != '\0'; word++)
            libc_put(out, in_case_of(&field, *word), 1);
        libc_end_field(out, padding);
        return;
    }
    char room[most_digits(number)];
    if (field.letter != 'a' && field.letter != 'A') {
        put_decimal(out, field, sign, in_decimal(number, room));
        return;
    }
    int exponent = 0;
    struct digits digits = in_hex(number, room, &exponent);
    if (field.precision < 0)
        field.precision = digits.count > 0 ? digits.count - 1 : 0;
    round_to(&digits, field.precision + 1);
    const char prefix[] = {*sign, '0', in_case_of(&field, 'x'), '\0'};
    put_digits(out, &field, prefix + (*sign == '\0'), &digits, 'p', exponent);
}
