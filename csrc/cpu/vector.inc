// The conversions from one dtype, FROM, whose elements are STORED. HEAD_START, if there is one,
// converts the first elements in a quicker way, and gives their number.
#ifndef HEAD_START
#define HEAD_START(to) 0
#endif

LC_DTYPES(CAST_LOOP)
static const lc_cast_loop LC_PASTE(casts_from_, FROM)[LC_DTYPE_COUNT] = {LC_DTYPES(CAST_ENTRY)};

#undef HEAD_START
#undef FROM
#undef STORED
