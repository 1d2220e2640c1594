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

static lc_status system_failure(void) { return LC_FAIL(LC_FAILED, "%s", strerror(errno)); }

lc_status lc_write_pieces(int file, const lc_piece *pieces, int count) {
    for (int i = 0; i < count; i++) {
        for (size_t done = 0; done < pieces[i].length;) {
            const ssize_t written =
                write(file, (const char *)pieces[i].bytes + done, pieces[i].length - done);
            if (written < 0 && errno != EINTR) return system_failure();
            if (written > 0) done += (size_t)written;
        }
    }
    return LC_OK;
}

// Closes a file whose writing ended with `status`. Closing may be what reports a full disk.
static lc_status close_written(int file, lc_status status) {
    return close(file) != 0 && status == LC_OK ? system_failure() : status;
}

// A pipe or a device has no old contents to keep, and must not be replaced by a file.
static lc_status write_through(const char *path, lc_writer writer, const void *contents) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return system_failure();
    return close_written(file, writer((lc_destination){file, NULL}, contents));
}

// Gives a draft the old file's permissions, if there is one, and puts it on the disk.
static lc_status settle(const char *draft, const struct stat *old) {
    const int file = open(draft, O_RDONLY | O_CLOEXEC);
    if (file < 0) return system_failure();
    if (old) fchmod(file, old->st_mode & 0777);
    return close_written(file, fsync(file) != 0 && errno != EINVAL ? system_failure() : LC_OK);
}

static lc_status write_and_move(const char *path, const struct stat *old, lc_writer writer,
                                const void *contents) {
    static atomic_uint drafts;
    // A rename would get round its protection.
    if (old && access(path, W_OK) != 0) return system_failure();
    const char *slash = strrchr(path, '/');
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%.*s.luacuda-%d-%u", slash ? (int)(slash + 1 - path) : 0,
                 path, (int)getpid(), drafts++) >= (int)sizeof draft) {
        return LC_FAIL(LC_FAILED, "%s", strerror(ENAMETOOLONG));
    }
    const int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (file < 0) return system_failure();
    lc_status status = close_written(file, writer((lc_destination){file, draft}, contents));
    if (status == LC_OK) status = settle(draft, old);
    if (status == LC_OK && rename(draft, path) != 0) status = system_failure();
    if (status != LC_OK) unlink(draft);
    return status;
}

static lc_status written(const char *path, lc_status status) {
    if (status != LC_FAILED) return status;
    return LC_FAIL(LC_FAILED, "cannot write %s: %s", path, lc_message());
}

lc_status lc_create_file(int folder, const char *name, const lc_piece *pieces, int count) {
    const int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return written(name, system_failure());
    const lc_status status = close_written(file, lc_write_pieces(file, pieces, count));
    if (status != LC_OK) unlinkat(folder, name, 0);
    return written(name, status);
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

lc_status lc_replace_file_by(const char *path, lc_writer writer, const void *contents) {
    struct stat old;
    if (stat(path, &old) != 0) return written(path, write_and_move(path, NULL, writer, contents));
    if (!S_ISREG(old.st_mode)) return written(path, write_through(path, writer, contents));
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path; // a link stays a link
    return written(path, write_and_move(target, &old, writer, contents));
}

typedef struct {
    const lc_piece *pieces;
    int count;
} piece_list;

static lc_status write_list(lc_destination to, const void *contents) {
    const piece_list *list = contents;
    return lc_write_pieces(to.file, list->pieces, list->count);
}

lc_status lc_replace_file(const char *path, const lc_piece *pieces, int count) {
    return lc_replace_file_by(path, write_list, &(piece_list){pieces, count});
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
