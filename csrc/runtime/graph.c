#include "runtime/graph.h"

#include "base/list.h"
#include "runtime/backend.h"

#include <string.h>

typedef struct {
    lc_buffer *buffer; // a reference
    lc_access access;
} touch;

typedef LC_LIST(touch) touch_list;

typedef struct {
    const lc_job_type *type;
    lc_device device;
    void *job;
    int64_t first_touch, end_touch;
    int64_t built_steps; // how many steps, from this one on, `built` stands for; 0 if none
    lc_device_graph built;
} step;

// What a graph has on a GPU where it runs device graphs.
typedef struct {
    lc_stream *stream;    // they were built on it, and use its scratch memory
    lc_stream *watched;   // the context's stream whose record their faults go to
    lc_buffer *draw_base; // two words for the random kernels; writing them also marks a replay
} base;

enum { DRAW_BASE_BYTES = 2 * sizeof(uint64_t) };

struct lc_graph {
    LC_LIST(step) steps;
    touch_list touches, workspaces, temporaries;
    uint64_t draws;    // how many random draws a replay takes
    bool is_postponed; // there were too many device graphs to build its own
    base bases[LC_MAX_DEVICES];
    lc_holding holding;
};

// A driver keeps for good the memory that they took together, about 0.1 MB each. Past this many,
// a graph's jobs are replayed one by one.
enum { MOST_DEVICE_GRAPHS = 512 };
static atomic_int device_graphs;

static void release_held(lc_holding *holding) { lc_graph_free(LC_HOLDER(lc_graph, holding)); }

lc_status lc_graph_begin(lc_context *context, lc_graph **graph) {
    if (context->recording) {
        return LC_FAIL(LC_INVALID, "a capture cannot start while another is recording");
    }
    *graph = calloc(1, sizeof **graph);
    if (!*graph) return LC_NO_HOST_MEMORY;
    lc_hold(&context->holdings, &(*graph)->holding, release_held);
    context->recording = *graph;
    return LC_OK;
}

void lc_graph_end(lc_context *context) { context->recording = NULL; }

int64_t lc_graph_operations(const lc_graph *graph) { return graph->steps.count; }

// Lists a touch, and takes a reference to its buffer.
static lc_status hold(touch_list *list, touch held) {
    LC_TRY(LC_APPEND(list, held));
    lc_buffer_retain(held.buffer);
    return LC_OK;
}

// The step's draw if it takes another at each replay; else NULL.
static lc_draw *fresh_draw(const step *self) {
    lc_draw *draw = self->type->draw_of ? self->type->draw_of(self->job) : NULL;
    return draw && draw->is_fresh ? draw : NULL;
}

// Adds a copy of a job, whose touches are those held since `first_touch`.
static lc_status add_step(lc_graph *graph, lc_any_job model, lc_device device,
                          int64_t first_touch) {
    const step added = {.type = model.type,
                        .device = device,
                        .job = malloc(model.type->size),
                        .first_touch = first_touch,
                        .end_touch = graph->touches.count};
    if (!added.job) return LC_NO_HOST_MEMORY;
    memcpy(added.job, model.job, model.type->size);
    lc_draw *draw = fresh_draw(&added);
    if (draw) *draw = (lc_draw){.number = graph->draws++, .is_fresh = true};
    const lc_status status = LC_APPEND(&graph->steps, added);
    if (status != LC_OK) free(added.job);
    return status;
}

lc_status lc_graph_record(lc_context *context, const lc_command *command) {
    lc_graph *graph = context->recording;
    const int64_t first_touch = graph->touches.count;
    for (int i = 0; i < command->array_count; i++) {
        const lc_array *array = command->arrays[i];
        if (!array) continue;
        const lc_access access = lc_array_access(array, command->written >> i & 1);
        LC_TRY(hold(&graph->touches, (touch){array->buffer, access}));
    }
    return add_step(graph, (lc_any_job){command->type, command->job}, command->device, first_touch);
}

