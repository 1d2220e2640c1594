// Their contents are in kernels/, which the cache's key covers.
#include "cuda/headers.h"

#include "base/util.h"

#define LIMITS "#include \"kernels/std_limits.cuh\"\n"
#define NAMES "#include \"kernels/std_names.cuh\"\n"
#define ALGORITHM "#include \"kernels/std_algorithm.cuh\"\n"

// The toolkit's own, in namespace std. It defines the prelude's macros again, in other words.
#define FROM_TOOLKIT(name) \
    "#pragma nv_diagnostic push\n" \
    "#pragma nv_diag_suppress 47\n" \
    "#include <cuda/std/" name ">\n" \
    "#pragma nv_diagnostic pop\n" \
    "namespace std { using namespace ::cuda::std; }\n"

const lc_header lc_standard_headers[] = {
    {"assert.h", ""},
    {"cassert", ""},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
    {"malloc.h", ""},
    {"memory.h", ""},
    {"stdbool.h", ""},
    {"stddef.h", ""},
    {"stdio.h", ""},
    {"stdlib.h", ""},
    {"string.h", ""},
    {"sys/types.h", ""},
    {"time.h", ""},
    {"ctime", ""},
    {"cfloat", LIMITS},
    {"climits", LIMITS},
    {"float.h", LIMITS},
    {"inttypes.h", LIMITS},
    {"limits.h", LIMITS},
    {"math.h", LIMITS},
    {"stdint.h", LIMITS},
    {"cinttypes", LIMITS NAMES},
    {"cmath", LIMITS NAMES},
    {"cstdint", LIMITS NAMES},
    {"cstddef", NAMES},
    {"cstdio", NAMES},
    {"cstdlib", NAMES},
    {"cstring", NAMES},
    {"algorithm", ALGORITHM},
    {"array", FROM_TOOLKIT("array")},
    {"limits", FROM_TOOLKIT("limits")},
    {"tuple", FROM_TOOLKIT("tuple")},
    {"type_traits", FROM_TOOLKIT("type_traits")},
    {"utility", FROM_TOOLKIT("utility")},
};

const int lc_standard_header_count = LC_COUNT(lc_standard_headers);
