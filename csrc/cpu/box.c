#include "cpu/box.h"

// Along fewer elements than this, starting a line costs more than a wider stride does.
enum { LONG_LINE = 16 };

// Removes an axis and gives it; one of a single element if none is left.
static lc_axis take_axis(lc_layout *layout, int position) {
    if (layout->ndim == 0) return (lc_axis){.extent = 1};
    const lc_axis axis = layout->axes[position];
    lc_layout_remove(layout, position);
    return axis;
}

static int longest_axis(const lc_layout *layout) {
    int longest = 0;
    for (int i = 1; i < layout->ndim; i++) {
        if (layout->axes[i].extent > layout->axes[longest].extent) longest = i;
    }
    return longest;
}

// The vector loop for a target that runs along one axis and a source that runs along another; NULL
// if there is none.
static lc_plane_loop transposer(const lc_axis *along, const lc_axis *across, lc_dtype dtype) {
    const lc_move_loops *loops = lc_moves_of(dtype);
    const int64_t shorter = lc_min(along->extent, across->extent);
    const int64_t longer = lc_max(along->extent, across->extent);
    if (longer < LONG_LINE) return NULL;
    if (along->extent <= LC_MOST_WOVEN && across->strides[LC_TO] == along->extent) {
        return loops->weave;
    }
    if (across->extent <= LC_MOST_WOVEN && along->strides[LC_FROM] == across->extent) {
        return loops->unweave;
    }
    return shorter * lc_dtype_size(dtype) >= LC_BLOCK_BYTES ? loops->transpose : NULL;
}

void lc_plan_box_move(lc_box_move *move, const lc_layout *box, lc_dtype dtype) {
    lc_layout *axes = &move->others;
    *axes = *box;
    lc_layout_sort(axes, LC_TO);
    lc_layout_collapse(axes);
    move->element_size = lc_dtype_size(dtype);

    const lc_axis first = axes->axes[0];
    const bool fills_rows = first.strides[LC_TO] == 1;
    const int crossing = fills_rows ? lc_layout_crossing_axis(axes, LC_FROM) : 0;
    move->loop = crossing ? transposer(&first, &axes->axes[crossing], dtype) : NULL;
    move->transposes = move->loop != NULL;
    if (move->transposes) {
        move->plane[1] = take_axis(axes, crossing);
        move->plane[0] = take_axis(axes, 0);
        return;
    }
    const bool copies_rows = fills_rows && first.strides[LC_FROM] == 1;
    move->loop = copies_rows ? lc_moves_of(dtype)->rows : lc_moves_of(dtype)->lines;
    const bool keeps_order = copies_rows || first.extent >= LONG_LINE;
    move->plane[0] = take_axis(axes, keeps_order ? 0 : longest_axis(axes));
    move->plane[1] = take_axis(axes, longest_axis(axes));
}

void lc_move_box(const lc_box_move *move, char *to, const char *from) {
    for (int64_t plane = 0; plane < move->others.size; plane++) {
        int64_t offsets[LC_MAX_OPERANDS];
        lc_layout_offsets(&move->others, plane, offsets);
        move->loop(to + offsets[LC_TO] * move->element_size,
                   from + offsets[LC_FROM] * move->element_size, move->plane);
    }
}
