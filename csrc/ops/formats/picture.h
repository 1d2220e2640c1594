// PNG files, through libpng, which is opened for the first of them.
#pragma once

#include "base/file.h"
#include "ops/result.h"

// Appends a PNG of contiguous uint8 pixels on the CPU, of shape {rows, columns, 1 to 4}.
lc_status lc_encode_png(const lc_array *pixels, lc_text *png);

// Gives uint8 or uint16 on the CPU, with no axis for a lone channel.
lc_status lc_decode_png(lc_context *context, lc_piece png, lc_array *out);
