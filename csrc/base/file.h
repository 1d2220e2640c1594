// Reading and writing whole files.
#pragma once

#include "base/text.h"

typedef struct {
    const void *bytes;
    size_t length;
} lc_piece;

// Writes a file that must not exist yet; `folder` is a descriptor or AT_FDCWD. A failure leaves
// none.
lc_status lc_create_file(int folder, const char *name, const lc_piece *pieces, int count);

// Appends what is left of an open file, and closes it. Stops soon after `most` bytes.
lc_status lc_read_and_close(int file, size_t most, lc_text *text);

// Where a file's new contents go. A writer may also put another file in the draft's place.
typedef struct {
    int file;
    const char *draft; // its name; NULL for a pipe or a device, which is written directly
} lc_destination;

typedef lc_status (*lc_writer)(lc_destination to, const void *contents);

lc_status lc_write_pieces(int file, const lc_piece *pieces, int count);

// Both write beside `path` and then move the draft there, so a failure leaves the old file whole.
lc_status lc_replace_file_by(const char *path, lc_writer writer, const void *contents);
lc_status lc_replace_file(const char *path, const lc_piece *pieces, int count);

// Makes a folder and any of its parents that are missing.
lc_status lc_make_folders(const char *path, unsigned mode);
