// CUDA source to machine code, or for a card newer than the toolkit to PTX, through the disk cache.
// It needs no GPU.
#pragma once

#include "base/text.h"

typedef struct {
    const char *source;
    const char *const *options, *const *expressions; // expressions name what the caller needs
    int option_count, expression_count;
    int arch;
    bool specific;  // for that architecture alone, with its own instructions: sm_90a
    bool cacheable; // false if it reads files that the cache's key does not cover
} lc_compile_request;

// Everything that the result depends on.
lc_status lc_compile_key(const lc_compile_request *request, lc_text *key);

// `binary` is read with the functions below. `compiled` is set if the cache did not have it.
lc_status lc_compile(const lc_compile_request *request, lc_text *binary, bool *compiled);

const void *lc_binary_image(const lc_text *binary);
const char *lc_binary_log(const lc_text *binary);
const char *lc_binary_lowered_name(const lc_text *binary, int expression);
