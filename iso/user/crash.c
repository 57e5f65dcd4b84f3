// crash HOW: misbehaves in one of several ways, to show what the kernel does about it.

#include "user.h"

static int* volatile nowhere;
static volatile int zero;

static void write_null(void) {
    *nowhere = 1; // the null write
}

static void write_code(void) {
    *(volatile char*)(uintptr_t)write_code = 0; // the write to code
}

static void call_null(void) {
    ((void (*)(void))(uintptr_t)nowhere)(); // the call of null
    zero = 0;
}

static void read_kernel(void) {
    zero = *(volatile int*)(uintptr_t)-4096; // the read of the kernel's half
}

static void divide(void) {
    zero = getpid() / zero; // the division
}

static void overflow(void) {
    if (zero == 0)
        overflow();
    zero = 0;
}

static void use_x87(void) {
    static const unsigned short TRAPS_ON_ALL = 0x340;
    __asm__ volatile("fldcw %0; fld1; fidivl %1" : : "m"(TRAPS_ON_ALL), "m"(zero));
    __asm__ volatile("fwait"); // the x87 instruction
}

static void use_sse(void) {
    __asm__ volatile("ldmxcsr %0" : : "m"(*nowhere)); // the SSE instruction
}

static void halt(void) {
    __asm__ volatile("hlt"); // the privileged instruction
}

static void spin(void) {
    printf("spinning\n");
    while (zero == 0) {
    }
}

static void bomb(void) {
    const int first = getpid();
    for (bool told = false;;) {
        const int pid = fork();
        if (pid < 0 && !told && getpid() == first)
            told = failed(pid, "fork");
    }
}

static const struct {
    const char* name;
    void (*misbehave)(void);
} WAYS[] = {
    {"null", write_null}, {"code", write_code}, {"kernel", read_kernel}, {"divide", divide},
    {"stack", overflow},  {"x87", use_x87},     {"sse", use_sse},        {"halt", halt},
    {"spin", spin},       {"bomb", bomb},       {"call", call_null},
};

int main(int argc, char** argv) {
    for (size_t i = 0; argc == 2 && i < COUNT_OF(WAYS); i++) {
        if (strcmp(argv[1], WAYS[i].name) == 0) {
            WAYS[i].misbehave(); // the call from main
            return 0;
        }
    }
    usage("null|code|call|kernel|divide|stack|x87|sse|halt|spin|bomb");
}
