#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// These return 0 or an errno.
static int write_pieces(int file, const lc_piece *pieces, int count) {
    for (int i = 0; i < count; i++) {
        for (size_t done = 0; done < pieces[i].length;) {
            const ssize_t written =
                write(file, (const char *)pieces[i].bytes + done, pieces[i].length - done);
            if (written < 0 && errno != EINTR) return errno;
            if (written > 0) done += (size_t)written;
        }
    }
    return 0;
}

// A pipe or a device has no old contents to keep, and must not be replaced by a file.
static int write_through(const char *path, const lc_piece *pieces, int count) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return errno;
    const int problem = write_pieces(file, pieces, count);
    close(file);
    return problem;
}

static int write_and_move(const char *path, const struct stat *old, const lc_piece *pieces,
                          int count) {
    static atomic_uint drafts;
    if (old && access(path, W_OK) != 0) return errno; // a rename would get round its protection
    const char *slash = strrchr(path, '/');
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%.*s.luacuda-%d-%u", slash ? (int)(slash + 1 - path) : 0,
                 path, (int)getpid(), drafts++) >= (int)sizeof draft) {
        return ENAMETOOLONG;
    }
    const int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return errno;
    if (old) fchmod(file, old->st_mode & 0777);
    int problem = write_pieces(file, pieces, count);
    if (!problem && fsync(file) != 0 && errno != EINVAL) problem = errno;
    if (close(file) != 0 && !problem) problem = errno;
    if (!problem && rename(draft, path) != 0) problem = errno;
    if (problem) unlink(draft);
    return problem;
}

static lc_status written(const char *path, int problem) {
    return problem ? LC_FAIL(LC_FAILED, "cannot write %s: %s", path, strerror(problem)) : LC_OK;
}

lc_status lc_create_file(int folder, const char *name, const lc_piece *pieces, int count) {
    const int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return written(name, errno);
    int problem = write_pieces(file, pieces, count);
    if (close(file) != 0 && !problem) problem = errno;
    if (problem) unlinkat(folder, name, 0);
    return written(name, problem);
}

lc_status lc_read_and_close(int file, size_t most, lc_text *text) {
    char piece[16384];
    int problem = 0;
    lc_text_append(text, "", 0);
    while (!problem && !text->failed && text->length < most) {
        const ssize_t got = read(file, piece, sizeof piece);
        if (got == 0) break;
        if (got > 0) lc_text_append(text, piece, (size_t)got);
        if (got < 0 && errno != EINTR) problem = errno;
    }
    close(file);
    return problem ? LC_FAIL(LC_FAILED, "cannot read a file: %s", strerror(problem))
                   : lc_text_check(text);
}

lc_status lc_replace_file(const char *path, const lc_piece *pieces, int count) {
    struct stat old;
    char resolved[PATH_MAX];
    int problem = 0;
    if (stat(path, &old) != 0) {
        problem = write_and_move(path, NULL, pieces, count);
    } else if (S_ISREG(old.st_mode)) { // a link stays a link
        problem = write_and_move(realpath(path, resolved) ? resolved : path, &old, pieces, count);
    } else {
        problem = write_through(path, pieces, count);
    }
    return written(path, problem);
}

lc_status lc_make_folders(const char *path, unsigned mode) {
    char part[PATH_MAX];
    int problem = path[0] ? 0 : ENOENT;
    for (size_t end = 1; !problem && path[end - 1]; end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        struct stat about;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        if (mkdir(part, mode) == 0) continue;
        problem = errno;
        if (stat(part, &about) == 0) problem = S_ISDIR(about.st_mode) ? 0 : ENOTDIR;
    }
    return problem ? LC_FAIL(LC_FAILED, "cannot make the folder %s: %s", path, strerror(problem))
                   : LC_OK;
}
