// Streams have no buffers. Up to 1,024 bytes of one call's text are written in one piece.
#pragma once

#include <stdarg.h>
#include <sys/types.h>

#define EOF (-1)
#define BUFSIZ 1024
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2

typedef struct __file FILE;
extern FILE *const stdin, *const stdout, *const stderr;

#define __PRINTS(text, first) __attribute__((__format__(__printf__, text, first)))
__PRINTS(1, 2) int printf(const char* format, ...);
__PRINTS(2, 3) int fprintf(FILE* file, const char* format, ...);
__PRINTS(2, 3) int dprintf(int fd, const char* format, ...);
__PRINTS(2, 3) int sprintf(char* to, const char* format, ...);
__PRINTS(3, 4) int snprintf(char* to, size_t bytes, const char* format, ...);
int vprintf(const char* format, va_list values);
int vfprintf(FILE* file, const char* format, va_list values);
int vdprintf(int fd, const char* format, va_list values);
int vsprintf(char* to, const char* format, va_list values);
int vsnprintf(char* to, size_t bytes, const char* format, va_list values);

#define __SCANS(text, first) __attribute__((__format__(__scanf__, text, first)))
__SCANS(1, 2) int scanf(const char* format, ...);
__SCANS(2, 3) int fscanf(FILE* file, const char* format, ...);
__SCANS(2, 3) int sscanf(const char* text, const char* format, ...);
int vfscanf(FILE* file, const char* format, va_list places);
int vsscanf(const char* text, const char* format, va_list places);

FILE* fopen(const char* path, const char* mode);
int fclose(FILE* file);
int fflush(FILE* file);
void setbuf(FILE* file, char* buffer);
int setvbuf(FILE* file, char* buffer, int mode, size_t bytes);
int feof(FILE* file);
int ferror(FILE* file);
int fileno(FILE* file);
int remove(const char* path);
void perror(const char* what);

size_t fwrite(const void* from, size_t size, size_t count, FILE* file);
int fputs(const char* text, FILE* file);
int puts(const char* text);
int fputc(int letter, FILE* file);
int putc(int letter, FILE* file);
int putchar(int letter);

size_t fread(void* to, size_t size, size_t count, FILE* file);
char* fgets(char* line, int bytes, FILE* file);
int fgetc(FILE* file);
int getc(FILE* file);
int getchar(void);
int ungetc(int letter, FILE* file);
