// A program on the CPU: steps that each do some instructions for a whole tile.
//
// Simple instructions are compiled together, as segments. The others are calls of the loops that
// arrays use, which gives the same bits, and keeps the generated C short and quick to compile.
// Values pass between steps through slots, which stay in cache.
#pragma once

#include "base/list.h"
#include "ops/compile/program.h"

enum { LC_NO_SLOT = -1 };
// A reduction has its totals in its row slot, and these in the ones that follow.
enum { LC_SLOT_RECENT = 1, LC_SLOT_EARLIER, LC_SLOTS_OF_A_FOLD };

typedef struct {
    lc_segment *segment; // NULL for a call
    int first_bound;     // a segment's, among the tiling's
    int instruction;     // a call's
    int result, inputs[3];
} lc_tile_step;

typedef struct {
    int first, end;
} lc_step_range;

typedef struct lc_tiling {
    lc_step_range before[LC_MOST_STAGES], passes[LC_MOST_STAGES];
    int row_slots, loop_slots;
    int row_width, loop_width; // the bytes of the widest element in each kind of slot
    LC_LIST(int16_t) bound;
    LC_LIST(lc_tile_step) steps;
} lc_tiling;

// One segment: which instructions it computes, and the slots of the values that are in one.
typedef struct {
    bool in_loop;
    bool computes[LC_MOST_INSTRUCTIONS];
    bool saves[LC_MOST_INSTRUCTIONS];
    const int *row_slots, *loop_slots; // [instruction]
} lc_segment_plan;

typedef struct {
    int count;
    int16_t numbers[2 * LC_MOST_INSTRUCTIONS];
} lc_bindings;

// Whether an instruction is so cheap that each segment that needs it does it again.
bool lc_is_repeated(const lc_program *program, const lc_instruction *instruction);
void lc_write_prelude(lc_text *text);
// Writes the body of its function.
void lc_write_segment(lc_text *text, const lc_program *program, const lc_segment_plan *plan,
                      lc_bindings *bindings);
