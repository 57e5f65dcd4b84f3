// FILE. There are no buffers, so nothing needs a flush or a lock.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libc.h"

struct __file {
    int fd;
    int put_back; // or EOF
    bool is_at_end;
    bool has_failed;
};

static FILE standard[] = {{.fd = STDIN_FILENO, .put_back = EOF},
                          {.fd = STDOUT_FILENO, .put_back = EOF},
                          {.fd = STDERR_FILENO, .put_back = EOF}};
FILE *const stdin = &standard[0], *const stdout = &standard[1], *const stderr = &standard[2];

FILE* fopen(const char* path, const char* mode) {
    const int flags = *mode == 'r'   ? O_RDONLY
                      : *mode == 'w' ? O_WRONLY | O_CREAT | O_TRUNC
                                     : O_WRONLY | O_CREAT | O_APPEND;
    const int fd = open(path, flags | (strchr(mode, '+') != NULL ? O_RDWR : 0));
    FILE* file = fd >= 0 ? libc_allocate(1, sizeof *file) : NULL;
    if (file != NULL) {
        *file = (FILE){.fd = fd, .put_back = EOF};
    } else if (fd >= 0) {
        close(fd);
        errno = ENOMEM;
    }
    return file;
}

int fclose(FILE* file) {
    const int result = close(file->fd);
    if (file != stdin && file != stdout && file != stderr)
        libc_free(file);
    return result;
}

// clang-format off
int fflush(FILE* file) { (void)file; return 0; }
void setbuf(FILE* file, char* buffer) { (void)file, (void)buffer; }
int setvbuf(FILE* file, char* buffer, int mode, size_t bytes) { (void)file, (void)buffer, (void)mode, (void)bytes; return 0; }
int feof(FILE* file) { return file->is_at_end; }
int ferror(FILE* file) { return file->has_failed; }
int fileno(FILE* file) { return file->fd; }
int remove(const char* path) { return unlink(path); }
int putc(int letter, FILE* file) { return fputc(letter, file); }
int putchar(int letter) { return fputc(letter, stdout); }
int puts(const char* text) { return printf("%s\n", text); }
int fputs(const char* text, FILE* file) { return fprintf(file, "%s", text); }
int getc(FILE* file) { return fgetc(file); }
int getchar(void) { return fgetc(stdin); }
// clang-format on

int vfprintf(FILE* file, const char* format, va_list values) {
    const int result = (int)libc_result(vdprintf(file->fd, format, values));
    file->has_failed |= result < 0;
    return result;
}

int fprintf(FILE* file, const char* format, ...) {
    RETURN_WITH_LIST(format, vfprintf(file, format, list));
}

size_t fwrite(const void* from, size_t size, size_t count, FILE* file) {
    size_t done = 0;
    while (done < size * count) {
        const ssize_t written = write(file->fd, (const char*)from + done, size * count - done);
        file->has_failed |= written < 0;
        if (written < 0)
            break;
        done += written;
    }
    return size != 0 ? done / size : 0;
}

int fputc(int letter, FILE* file) {
    const unsigned char byte = (unsigned char)letter;
    return fwrite(&byte, 1, 1, file) == 1 ? byte : EOF;
}

size_t fread(void* to, size_t size, size_t count, FILE* file) {
    size_t done = 0;
    if (size * count != 0 && file->put_back != EOF) {
        memset(to, file->put_back, ++done);
        file->put_back = EOF;
    }
    for (ssize_t got = 1; got > 0 && done < size * count;) {
        got = read(file->fd, (char*)to + done, size * count - done);
        file->is_at_end = got == 0;
        file->has_failed |= got < 0;
        done += got > 0 ? got : 0;
    }
    return size != 0 ? done / size : 0;
}

int fgetc(FILE* file) {
    unsigned char byte = 0;
    return fread(&byte, 1, 1, file) == 1 ? byte : EOF;
}

int ungetc(int letter, FILE* file) {
    file->is_at_end &= letter == EOF;
    return file->put_back = letter;
}

char* fgets(char* line, int bytes, FILE* file) {
    int length = 0;
    for (int letter = 0; letter != '\n' && length + 1 < bytes && (letter = fgetc(file)) != EOF;)
        memset(&line[length++], letter, 1);
    if (length == 0 && bytes != 1)
        return NULL;
    memset(&line[length], 0, 1);
    return line;
}
