// The disk cache of compiled code. It only saves time: whatever goes wrong with it, a load misses
// and a store does nothing.
#pragma once

#include "base/text.h"

// $LUACUDA_CACHE_DIR, $XDG_CACHE_HOME/luacuda or ~/.cache/luacuda. Empty when the cache is off.
void lc_cache_folder(char *path, size_t size);

// Appends the value stored for exactly this key to `value`.
bool lc_cache_load(const lc_text *key, lc_text *value);
void lc_cache_store(const lc_text *key, const lc_text *value);
