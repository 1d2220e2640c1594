// Their contents are in kernels/, which the cache's key covers.
#include "cuda/headers.h"

#include "base/util.h"

#define LIMITS "#include \"kernels/std_limits.cuh\"\n"
#define NAMES "#include \"kernels/std_names.cuh\"\n"
#define ALGORITHM "#include \"kernels/std_algorithm.cuh\"\n"

// The toolkit's own header. It defines the prelude's macros again, in other words.
#define TOOLKITS(name) \
    "#pragma nv_diagnostic push\n" \
    "#pragma nv_diag_suppress 47\n" \
    "#include <cuda/std/" name ">\n" \
    "#pragma nv_diagnostic pop\n"

#define IN_STD \
    "namespace cuda { namespace std {} }\nnamespace std { using namespace ::cuda::std; }\n"

// An older cuda/std includes its neighbours by their bare names, and so gets ours in their place.
#define IF_OLD(name) \
    "#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ <= 5\n" TOOLKITS(name) "#endif\n"

const lc_header lc_standard_headers[] = {
    {"assert.h", ""},
    {"cassert", IF_OLD("cassert")},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
    {"stdbool.h", ""},
    {"stddef.h", ""},
    {"stdio.h", ""},
    {"stdlib.h", ""},
    {"string.h", ""},
    {"sys/types.h", ""},
    {"time.h", ""},
    {"ctime", IF_OLD("ctime")},
    {"cfloat", IF_OLD("cfloat") LIMITS},
    {"climits", IF_OLD("climits") LIMITS},
    {"float.h", LIMITS},
    {"inttypes.h", LIMITS},
    {"limits.h", LIMITS},
    {"math.h", LIMITS},
    {"stdint.h", LIMITS},
    {"cinttypes", LIMITS NAMES},
    {"cmath", IF_OLD("cmath") LIMITS NAMES},
    {"cstdint", IF_OLD("cstdint") LIMITS NAMES},
    {"cstddef", IF_OLD("cstddef") NAMES},
    {"cstdio", NAMES},
    {"cstdlib", NAMES},
    {"cstring", NAMES},
    {"algorithm", ALGORITHM},
    {"array", TOOLKITS("array") IN_STD},
    {"limits", TOOLKITS("limits") IN_STD},
    {"tuple", TOOLKITS("tuple") IN_STD},
    {"type_traits", TOOLKITS("type_traits") IN_STD},
    {"utility", TOOLKITS("utility") IN_STD},
};

const int lc_standard_header_count = LC_COUNT(lc_standard_headers);
