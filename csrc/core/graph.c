#include "core/graph.h"

#include "core/backend.h"
#include "core/util.h"

#include <string.h>

typedef struct {
    lc_buffer *buffer; // a reference
    lc_access access;
} touch;

typedef struct {
    lc_job_kind kind;
    lc_device device;
    void *job;
    size_t job_size;
    int64_t first_touch, end_touch;
    int64_t fused_steps; // how many steps, from this one on, `fused` stands for; 0 if none
    lc_fused_job fused;
} step;

// What a graph has on a GPU where it runs fused jobs.
typedef struct {
    lc_stream *stream;      // fused jobs were built on it, and use its scratch memory
    lc_stream *watched;     // the context's stream whose record their faults go to
    lc_buffer *random_base; // two words for the random kernels; writing them also marks a replay
} base;

struct lc_graph {
    lc_text steps, touches, workspaces; // lists of step, of touch and of touch
    uint64_t draws;                     // how many random draws a replay takes
    bool is_postponed;                  // there were too many fused jobs to make its own
    base bases[LC_MAX_DEVICES];
    lc_holding holding;
};

// A driver keeps for good the memory that they took together, about 0.1 MB each. Past this many,
// a graph's jobs are replayed one by one.
enum { MOST_FUSED_JOBS = 512 };
static atomic_int fused_jobs;

#define ITEMS(type, list) ((type *)(list).data)
#define LENGTH(type, list) ((int64_t)((list).length / sizeof(type)))

static void release_held(lc_holding *holding) { lc_graph_free(LC_HOLDER(lc_graph, holding)); }

lc_status lc_graph_begin(lc_context *context, lc_graph **graph) {
    if (context->recording)
        return LC_FAIL(LC_INVALID, "a capture cannot start while another is recording");
    *graph = calloc(1, sizeof **graph);
    if (!*graph) return LC_NO_HOST_MEMORY;
    lc_hold(&context->holdings, &(*graph)->holding, release_held);
    context->recording = *graph;
    return LC_OK;
}

void lc_graph_end(lc_context *context) { context->recording = NULL; }

int64_t lc_graph_operations(const lc_graph *graph) { return LENGTH(step, graph->steps); }

static lc_status hold(lc_text *list, touch held) {
    lc_text_append(list, &held, sizeof held);
    if (!list->failed) lc_buffer_retain(held.buffer);
    return lc_text_check(list);
}

static lc_random_job *fresh_random(const step *self) {
    lc_random_job *job = self->job;
    return self->kind == LC_JOB_RANDOM && job->fresh ? job : NULL;
}

// Adds a copy of `model`, whose touches are those held since `first_touch`.
static lc_status add_step(lc_graph *graph, step model, int64_t first_touch) {
    step added = {model.kind,     model.device, malloc(model.job_size),
                  model.job_size, first_touch,  .end_touch = LENGTH(touch, graph->touches)};
    if (!added.job) return LC_NO_HOST_MEMORY;
    memcpy(added.job, model.job, model.job_size);
    if (fresh_random(&added)) fresh_random(&added)->draw = graph->draws++;
    lc_text_append(&graph->steps, &added, sizeof added);
    if (graph->steps.failed) free(added.job);
    return lc_text_check(&graph->steps); // NOLINT(clang-analyzer-unix.Malloc): the list has the job
}

lc_status lc_graph_record(lc_context *context, const lc_command *command) {
    lc_graph *graph = context->recording;
    const int64_t first_touch = LENGTH(touch, graph->touches);
    for (int i = 0; i < command->array_count; i++) {
        const lc_array *array = command->arrays[i];
        if (!array) continue;
        LC_TRY(hold(&graph->touches,
                    (touch){array->buffer, lc_array_access(array, command->written >> i & 1)}));
    }
    const step model = {command->kind, command->device, (void *)command->job,
                        .job_size = command->job_size};
    return add_step(graph, model, first_touch);
}

lc_status lc_graph_workspace(lc_context *context, lc_device device, int64_t bytes,
                             lc_buffer **buffer) {
    lc_text *list = &context->fusing->workspaces;
    for (int64_t i = 0; i < LENGTH(touch, *list); i++) { // jobs run in turn, so they can share
        lc_buffer *held = ITEMS(touch, *list)[i].buffer;
        if (held->device != device || held->bytes < bytes || held->references > 1) continue;
        lc_buffer_retain(held);
        *buffer = held;
        return LC_OK;
    }
    LC_TRY(lc_context_allocate(context, device, bytes, LC_PIN_NEVER, buffer));
    return hold(list, (touch){*buffer, {0, bytes, true}});
}

// Transfers stay apart: they must be ordered against the host.
static int64_t fusable_run(const step *steps, int64_t count) {
    int64_t length = 0;
    while (length < count && steps[length].device != LC_CPU &&
           steps[length].device == steps[0].device && steps[length].kind != LC_JOB_TRANSFER) {
        length++;
    }
    return length;
}

static lc_status fuse(lc_context *context, lc_graph *graph, step *steps, int64_t count) {
    const lc_device device = steps->device;
    base *own = &graph->bases[device];
    if (!own->stream) LC_TRY(lc_context_take_stream(context, device, &own->stream));
    if (!own->watched) {
        LC_TRY(lc_context_stream(context, device, &own->watched));
        own->watched->graphs++;
    }
    if (!own->random_base)
        LC_TRY(lc_context_allocate(context, device, 16, LC_PIN_NEVER, &own->random_base));
    LC_SCOPED_TEXT jobs = {0};
    for (int64_t i = 0; i < count; i++) {
        if (fresh_random(&steps[i]))
            fresh_random(&steps[i])->base = (uint64_t *)own->random_base->data;
        lc_text_append(&jobs, &(lc_any_job){steps[i].kind, steps[i].job}, sizeof(lc_any_job));
    }
    LC_TRY(lc_text_check(&jobs));
    context->fusing = graph;
    const lc_status status = lc_backend_of(device)->fuse(
        context, own->stream, ITEMS(lc_any_job, jobs), count, &steps->fused);
    context->fusing = NULL;
    LC_TRY(status);
    steps->fused_steps = count;
    fused_jobs++;
    return LC_OK;
}