lc_status lc_graph_workspace(lc_context *context, lc_device device, int64_t bytes,
                             lc_buffer **buffer) {
    touch_list *list = &context->building->workspaces;
    for (int64_t i = 0; i < list->count; i++) { // jobs run in turn, so they can share
        lc_buffer *held = list->items[i].buffer;
        if (held->device != device || held->bytes < bytes || held->references > 1) continue;
        lc_buffer_retain(held);
        *buffer = held;
        return LC_OK;
    }
    LC_TRY(lc_context_allocate(context, device, bytes, LC_PIN_NEVER, buffer));
    return hold(list, (touch){*buffer, {0, bytes, true}});
}

lc_status lc_graph_temporary(lc_context *context, lc_device device, int64_t bytes,
                             lc_buffer **buffers, int64_t count) {
    touch_list *list = &context->recording->temporaries;
    for (int64_t i = 0; i < list->count; i++) {
        lc_buffer *held = list->items[i].buffer;
        bool is_free = held->device == device && held->bytes >= bytes;
        for (int64_t j = 0; j < count; j++) is_free = is_free && buffers[j] != held;
        if (!is_free) continue;
        lc_buffer_retain(held);
        buffers[count] = held;
        return LC_OK;
    }
    LC_TRY(lc_context_allocate(context, device, bytes, LC_PIN_NEVER, &buffers[count]));
    return hold(list, (touch){buffers[count], {0, bytes, true}});
}

// How many steps from the first could be one device graph.
static int64_t buildable_run(const step *steps, int64_t count) {
    int64_t length = 0;
    while (length < count && steps[length].device != LC_CPU &&
           steps[length].device == steps[0].device && !steps[length].type->meets_host) {
        length++;
    }
    return length;
}

// Gives the base whatever it still lacks.
static lc_status furnish(lc_context *context, base *own, lc_device device) {
    if (!own->stream) LC_TRY(lc_context_take_stream(context, device, &own->stream));
    if (!own->watched) {
        LC_TRY(lc_context_stream(context, device, &own->watched));
        own->watched->graphs++;
    }
    if (own->draw_base) return LC_OK;
    return lc_context_allocate(context, device, DRAW_BASE_BYTES, LC_PIN_NEVER, &own->draw_base);
}

// Makes a device graph of `count` steps, and keeps it in the first.
static lc_status build(lc_context *context, lc_graph *graph, step *steps, int64_t count) {
    base *own = &graph->bases[steps->device];
    LC_TRY(furnish(context, own, steps->device));
    lc_any_job *jobs = malloc((size_t)count * sizeof *jobs);
    if (!jobs) return LC_NO_HOST_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        jobs[i] = (lc_any_job){steps[i].type, steps[i].job};
        lc_draw *draw = fresh_draw(&steps[i]);
        if (!draw) continue;
        steps->built.draw_base = (uint64_t *)own->draw_base->data;
        draw->base = steps->built.draw_base;
    }
    context->building = graph;
    const lc_backend *backend = lc_backend_of(steps->device);
    const lc_status status = backend->build_graph(context, own->stream, jobs, count, &steps->built);
    context->building = NULL;
    free(jobs);
    LC_TRY(status);
    steps->built_steps = count;
    device_graphs++;
    return LC_OK;
}

lc_status lc_graph_prepare(lc_context *context, lc_graph *graph) {
    step *steps = graph->steps.items;
    for (int64_t i = 0; i < graph->steps.count;) {
        const int64_t run = buildable_run(steps + i, graph->steps.count - i);
        if (run > 1 && !steps[i].built_steps) {
            graph->is_postponed = device_graphs >= MOST_DEVICE_GRAPHS;
            if (graph->is_postponed) break;
            LC_TRY(build(context, graph, steps + i, run));
        }
        i += lc_max(run, 1);
    }
    return LC_OK;
}

// Makes the next job on `stream` wait for what conflicts with touches [begin, end).
static lc_status order_touches(lc_context *context, const touch_list *list, int64_t begin,
                               int64_t end, lc_stream *stream) {
    for (int64_t i = begin; i < end; i++) {
        LC_TRY(lc_context_use(context, list->items[i].buffer, stream, list->items[i].access));
    }
    return LC_OK;
}

