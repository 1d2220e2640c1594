// The standard headers that NVRTC lacks. Each is read only by a source that includes it.
#pragma once

typedef struct {
    const char *name, *text;
} lc_header;

extern const lc_header lc_standard_headers[];
extern const int lc_standard_header_count;
