#include "base/list.h"

#include <string.h>

lc_status lc_list_reserve(void *items, int64_t count, int64_t *capacity, size_t item_size) {
    if (count < *capacity) return LC_OK;
    void *block = NULL;
    memcpy(&block, items, sizeof block); // the pointer has the items' own type
    const int64_t longer = 2 * count + 4;
    block = realloc(block, (size_t)longer * item_size);
    if (!block) return LC_NO_HOST_MEMORY;
    memcpy(items, &block, sizeof block);
    *capacity = longer;
    return LC_OK;
}
