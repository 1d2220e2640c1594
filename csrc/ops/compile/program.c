#include "ops/compile/program.h"

#include "base/lock.h"

#include <string.h>

enum { BUCKETS = 256 };
static lc_program *programs[BUCKETS];

static void describe(const void *work, lc_cost *cost) {
    const lc_fused_job *job = work;
    *cost = job->cost;
    cost->code = job->program;
    cost->arithmetic = (double)job->rows * (double)job->length * (double)job->weight;
}

// Each launch says which of its arrays it writes.
const lc_job_type lc_fused_type = {
    .name = "fused",
    .size = sizeof(lc_fused_job),
    .cost = describe,
    .on_cpu = lc_cpu_fused,
    .on_gpu = LC_IF_CUDA(lc_cuda_fused),
};

bool lc_has_pass(const lc_program *program, int stage) {
    for (int i = 0; i < program->form.instruction_count; i++) {
        if (lc_runs_in_pass(&program->instructions[i], stage)) return true;
    }
    return false;
}

static lc_status build(lc_context *context, lc_program *program) {
#ifdef LC_WITH_CUDA
    if (!program->form.on_cpu) return lc_cuda_build_program(context, program);
#endif
    return lc_cpu_build_program(context, program);
}

lc_status lc_find_program(lc_context *context, const lc_form *form,
                          const lc_instruction *instructions, const lc_program **found) {
    const size_t bytes = (size_t)form->instruction_count * sizeof *instructions;
    LC_LOCKED(LC_LOCK_PROGRAMS);
    lc_program **bucket = &programs[lc_digest(instructions, bytes, 0) % BUCKETS];
    for (*found = *bucket; *found; *found = (*found)->next) {
        if (memcmp(&(*found)->form, form, sizeof *form) != 0) continue;
        if (memcmp((*found)->instructions, instructions, bytes) == 0) return LC_OK;
    }
    lc_program *made = malloc(sizeof *made + bytes);
    if (!made) return LC_NO_HOST_MEMORY;
    *made = (lc_program){.next = *bucket, .form = *form};
    memcpy(made->instructions, instructions, bytes);
    const lc_status status = build(context, made);
    if (status != LC_OK) {
        free(made);
        return status;
    }
    *bucket = made;
    *found = made;
    return LC_OK;
}
