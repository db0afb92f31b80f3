// Preloaded, this gives a program the restrictions of an SMB share: a locked file can be read only through the
// handle that locked it, permissions cannot be set, and a sync fails with SYNC_ERROR.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int holder = -1;

static int fail(int cause) {
    errno = cause;
    return -1;
}

int fsync(int handle) { return fail(SYNC_ERROR); }

int fchmod(int handle, mode_t mode) { return fail(EPERM); }

int flock(int handle, int operation) {
    holder = handle;
    return 0;
}

ssize_t read(int handle, void *bytes, size_t count) {
    struct stat own, locked;
    if (handle != holder && !fstat(handle, &own) && !fstat(holder, &locked) && own.st_dev == locked.st_dev &&
        own.st_ino == locked.st_ino)
        return fail(EACCES);
    ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
    return next(handle, bytes, count);
}
