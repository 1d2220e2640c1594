// Files that the user asked for.
#pragma once

#include "core/text.h"

typedef struct {
    const void *bytes;
    size_t length;
} lc_piece;

// Writes the pieces beside `path` and then moves them there, so a failure leaves the old file
// whole.
lc_status lc_replace_file(const char *path, const lc_piece *pieces, int count);

// Makes a folder and any of its parents that are missing.
lc_status lc_make_folders(const char *path, unsigned mode);

// Appends a PNG of 8-bit RGB pixels, through libpng.
lc_status lc_encode_png(const uint8_t *pixels, int64_t rows, int64_t columns, lc_text *png);