// Launches the device graph that `first` keeps.
static lc_status replay_built(lc_context *context, const lc_graph *graph, const step *first,
                              lc_stream *stream) {
    const step *last = &first[first->built_steps - 1];
    lc_buffer *words = graph->bases[first->device].draw_base;
    LC_TRY(lc_uses_order(&words->uses, stream, (lc_access){0, DRAW_BASE_BYTES, true}));
    LC_TRY(order_touches(context, &graph->touches, first->first_touch, last->end_touch, stream));
    LC_TRY(order_touches(context, &graph->workspaces, 0, graph->workspaces.count, stream));
    lc_device_graph job = first->built;
    job.seed = context->seed;
    job.draws = context->draws;
    return lc_context_run(context, stream, job.type, &job);
}

// Runs a step's own job, with the context's present seed and draws.
static lc_status replay_alone(lc_context *context, const lc_graph *graph, const step *self,
                              lc_stream *stream) {
    LC_TRY(order_touches(context, &graph->touches, self->first_touch, self->end_touch, stream));
    lc_draw *draw = fresh_draw(self);
    if (!draw) return lc_context_run(context, stream, self->type, self->job);
    const lc_draw recorded = *draw;
    *draw = (lc_draw){.seed = context->seed, .number = context->draws + recorded.number};
    const lc_status status = lc_context_run(context, stream, self->type, self->job);
    *draw = recorded;
    return status;
}

// A replay inside another capture becomes part of it.
static lc_status record_again(lc_graph *into, const lc_graph *graph) {
    for (int64_t i = 0; i < graph->steps.count; i++) {
        const step *self = &graph->steps.items[i];
        const int64_t first_touch = into->touches.count;
        for (int64_t j = self->first_touch; j < self->end_touch; j++) {
            LC_TRY(hold(&into->touches, graph->touches.items[j]));
        }
        LC_TRY(add_step(into, (lc_any_job){self->type, self->job}, self->device, first_touch));
    }
    return LC_OK;
}

lc_status lc_graph_replay(lc_context *context, lc_graph *graph) {
    for (int64_t i = 0; context->deferral && i < graph->touches.count; i++) {
        const touch *use = &graph->touches.items[i];
        LC_TRY(context->deferral->before_use(context, use->buffer, use->access));
    }
    if (context->recording) return record_again(context->recording, graph);
    const bool has_room_now = graph->is_postponed && device_graphs < MOST_DEVICE_GRAPHS;
    if (has_room_now) (void)lc_graph_prepare(context, graph); // it can be replayed either way
    for (int64_t i = 0; i < graph->steps.count;) {
        const step *self = &graph->steps.items[i];
        lc_stream *stream = NULL;
        if (self->device != LC_CPU) LC_TRY(lc_context_stream(context, self->device, &stream));
        LC_TRY((self->built_steps ? replay_built : replay_alone)(context, graph, self, stream));
        i += lc_max(self->built_steps, 1);
    }
    context->draws += graph->draws;
    return LC_OK;
}

// Lets the list's buffers go, and frees it.
static void drop_all(const touch_list *list) {
    for (int64_t i = 0; i < list->count; i++) {
        lc_check_forget(list->items[i].buffer);
        lc_buffer_drop(&list->items[i].buffer);
    }
    free(list->items);
}

void lc_graph_free(lc_graph *graph) {
    if (!graph) return;
    lc_let_go(&graph->holding);
    for (base *own = graph->bases; own < graph->bases + LC_MAX_DEVICES; own++) {
        if (own->draw_base) lc_uses_finish(&own->draw_base->uses);
        if (own->stream) lc_stream_release(own->stream);
        if (own->watched) own->watched->graphs--;
        lc_buffer_drop(&own->draw_base);
    }
    for (int64_t i = 0; i < graph->steps.count; i++) {
        const step *self = &graph->steps.items[i];
        if (self->built_steps) {
            lc_backend_of(self->device)->free_graph(self->device, &self->built);
            device_graphs--;
        }
        free(self->job);
    }
    free(graph->steps.items);
    drop_all(&graph->touches);
    drop_all(&graph->workspaces);
    drop_all(&graph->temporaries);
    free(graph);
}
