// A group on its way to being a program and a job. The functions are listed in the order of that.
#pragma once

#include "ops/compile/group.h"
#include "ops/compile/program.h"

// Where an instruction's words come from.
typedef struct {
    int node;   // LC_NONE for a constant zero
    int number; // a constant's first
    int32_t storage;
    lc_walk walk; // for an instruction with a pattern
} lc_origin;

typedef struct {
    const lc_grouping *grouping;
    int number;
    lc_device device;
    lc_space space; // the group's, and then the program's
    int operations, weight;
    char name[sizeof((lc_cost){0}).name];
    lc_form form;
    lc_instruction instructions[LC_MOST_INSTRUCTIONS];
    lc_origin origins[LC_MOST_INSTRUCTIONS];
} lc_draft;

// Writes the instructions. Like the others, it may fail with LC_TOO_LARGE.
lc_status lc_lower_group(lc_draft *draft);
// Whether a map's neighbouring rows load many of the same elements. A GPU's first cache bounds such
// work, so it is written again with a band of rows, which loads those once.
enum { LC_BAND = 4, LC_BAND_AXIS = 1 };
bool lc_shares_rows(const lc_draft *draft);
// Orders and joins the axes, and parts them into the loop's and the rows'.
void lc_settle_axes(lc_draft *draft);
// Gives each instruction its stage.
void lc_find_stages(lc_draft *draft);
// Chooses how the device's lanes go over the axes.
void lc_choose_form(lc_draft *draft);
void lc_find_passes(lc_draft *draft);
// All of the above, and then the step's job.
lc_status lc_plan_fused_step(lc_context *context, const lc_grouping *grouping, int number,
                             lc_step *step);

static inline const lc_group *lc_group_of(const lc_draft *draft) {
    return &draft->grouping->groups.items[draft->number];
}

// An access's stride along an axis, in elements.
static inline int64_t lc_stride_of(const lc_draft *draft, int instruction, int axis) {
    const lc_walk *walk = &draft->origins[instruction].walk;
    return axis < LC_MAX_DIMS ? walk->strides[axis] / lc_dtype_size((lc_dtype)walk->dtype) : 0;
}

static inline int64_t lc_loop_length(const lc_draft *draft) {
    return lc_space_size(&draft->space, (1U << draft->form.loop_rank) - 1);
}

static inline int64_t lc_row_count(const lc_draft *draft) {
    return lc_space_size(&draft->space, ~0U << draft->form.loop_rank);
}
