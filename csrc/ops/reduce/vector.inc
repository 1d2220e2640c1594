// The reduction loops of one type, T.
LC_REDUCE_OPS(LOOPS_OF_ROW)
static const lc_fold_loops LC_PASTE(reductions_,
                                    T)[LC_REDUCE_OP_COUNT] = {LC_REDUCE_OPS(ENTRY_OF_ROW)};

#undef T
