// The usual functions. The x87 works them out, so a last digit may differ from that on Linux.
#pragma once

#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#define M_SQRT2 1.41421356237309504880
#define HUGE_VAL __builtin_huge_val()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)
#define isfinite(x) __builtin_isfinite(x)

double sqrt(double x);
double fabs(double x);
double floor(double x);
double ceil(double x);
double trunc(double x);
double round(double x);
double exp(double x);
double log(double x);
double log2(double x);
double log10(double x);
double sin(double x);
double cos(double x);
double tan(double x);
double asin(double x);
double acos(double x);
double atan(double x);
double pow(double a, double b);
double fmod(double a, double b);
double atan2(double a, double b);
double hypot(double a, double b);
double fmin(double a, double b);
double fmax(double a, double b);
long lround(double x);

float sqrtf(float x);
float fabsf(float x);
float powf(float a, float b);
long double fabsl(long double x);
