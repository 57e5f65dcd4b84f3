// The reading, writing and complaining that most programs need.

#include "user.h"

const char* strerror(long result) {
    static char text[64];
    return CALL(error_text, -result, text, sizeof text) < 0 ? "unknown error" : text;
}

bool failed(long result, const char* what) {
    if (result < 0)
        dprintf(STDERR, "%s: %s: %s\n", program_name, what, strerror(result));
    return result < 0;
}

void usage(const char* arguments) {
    dprintf(STDERR, "usage: %s %s\n", program_name, arguments);
    exit(2);
}

long write_all(int fd, const void* from, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        const long written = write(fd, (const char*)from + done, bytes - done);
        if (written < 0)
            return written;
        done += written;
    }
    return 0;
}

// A byte at a time, so that what follows the line is left for whoever reads next.
long read_line(int fd, char* line, size_t bytes) {
    size_t length = 0;
    while (length + 1 < bytes) {
        const long got = read(fd, &line[length], 1);
        if (got < 0)
            return got;
        if (got == 0 || line[length++] == '\n')
            break;
    }
    line[length] = '\0';
    return (long)length;
}

int for_each_input(char** paths, long (*use)(int fd, const char* path)) {
    if (*paths == NULL)
        return failed(use(STDIN, NULL), "standard input");
    int status = 0;
    for (; *paths != NULL; paths++) {
        const int fd = open(*paths, O_RDONLY);
        status |= failed(fd < 0 ? fd : use(fd, *paths), *paths);
        if (fd >= 0)
            close(fd);
    }
    return status;
}

int parse_count(const char* text) {
    int value = 0;
    do {
        if (*text < '0' || *text > '9' || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *text - '0', &value))
            return -1;
    } while (*++text != '\0');
    return value;
}
