// math.h, on the x87 (Intel SDM vol. 1, 8.3). It has eleven more bits than a double, which absorb
// the errors of the steps.

#include <math.h>

// `name` leaves its result in place of its one operand, or of its two.
#define X87_OF_ONE(name, x)                                                                        \
    __extension__({                                                                                \
        long double result = (x);                                                                  \
        __asm__("" name : "+t"(result));                                                           \
        result;                                                                                    \
    })
#define X87_OF_TWO(name, top, below)                                                               \
    __extension__({                                                                                \
        long double result = (top);                                                                \
        __asm__("" name : "+t"(result) : "u"((long double)(below)) : "st(1)");                     \
        result;                                                                                    \
    })

static const long double LOG2_OF_E = 1.442695040888963407359924681001892137L;
static const long double LOG2_OF_10 = 3.321928094887362347870319429489390176L;

static long double nearest(long double x) {
    return X87_OF_ONE("frndint", x);
}

static long double log_base_2(long double x) {
    return X87_OF_TWO("fyl2x", x, 1);
}

static long double power_of_2(long double x) {
    if (isinf(x))
        return x > 0 ? x : 0;
    const long double whole = nearest(x);
    const long double fraction = X87_OF_ONE("f2xm1", x - whole) + 1;
    return X87_OF_TWO("fscale; fstp %%st(1)", fraction, whole);
}

static long double root(long double x) {
    return X87_OF_ONE("fsqrt", x);
}

static long double angle(long double y, long double x) {
    return X87_OF_TWO("fpatan", x, y);
}

// Each FPREM does only part of the work, and says in the status word whether there is more.
double fmod(double a, double b) {
    enum { INCOMPLETE = 0x400 };
    long double rest = a;
    for (;;) {
        unsigned short status = 0;
        __asm__("fprem; fnstsw %1" : "+t"(rest), "=a"(status) : "u"((long double)b));
        if ((status & INCOMPLETE) == 0)
            return (double)rest;
    }
}

// A whole exponent is done by multiplying, so that pow(10, 2) is exactly 100.
double pow(double a, double b) {
    enum { LARGEST_MULTIPLIED = 1024 };
    const int is_whole = nearest(b) == b;
    if (!is_whole || fabs(b) > LARGEST_MULTIPLIED) {
        const long double size = a == 1 ? 1 : power_of_2(b * log_base_2(is_whole ? fabs(a) : a));
        return (double)(a < 0 && is_whole && fabs(fmod(b, 2)) == 1 ? -size : size);
    }
    long double result = 1;
    long double factor = a;
    for (int left = (int)fabs(b); left != 0; left /= 2, factor *= factor)
        result *= left % 2 != 0 ? factor : 1;
    return (double)(b < 0 ? 1 / result : result);
}

// clang-format off
double fabs(double x) { return __builtin_fabs(x); }
float fabsf(float x) { return __builtin_fabsf(x); }
long double fabsl(long double x) { return __builtin_fabsl(x); }
double fmin(double a, double b) { return a < b || isnan(b) ? a : b; }
double fmax(double a, double b) { return a > b || isnan(b) ? a : b; }

double floor(double x) { return (double)(nearest(x) > x ? nearest(x) - 1 : nearest(x)); }
double ceil(double x) { return -floor(-x); }
double trunc(double x) { return x < 0 ? ceil(x) : floor(x); }
double round(double x) { return fabs(x - trunc(x)) >= 0.5 ? trunc(x) + (x < 0 ? -1 : 1) : trunc(x); }
long lround(double x) { return (long)round(x); }

double sqrt(double x) { return (double)root(x); }
float sqrtf(float x) { return (float)root(x); }
double hypot(double a, double b) { return (double)root((long double)a * a + (long double)b * b); }
float powf(float a, float b) { return (float)pow((double)a, (double)b); }
double exp(double x) { return (double)power_of_2(x * LOG2_OF_E); }
double log(double x) { return (double)(log_base_2(x) / LOG2_OF_E); }
double log2(double x) { return (double)log_base_2(x); }
double log10(double x) { return (double)(log_base_2(x) / LOG2_OF_10); }

double sin(double x) { return (double)X87_OF_ONE("fsin", x); }
double cos(double x) { return (double)X87_OF_ONE("fcos", x); }
double tan(double x) { return (double)(X87_OF_ONE("fsin", x) / X87_OF_ONE("fcos", x)); }
double atan2(double a, double b) { return (double)angle(a, b); }
double atan(double x) { return (double)angle(x, 1); }
double asin(double x) { return (double)angle(x, root((1.0L - x) * (1.0L + x))); }
double acos(double x) { return (double)angle(root((1.0L - x) * (1.0L + x)), x); }
// clang-format on
