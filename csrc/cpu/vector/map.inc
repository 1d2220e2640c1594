// The elementwise loops of one type, T.
LC_MAP_OPS(MAP_LOOP)
static const lc_map_loop LC_PASTE(maps_, T)[LC_MAP_OP_COUNT] = {LC_MAP_OPS(MAP_ENTRY)};

#undef T
