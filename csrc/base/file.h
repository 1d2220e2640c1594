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

// Writes the pieces beside `path` and then moves them there, so a failure leaves the old file
// whole.
lc_status lc_replace_file(const char *path, const lc_piece *pieces, int count);

// Makes a folder and any of its parents that are missing.
lc_status lc_make_folders(const char *path, unsigned mode);

// Appends a PNG of 8-bit RGB pixels, through libpng.
lc_status lc_encode_png(const uint8_t *pixels, int64_t rows, int64_t columns, lc_text *png);
