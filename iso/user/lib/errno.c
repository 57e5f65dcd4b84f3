// errno, and the words for it.

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "libc.h"

// In the order of kernel/lib/error.h.
static const unsigned char FOR_KERNELS_ERROR[] = {
    0,       ENOENT, EEXIST, ENOTDIR, EISDIR, ENOTEMPTY, EINVAL,  ENAMETOOLONG, EBUSY, EROFS,
    ENOSPC,  E2BIG,  ENOMEM, ENODEV,  EIO,    EIO,       ENOTSUP, EINVAL,       EBADF, EFAULT,
    ENOEXEC, EMFILE, EAGAIN, ESRCH,   ECHILD, EPIPE,     EINTR,   ETIMEDOUT};

static const char* const TEXTS[] = {
    [0] = "Success",
    [EPERM] = "Operation not permitted",
    [ENOENT] = "No such file or directory",
    [ESRCH] = "No such process",
    [EINTR] = "Interrupted system call",
    [EIO] = "Input/output error",
    [E2BIG] = "Argument list too long",
    [ENOEXEC] = "Exec format error",
    [EBADF] = "Bad file descriptor",
    [ECHILD] = "No child processes",
    [EAGAIN] = "Resource temporarily unavailable",
    [ENOMEM] = "Cannot allocate memory",
    [EACCES] = "Permission denied",
    [EFAULT] = "Bad address",
    [EBUSY] = "Device or resource busy",
    [EEXIST] = "File exists",
    [ENODEV] = "No such device",
    [ENOTDIR] = "Not a directory",
    [EISDIR] = "Is a directory",
    [EINVAL] = "Invalid argument",
    [EMFILE] = "Too many open files",
    [ENOSPC] = "No space left on device",
    [EROFS] = "Read-only file system",
    [EPIPE] = "Broken pipe",
    [EDOM] = "Numerical argument out of domain",
    [ERANGE] = "Numerical result out of range",
    [EDEADLK] = "Resource deadlock avoided",
    [ENAMETOOLONG] = "File name too long",
    [ENOSYS] = "Function not implemented",
    [ENOTEMPTY] = "Directory not empty",
    [EOVERFLOW] = "Value too large for defined data type",
    [ENOTSUP] = "Operation not supported",
    [ETIMEDOUT] = "Connection timed out",
    [ECANCELED] = "Operation canceled",
};

static _Thread_local int latest_error;

int* __errno_location(void) {
    return &latest_error;
}

long libc_result(long result) {
    if (result >= 0)
        return result;
    errno = -result < (long)sizeof FOR_KERNELS_ERROR ? FOR_KERNELS_ERROR[-result] : EINVAL;
    return -1;
}

char* strerror(int error) {
    static _Thread_local char unknown[32];
    if ((size_t)error < sizeof TEXTS / sizeof *TEXTS && TEXTS[error] != NULL)
        return (char*)TEXTS[error];
    snprintf(unknown, sizeof unknown, "Unknown error %d", error);
    return unknown;
}

void perror(const char* what) {
    const bool has_what = what != NULL && *what != '\0';
    dprintf(2, "%s%s%s\n", has_what ? what : "", has_what ? ": " : "", strerror(errno));
}
