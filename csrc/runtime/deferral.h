// What the runtime knows of work that cu.compile has put off: that it must come before other work.
#pragma once

#include "runtime/job.h"

typedef enum {
    LC_FINISH_WRITES,  // to arrays that exist
    LC_FINISH_RESULTS, // those, and the values that nothing has been made from yet
    LC_FINISH_ALL,
} lc_finishing;

// Work on the CPU is petty if no array of it has more bytes than this.
enum { LC_PETTY_BYTES = 8192 };

typedef struct lc_deferral {
    // Runs what must come before this use of a buffer.
    lc_status (*before_use)(lc_context *context, lc_buffer *buffer, lc_access access);
    lc_status (*finish)(lc_context *context, lc_finishing what);
    bool has_borrowed; // it uses a host program's memory, which any buffer may overlap
} lc_deferral;
