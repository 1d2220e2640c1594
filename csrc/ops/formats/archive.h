// Zip archives, through libzip, which is opened for the first of them.
#pragma once

#include "base/file.h"

// All zero, it is closed.
typedef struct {
    struct zip *zip;
    struct zip_file *member; // the one being read
    int64_t member_count;
    const char *comment; // as long as it is open, like its members' names
} lc_archive;

lc_status lc_archive_open(const char *path, lc_archive *archive);
void lc_archive_close(lc_archive *archive);

// Members count from 0. `size` is what one claims to hold.
lc_status lc_archive_describe(const lc_archive *archive, int64_t member, const char **name,
                              uint64_t *size);
lc_status lc_archive_select(lc_archive *archive, int64_t member);
// Gives fewer bytes than asked for only at the member's end, where its checksum is tested.
lc_status lc_archive_read(const lc_archive *archive, void *bytes, size_t wanted, size_t *count);

typedef struct {
    const char *name; // in UTF-8
    lc_piece pieces[2];
} lc_member;

typedef struct {
    const lc_member *members;
    int64_t member_count;
    const char *comment;
    bool compress;
} lc_archive_contents;

lc_status lc_archive_save(const char *path, const lc_archive_contents *contents);
