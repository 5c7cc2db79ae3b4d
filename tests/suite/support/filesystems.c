// Preloading this library imitates a filesystem that the tests cannot mount. $FILESYSTEM names it.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { MOST_DESCRIPTORS = 256 };

// The inode that each descriptor has locked, or 0.
static ino_t locked_inodes[MOST_DESCRIPTORS];

static bool imitating(const char *filesystem) {
    return strcmp(getenv("FILESYSTEM"), filesystem) == 0;
}

static int fail_with(int error) {
    errno = error;
    return -1;
}

static struct stat status_of(int descriptor) {
    struct stat status = {0};
    fstat(descriptor, &status);
    return status;
}

int fsync(int descriptor) {
    if (imitating("virtualbox") && S_ISDIR(status_of(descriptor).st_mode)) {
        return fail_with(EINVAL);
    }
    return REAL(fsync)(descriptor);
}

int futimens(int descriptor, const struct timespec times[2]) {
    if (imitating("fixed-owner")) {
        return fail_with(EPERM);
    }
    return REAL(futimens)(descriptor, times);
}

int flock(int descriptor, int operation) {
    if (imitating("nfs-without-locks")) {
        return fail_with(ENOLCK);
    }
    bool can_write = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    if (imitating("nfs") && (operation & LOCK_EX) && !can_write) {
        return fail_with(EBADF);
    }
    int result = REAL(flock)(descriptor, operation);
    if (result == 0 && descriptor < MOST_DESCRIPTORS) {
        locked_inodes[descriptor] = (operation & LOCK_EX) ? status_of(descriptor).st_ino : 0;
    }
    return result;
}

int close(int descriptor) {
    if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS) {
        locked_inodes[descriptor] = 0;
    }
    return REAL(close)(descriptor);
}

ssize_t pread64(int descriptor, void *buffer, size_t length, off64_t offset) {
    // A scratched disc fails every read for as long as the file $SCRATCH exists.
    if (imitating("scratched") && access(getenv("SCRATCH"), F_OK) == 0) {
        return fail_with(EIO);
    }
    // On SMB, a lock shuts out every other descriptor of the file.
    if (imitating("smb")) {
        ino_t inode = status_of(descriptor).st_ino;
        for (int other = 0; other < MOST_DESCRIPTORS; other++) {
            if (other != descriptor && locked_inodes[other] == inode) {
                return fail_with(EACCES);
            }
        }
    }
    return REAL(pread64)(descriptor, buffer, length, offset);
}
