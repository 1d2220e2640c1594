// Growing lists.
#pragma once

#include "base/status.h"

#include <stdint.h>
#include <stdlib.h>

// The type of a list of `type`. All zero, it is empty.
#define LC_LIST(type) \
    struct { \
        type *items; \
        int64_t count; \
        int64_t capacity; \
    }

// Makes room for one more item. `items` is the address of the list's pointer.
lc_status lc_list_reserve(void *items, int64_t count, int64_t *capacity, size_t item_size);

// Appends an item, or fails and leaves the list as it was.
#define LC_APPEND(list, item) \
    __extension__({ \
        const lc_status reserved_ = lc_list_reserve(&(list)->items, (list)->count, \
                                                    &(list)->capacity, sizeof *(list)->items); \
        if (reserved_ == LC_OK) (list)->items[(list)->count++] = (item); \
        reserved_; \
    })
