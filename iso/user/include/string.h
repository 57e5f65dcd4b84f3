// Memory and strings.
#pragma once

#include <strings.h>

void* memcpy(void* to, const void* from, size_t bytes);
void* memmove(void* to, const void* from, size_t bytes);
void* memset(void* to, int value, size_t bytes);
int memcmp(const void* a, const void* b, size_t bytes);
void* memchr(const void* memory, int wanted, size_t bytes);

size_t strlen(const char* text);
size_t strnlen(const char* text, size_t most);
int strcmp(const char* a, const char* b);
int strncmp(const char* a, const char* b, size_t most);
char* strcpy(char* to, const char* from);
char* strncpy(char* to, const char* from, size_t bytes);
char* strcat(char* to, const char* from);
char* strncat(char* to, const char* from, size_t most);
char* strdup(const char* text);
char* strndup(const char* text, size_t most);
char* strchr(const char* text, int wanted);
char* strrchr(const char* text, int wanted);
char* strstr(const char* text, const char* wanted);
size_t strspn(const char* text, const char* among);
size_t strcspn(const char* text, const char* stops);
char* strpbrk(const char* text, const char* stops);
char* strtok(char* text, const char* separators);
char* strtok_r(char* text, const char* separators, char** rest);
char* strerror(int error);