lc_status lc_graph_prepare(lc_context *context, lc_graph *graph) {
    step *steps = ITEMS(step, graph->steps);
    const int64_t count = LENGTH(step, graph->steps);
    for (int64_t i = 0; i < count;) {
        const int64_t run = fusable_run(steps + i, count - i);
        if (run > 1 && !steps[i].fused_steps) {
            graph->is_postponed = fused_jobs >= MOST_FUSED_JOBS;
            if (graph->is_postponed) break;
            LC_TRY(fuse(context, graph, steps + i, run));
        }
        i += lc_max(run, 1);
    }
    return LC_OK;
}

static lc_status order_touches(lc_context *context, const lc_text *list, int64_t begin, int64_t end,
                               lc_stream *stream) {
    for (int64_t i = begin; i < end; i++) {
        const touch *held = &ITEMS(touch, *list)[i];
        LC_TRY(lc_context_use(context, held->buffer, stream, held->access));
    }
    return LC_OK;
}

static lc_status replay_fused(lc_context *context, const lc_graph *graph, const step *first,
                              lc_stream *stream) {
    lc_buffer *words = graph->bases[first->device].random_base;
    if (graph->draws) {
        const lc_sequence_job job = {
            words->data, 2, LC_INT64,
            .integers = {.first = context->seed, .whole = context->draws - context->seed}};
        LC_TRY(lc_uses_order(&words->uses, stream, (lc_access){0, 16, true}));
        LC_TRY(lc_context_run(context, stream, LC_JOB_SEQUENCE, &job));
    }
    LC_TRY(lc_uses_order(&words->uses, stream, (lc_access){0, 16, true}));
    LC_TRY(order_touches(context, &graph->touches, first->first_touch,
                         first[first->fused_steps - 1].end_touch, stream));
    LC_TRY(order_touches(context, &graph->workspaces, 0, LENGTH(touch, graph->workspaces), stream));
    return lc_context_run(context, stream, LC_JOB_FUSED, &first->fused);
}

static lc_status replay_step(lc_context *context, const lc_graph *graph, const step *self) {
    lc_stream *stream = NULL;
    if (self->device != LC_CPU) LC_TRY(lc_context_stream(context, self->device, &stream));
    if (self->fused_steps) return replay_fused(context, graph, self, stream);
    LC_TRY(order_touches(context, &graph->touches, self->first_touch, self->end_touch, stream));
    if (!fresh_random(self)) return lc_context_run(context, stream, self->kind, self->job);
    lc_random_job job = *fresh_random(self);
    job.seed = context->seed;
    job.draw += context->draws;
    return lc_context_run(context, stream, LC_JOB_RANDOM, &job);
}

// A replay inside another capture becomes part of it.
static lc_status record_again(lc_graph *into, const lc_graph *graph) {
    for (int64_t i = 0; i < LENGTH(step, graph->steps); i++) {
        const step *self = &ITEMS(step, graph->steps)[i];
        const int64_t first_touch = LENGTH(touch, into->touches);
        for (int64_t j = self->first_touch; j < self->end_touch; j++) {
            LC_TRY(hold(&into->touches, ITEMS(touch, graph->touches)[j]));
        }
        LC_TRY(add_step(into, *self, first_touch));
    }
    return LC_OK;
}

lc_status lc_graph_replay(lc_context *context, lc_graph *graph) {
    if (context->recording) return record_again(context->recording, graph);
    const bool has_room_now = graph->is_postponed && fused_jobs < MOST_FUSED_JOBS;
    if (has_room_now) (void)lc_graph_prepare(context, graph); // it can be replayed either way
    const step *steps = ITEMS(step, graph->steps);
    for (int64_t i = 0; i < LENGTH(step, graph->steps); i += lc_max(steps[i].fused_steps, 1)) {
        LC_TRY(replay_step(context, graph, &steps[i]));
    }
    context->draws += graph->draws;
    return LC_OK;
}

static void drop_all(lc_text *list) {
    for (int64_t i = 0; i < LENGTH(touch, *list); i++) {
        lc_check_forget(ITEMS(touch, *list)[i].buffer);
        lc_buffer_drop(&ITEMS(touch, *list)[i].buffer);
    }
    lc_text_free(list);
}

void lc_graph_free(lc_graph *graph) {
    if (!graph) return;
    lc_let_go(&graph->holding);
    for (base *own = graph->bases; own < graph->bases + LC_MAX_DEVICES; own++) {
        if (own->random_base) lc_uses_finish(&own->random_base->uses);
        if (own->stream) lc_stream_release(own->stream);
        if (own->watched) own->watched->graphs--;
        lc_buffer_drop(&own->random_base);
    }
    for (int64_t i = 0; i < LENGTH(step, graph->steps); i++) {
        const step *self = &ITEMS(step, graph->steps)[i];
        if (self->fused_steps) lc_backend_of(self->device)->free_fused(self->device, &self->fused);
        fused_jobs -= self->fused_steps > 0;
        free(self->job);
    }
    lc_text_free(&graph->steps);
    drop_all(&graph->touches);
    drop_all(&graph->workspaces);
    free(graph);
}
