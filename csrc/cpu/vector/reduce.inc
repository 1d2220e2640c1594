// The reduction loops of one type, T.
LC_REDUCE_OPS(REDUCE_LOOPS)
static const lc_reduce_loops LC_PASTE(reductions_,
                                      T)[LC_REDUCE_OP_COUNT] = {LC_REDUCE_OPS(REDUCE_ENTRY)};

#undef T
