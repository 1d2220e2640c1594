// One launch of a user's kernel or C function: its arguments, checked and gathered, and its job.
#pragma once

#include "ops/kernel/kernel.h"

enum { LC_MAX_CALL_ARRAYS = 64 }; // a command has a bit for each

// It owns nothing, so it may be left at any point.
typedef struct {
    lc_device device; // for a GPU's kernel, LC_CPU while that is open
    bool copies;      // host arrays are taken to the GPU and back
    int array_count;
    uint64_t written, on_host; // a bit an array; the second for those to be copied
    const lc_array *arrays[LC_MAX_CALL_ARRAYS];
    int places[LC_MAX_CALL_ARRAYS]; // of their addresses among the job's arguments
    uint64_t returned;              // by a C function
    lc_launch_job job;
} lc_call;

lc_status lc_start_call(lc_call *call, const lc_kernel *kernel, const lc_launch_plan *plan,
                        bool copies, int argument_count);
// For a parameter or field that is a number or a pointer, `place` bytes into the job's arguments.
lc_status lc_pass_input(lc_call *call, const lc_parameter *parameter, int place,
                        const lc_input *input);
// After the arguments: orders the launch against other uses of a variable of its module.
lc_status lc_pass_variable(lc_call *call, const lc_array *variable);
// `result` is set if the kernel returns one.
lc_status lc_finish_call(lc_context *context, lc_call *call, lc_scalar *result);
