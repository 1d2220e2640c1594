#include "ops/linalg/tiny.h"

#include <complex.h>
#include <math.h>

enum { MOST_ROWS = 16, MOST_COLUMNS = 32 };

#define NAMED(name) LC_PASTE(name, SUFFIX)

#define NUMBER float
#define SUFFIX _float32
#include "ops/linalg/tiny.inc"

#define NUMBER double
#define SUFFIX _float64
#include "ops/linalg/tiny.inc"

#define NUMBER float complex
#define SUFFIX _complex64
#include "ops/linalg/tiny.inc"

#define NUMBER double complex
#define SUFFIX _complex128
#include "ops/linalg/tiny.inc"

const lc_tiny_routines *lc_tiny_routines_for(const lc_problems *all) {
    static const lc_tiny_routines *const by_precision[] = {
        &routines_float32, &routines_float64, &routines_complex64, &routines_complex128};
    const bool is_tiny = all->count > 1 && all->n <= MOST_ROWS && all->b_columns <= MOST_COLUMNS;
    return is_tiny ? by_precision[lc_precision_index(all->dtype)] : NULL;
}
