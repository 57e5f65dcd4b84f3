// Prints what the C library makes of many inputs. There is no wrong twin: the host's is the judge.
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char* random_format(const char* length, const char* letters) {
    static const char* const FLAGS[] = {"", "", "-", "0", "+", " ", "#", "-+", "0#", "+0"};
    static const char* const WIDTHS[] = {"", "", "1", "7", "24"};
    static const char* const PRECISIONS[] = {"", "", ".", ".0", ".1", ".3", ".10", ".17", ".25"};
    static char format[32];
    char* end = format + sprintf(format, "[%%%s", FLAGS[rand() % COUNT(FLAGS)]);
    end += sprintf(end, "%s", WIDTHS[rand() % COUNT(WIDTHS)]);
    end += sprintf(end, "%s%s", PRECISIONS[rand() % COUNT(PRECISIONS)], length);
    sprintf(end, "%c]", letters[rand() % strlen(letters)]);
    return format;
}

static void print_numbers(void) {
    static const double DOUBLES[] = {0,      -0.0,  0.5,     1.5,     2.5,     0.125,    9.9999996,
                                     1e-5,   1e-4,  123456,  1234567, 0.1,     -1.0 / 3, 1e22,
                                     1e-300, 0.999, DBL_MIN, 5e15,    INFINITY};
    static const long long INTEGERS[] = {0, 1, -1, 8, 255, -4096, INT_MAX, INT_MIN, LLONG_MIN};
    for (int line = 0; line < 150; line++) {
        const char* format = random_format("", "fFeEgGaA");
        printf("%s ", format);
        printf(format, DOUBLES[rand() % COUNT(DOUBLES)]);
        format = random_format("", "feg");
        printf(format, (drand48() - 0.5) * (1 << rand() % 30));
        format = random_format("ll", "diuoxX");
        printf(format, INTEGERS[rand() % COUNT(INTEGERS)]);
        format = random_format(line % 2 ? "hh" : line % 3 ? "h" : "", "diuoxX");
        printf(format, (int)INTEGERS[rand() % COUNT(INTEGERS)]);
        putchar('\n');
    }
    int count = 0;
    printf("%f %Lg %5.2s|%-5c|%*d|%.*f|%%|%zu%n\n", DBL_MAX, 1e-4000L, "abc", 'x', -4, 7, 2, 2.675,
           sizeof(int), &count);
    printf("%d %" PRId64 " %" PRIx32 " %p %p\n", count, INT64_MAX, 0xbeefU, NULL, (void*)16);
    char small[4];
    printf("%d %s\n", snprintf(small, sizeof small, "%d", 123456), small);
}

static void scan_numbers(void) {
    static const char* const TEXTS[] = {"42 -7",  "  0x1f 017", "+5x",  "",       " ",   "abc",
                                        "1e3 .5", "-0.25,3",    "9 99", "inf nan", "3.14159 2.5e-7"};
    for (size_t i = 0; i < COUNT(TEXTS); i++) {
        int a = 0, b = 0, used = 0;
        double x = 0;
        float y = 0;
        char word[16] = "", rest[16] = "", *end;
        printf("%d", sscanf(TEXTS[i], "%d %i%n", &a, &b, &used));
        printf(" %d", sscanf(TEXTS[i], "%lf%*[, ]%f", &x, &y));
        printf(" %d", sscanf(TEXTS[i], "%2s%15[^-a-c]", word, rest));
        printf(" %d %d %d %.17g %g <%s> <%s>", a, b, used, x, y, word, rest);
        printf(" %d", sscanf(TEXTS[i], "%1x%c", (unsigned*)&a, word));
        printf(" %d %c %ld", a, *word != '\0' ? *word : '-', strtol(TEXTS[i], &end, 0));
        printf(" %d %.17g\n", (int)(end - TEXTS[i]), atof(TEXTS[i]));
    }
    printf("%lld", strtoll("99999999999999999999", NULL, 10));
    printf(" %s %llu\n", strerror(errno), strtoull("-1", NULL, 10));
}

static int by_tens(const void* a, const void* b) {
    return *(const int*)a / 10 - *(const int*)b / 10;
}

static void use_the_rest(void) {
    int numbers[20];
    unsigned seed = 5;
    for (size_t i = 0; i < COUNT(numbers); i++)
        numbers[i] = rand_r(&seed) % 60;
    qsort(numbers, COUNT(numbers), sizeof *numbers, by_tens);
    for (size_t i = 0; i < COUNT(numbers); i++)
        printf("%d ", numbers[i]);
    printf("%d\n", *(int*)bsearch(&(int){35}, numbers, COUNT(numbers), sizeof(int), by_tens) / 10);

    char* text = realloc(strdup("one, two,,Three"), 32);
    strncat(strcat(text, " 4"), " 567", 2);
    printf("%s %s %s %d\n", strrchr(text, ','), strstr(text, "wo"), strpbrk(text, "T4"),
           strcasecmp("Abc", "aBD") < 0);
    for (char* word = strtok(text, ", "); word != NULL; word = strtok(NULL, ", "))
        printf("%c%d%d ", toupper(*word), !!isalpha(*word), (int)strspn(word, "enot"));
    free(text);

    for (double x = 0.3; x < 9; x *= 2.5)
        printf("\n%.12g %.12g %.12g %.12g %.12g %.12g %g %g %g %g", sqrt(x), pow(x, 2.5), exp(x),
               log10(x), sin(x), atan2(x, -2), floor(-x), round(x), fmod(x, 0.7), pow(-2, (int)x));

    char* words[] = {"test", "-an5", "-n", "6", "--", "rest"};
    for (int letter; (letter = getopt(COUNT(words), words, "an:")) != -1;)
        printf("\n-%c %s", letter, letter == 'n' ? optarg : "");
    printf(" %s\n", words[optind]);

    FILE* file = fopen("library.txt", "w");
    fprintf(file, "12 apples\nand the rest");
    fclose(file);
    char line[16];
    file = fopen("library.txt", "r");
    printf("%d ", fscanf(file, "%d", numbers));
    while (fgets(line, 9, file) != NULL)
        printf("<%s>", line);
    printf(" %d %d", *numbers, feof(file));
    fclose(file);
    printf(" %d", remove("library.txt"));
    printf(" %s\n", fopen("library.txt", "r") == NULL ? strerror(errno) : "");
}

int main(void) {
    printf("%d\n", rand());
    srand(2024);
    srand48(7);
    print_numbers();
    scan_numbers();
    use_the_rest();
}
