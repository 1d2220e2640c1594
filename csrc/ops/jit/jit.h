// Launches of kernels that lua/luacuda/jit wrote. portable.h has what such a kernel is given.
#pragma once

#include "ops/jit/portable.h"
#include "ops/kernel/kernel.h"

// A kernel computes offsets in 32 bits unless an array, or the index space, is larger than this.
// lua/luacuda/jit/front/elements.lua has the same figure.
enum { LC_LARGEST_SMALL = 1 << 29 };
enum { LC_MOST_WORDS = 64, LC_MOST_ACCUMULATORS = 4 };

// What a compilation depends on in a value.
typedef struct {
    uint8_t dtype; // for a Lua value, LC_DTYPE_COUNT plus its kind
    uint8_t ndim, device;
    uint8_t last_stride; // 0, 1 or LC_ANY_STRIDE
    uint8_t is_huge;
} lc_code;

enum { LC_ANY_STRIDE = 2 };

lc_code lc_code_of(const lc_input *input);

// One compilation of a function. lua/luacuda/jit/passes/usage.lua finds most of this.
typedef struct {
    const lc_kernel *kernel;
    char name[sizeof((lc_cost){0}).name];
    lc_device device;
    int indexes_a_thread;          // on a GPU
    int lanes;                     // on the CPU
    uint64_t written, accumulated; // a bit a word
    int64_t weight;
    bool draws;
    lc_dtype dtype; // of a fused function's result
    lc_generated_entry *entry;
    int64_t scratch_bytes;
} lc_variant;

// Compiles a variant whose other fields are set.
lc_status lc_compile_variant(lc_context *context, const lc_kernel_source *source,
                             lc_variant *variant);

// An array that the kernel only adds to. Each CPU thread may add to a copy instead.
typedef struct {
    int word;
    lc_dtype dtype; // of its parts
    int64_t size;   // in those
} lc_accumulator;

typedef struct {
    lc_launch_head head;
    uint64_t words[LC_MOST_WORDS];
} lc_jit_arguments;

typedef struct {
    lc_variant variant;
    lc_launch_plan plan; // on a GPU, and for blocks
    int rank;            // of the index space; 0 for blocks
    int64_t bytes;
    lc_draw draw;
    int accumulator_count, word_count;
    lc_accumulator accumulators[LC_MOST_ACCUMULATORS];
    lc_jit_arguments arguments;
} lc_jit_job;

lc_cpu_runner lc_cpu_jit;
lc_gpu_runner lc_cuda_jit;

// A launch that is being put together.
typedef struct {
    lc_jit_job job;
    const lc_array *arrays[LC_MOST_WORDS];
    int first_words[LC_MOST_WORDS];
    int array_count;
} lc_jit_call;

// Each starts a call: over an index space that has been checked, or over a plan's blocks.
lc_status lc_call_over_space(lc_jit_call *call, const lc_variant *variant, const lc_shape *space);
void lc_call_over_blocks(lc_jit_call *call, const lc_variant *variant, const lc_launch_plan *plan);

lc_status lc_call_add(lc_jit_call *call, const lc_input *input);
// An array that a fused function steps through: its address, and a stride for each of the index
// space's axes.
lc_status lc_call_add_operand(lc_jit_call *call, const lc_array *array, const int64_t *strides);

lc_status lc_call_submit(lc_context *context, lc_jit_call *call);
