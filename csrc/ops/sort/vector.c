// The loops of cpu.h, for each type of item.
#include "ops/sort/cpu.h"

#include <string.h>

enum { FEW = 20 }; // are sorted by insertion

// With narrower vectors a network loses to the sorts by digits.
#define HAS_NETWORK (IS_BARE_KEY && LC_VECTOR_BYTES >= 32)
enum { LEAST_FOR_NETWORK = 8, NETWORK_BYTES = 32768 };

#define NAMED(name) LC_PASTE(name##_, KIND)
#define LOOPS(kind, item, sort_rows) \
    { \
        sizeof(item), encode_##kind, decode_##kind, find_range_##kind, count_##kind, \
            scatter_##kind, sort_##kind, sort_rows \
    }

#define IS_BARE_KEY 1
#define KEY_OF(item) (item)
#define POSITION_OF(item) 0
#define MAKE_ITEM(key, position) (ITEM)(key)

#define KIND key16
#define ITEM uint16_t
#define KEY uint16_t
#include "ops/sort/vector.inc"
#define KIND key32
#define ITEM uint32_t
#define KEY uint32_t
#include "ops/sort/vector.inc"
#define KIND key64
#define ITEM uint64_t
#define KEY uint64_t
#include "ops/sort/vector.inc"

#undef IS_BARE_KEY
#undef KEY_OF
#undef POSITION_OF
#undef MAKE_ITEM
#define IS_BARE_KEY 0
#define KEY_OF(item) (item).key
#define POSITION_OF(item) (item).position
#define MAKE_ITEM(key, position) ((ITEM){key, position})

typedef struct {
    uint32_t key, position;
} narrow_pair;

typedef struct {
    uint64_t key, position;
} wide_pair;

#define KIND pair32
#define ITEM narrow_pair
#define KEY uint32_t
#include "ops/sort/vector.inc"
#define KIND pair64
#define ITEM wide_pair
#define KEY uint64_t
#include "ops/sort/vector.inc"

#if LC_VECTOR_BYTES >= 32
#define KEY_LOOPS(kind, item) LOOPS(kind, item, sort_rows_##kind)
#else
#define KEY_LOOPS(kind, item) LOOPS(kind, item, NULL)
#endif

const lc_sort_table LC_LEVELLED(lc_sort_loops) = {
    KEY_LOOPS(key16, uint16_t),       KEY_LOOPS(key32, uint32_t),     KEY_LOOPS(key64, uint64_t),
    LOOPS(pair32, narrow_pair, NULL), LOOPS(pair64, wide_pair, NULL),
};
