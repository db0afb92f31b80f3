// Preloaded, this has a program read its control group and its mounts from files in its working folder.

#define _GNU_SOURCE
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (!fnmatch("/proc/*/cgroup", path, 0) || !fnmatch("/proc/*/mountinfo", path, 0)) path = strrchr(path, '/') + 1;
    return openat(AT_FDCWD, path, flags, mode);
}
