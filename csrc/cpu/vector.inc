// The conversions from one dtype, FROM, whose elements are STORED.
LC_DTYPES(CAST_LOOP)
static const lc_cast_loop LC_PASTE(casts_from_, FROM)[LC_DTYPE_COUNT] = {LC_DTYPES(CAST_ENTRY)};

#undef FROM
#undef STORED
