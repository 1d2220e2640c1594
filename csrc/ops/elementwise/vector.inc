// The elementwise loops of one type, T.
#include SHORTCUTS

LC_MAP_FUNCTIONS(LOOP_OF_ROW)
LC_MAP_HIDDEN(LOOP_OF_ROW)
static const lc_map_loop LC_PASTE(maps_, T)[LC_MAP_OP_COUNT] = {LC_MAP_FUNCTIONS(ENTRY_OF_ROW)
                                                                    LC_MAP_HIDDEN(ENTRY_OF_ROW)};

#undef T
