// A group's kernel, apart from any sizes, addresses and numbers: those are the words of its job.
//
// A program goes over rows, and within each over a loop. Its reductions fold the loop, so they part
// it into stages: the values of a row, then a pass of the loop, then the values that need that
// pass's totals, and so on.
#pragma once

#include "ops/compile/portable.h"
#include "ops/kernel/kernel.h"

enum { LC_MOST_INSTRUCTIONS = 768, LC_MOST_PATTERNS = 32, LC_MOST_FOLDS = 16 };
enum { LC_MOST_STAGES = LC_MOST_FOLDS + 1, LC_NO_VALUE = -1 };

typedef enum {
    LC_DO_CONSTANT, // its word, or two
    LC_DO_LOAD,     // its word is an address
    LC_DO_GATHER,   // by its input; see below for its words
    LC_DO_DRAW,     // likewise
    LC_DO_MAP,
    LC_DO_CAST,
    LC_DO_PART,   // of a complex number; `op` is 1 for the imaginary one
    LC_DO_REDUCE, // of x, y and the first x; its words are p and q
    LC_DO_STORE,  // its word is an address
} lc_instruction_kind;

typedef struct {
    uint8_t kind, op;
    uint8_t dtype;    // of its value
    uint8_t works_in; // a map's or a reduction's operands' dtype
    uint8_t finish, pattern, stage;
    bool may_need_rescue, is_in_place;
    bool in_loop; // and not once a row. A reduction's value is a row's
    int16_t inputs[3];
    int16_t word;
    uint16_t unused; // programs are compared as bytes, so there is no padding
    uint32_t passes; // a bit for each stage whose loop runs it
} lc_instruction;

enum { LC_ANY_STEP = -1 };

// The strides, in elements, that some accesses share. They are in the words from `word` on.
typedef struct {
    int16_t word;
    int16_t steps[LC_MAX_DIMS]; // each stride, where the code relies on it; else LC_ANY_STEP
} lc_pattern;

// The loop's axes come first, then the rows', and in each the fastest first. Forms are compared as
// bytes, so there is no padding.
typedef struct {
    bool on_cpu;
    bool is_map;    // it has no values of a row's own, so its loop can be cut anywhere
    bool is_split;  // see lc_group
    bool is_across; // neighbouring lanes take neighbouring rows, and not neighbouring terms
    bool keeps;     // a row's loop fits on the chip, and passes keep their values for later ones
    bool is_huge;   // offsets need 64 bits
    bool is_wide;   // on a GPU, a row has a warp or more
    bool is_ragged; // its last pack may not be whole
    uint8_t band;   // the rows of a stencil that a GPU's thread does together; see lc_shares_rows
    uint8_t loop_rank, row_rank, stages, folds;
    uint8_t pack, trips; // a GPU's thread takes `trips` runs of `pack` elements at a time
    bool is_clustered;   // a row is kept by several blocks, which meet in shared memory
    int16_t block;       // the most threads in one
    int16_t instruction_count, pattern_count, word_count;
    lc_pattern patterns[LC_MOST_PATTERNS];
} lc_form;

// Programs last as long as the process, like their kernels.
typedef struct lc_program {
    struct lc_program *next;
    const lc_kernel *kernel;
    struct lc_tiling *tiling; // on the CPU
    lc_form form;
    lc_instruction instructions[];
} lc_program;

typedef struct {
    const lc_program *program;
    lc_cost cost;
    int64_t weight;    // of an element
    bool is_crossing;  // some operand is contiguous from row to row, and not along the loop
    int64_t last_band; // its first row. It may overlap the band before it
    int64_t rows, length, extents[LC_MAX_DIMS];
    uint64_t words[LC_MOST_FUSED_WORDS];
} lc_fused_job;

extern const lc_job_type lc_fused_type;
lc_cpu_runner lc_cpu_fused;
lc_gpu_runner lc_cuda_fused;

// Compiles a program, unless the process has it.
lc_status lc_find_program(lc_context *context, const lc_form *form,
                          const lc_instruction *instructions, const lc_program **found);
// Each device's part of that, given a program with its form and instructions.
lc_status lc_cpu_build_program(lc_context *context, lc_program *program);
lc_status lc_cuda_build_program(lc_context *context, lc_program *program);

// The axis along which neighbouring lanes lie.
static inline int lc_lanes_axis(const lc_form *form) {
    return form->is_across ? form->loop_rank : 0;
}

static inline bool lc_has_pattern(const lc_instruction *instruction) {
    const int kind = instruction->kind;
    return kind == LC_DO_LOAD || kind == LC_DO_GATHER || kind == LC_DO_DRAW || kind == LC_DO_STORE;
}

static inline bool lc_runs_in_pass(const lc_instruction *instruction, int stage) {
    return instruction->passes >> stage & 1;
}

// Whether it is among the row's values that come before that stage's loop.
static inline bool lc_runs_before_pass(const lc_instruction *instruction, int stage) {
    const bool is_of_row = !instruction->in_loop && instruction->kind != LC_DO_REDUCE;
    return is_of_row && instruction->stage == stage;
}

bool lc_has_pass(const lc_program *program, int stage);
