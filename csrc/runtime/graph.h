// Recorded work, to be replayed. While a context records, lc_submit keeps each job and the buffers
// it uses, and runs nothing. Runs of jobs on one GPU then become a device graph, one launch each.
#pragma once

#include "runtime/context.h"

typedef struct lc_graph lc_graph;

// Starts recording into a new graph.
lc_status lc_graph_begin(lc_context *context, lc_graph **graph);
lc_status lc_graph_record(lc_context *context, const lc_command *command);
// Ends the recording. lc_graph_prepare must follow before a replay.
void lc_graph_end(lc_context *context);
// Builds the device graphs. May be tried again after a lack of memory.
lc_status lc_graph_prepare(lc_context *context, lc_graph *graph);

// Runs the jobs, or adds them to the graph that is being recorded.
lc_status lc_graph_replay(lc_context *context, lc_graph *graph);
int64_t lc_graph_operations(const lc_graph *graph);
// Waits for its replays. Takes NULL.
void lc_graph_free(lc_graph *graph);

// For a backend that is building a device graph: scratch memory that lasts as long as the graph.
lc_status lc_graph_workspace(lc_context *context, lc_device device, int64_t bytes,
                             lc_buffer **buffer);
// For recorded jobs that pass values between them: memory that the graph's earlier jobs have done
// with. It sets `buffers[count]`, to none of those before that.
lc_status lc_graph_temporary(lc_context *context, lc_device device, int64_t bytes,
                             lc_buffer **buffers, int64_t count);
