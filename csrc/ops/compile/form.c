// How a device's lanes go over a draft's axes. Each choice depends on sizes only through a few
// thresholds, so that a new size seldom needs a new kernel.
#include "ops/compile/draft.h"
#include "ops/compile/portable_arguments.h"
#include "ops/elementwise/map.h"

enum { PACK_BYTES = 16, USUAL_WEIGHT = 768 };
enum { USUAL_BLOCK = 256, LOOPING_BLOCK = 512, LARGEST_BLOCK = 1024, WARP = 32 };

static bool is_access_in_loop(const lc_draft *draft, int number) {
    return draft->instructions[number].in_loop && lc_has_pattern(&draft->instructions[number]);
}

// What it costs to have neighbouring lanes step along an axis.
static int64_t cost_along(const lc_draft *draft, int axis) {
    enum { SCATTERED = 8 };
    int64_t cost = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        if (!is_access_in_loop(draft, i)) continue;
        const int64_t stride = llabs(lc_stride_of(draft, i, axis));
        cost += draft->form.on_cpu && stride == 1 ? 0 : lc_min(stride, SCATTERED);
    }
    return cost;
}

static int count_passes(const lc_draft *draft) {
    unsigned stages = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        const lc_instruction *own = &draft->instructions[i];
        const bool is_loop_store = own->kind == LC_DO_STORE && own->in_loop;
        if (is_loop_store || own->kind == LC_DO_REDUCE) stages |= 1U << own->stage;
    }
    return __builtin_popcount(stages);
}

// Whether a loop costs more to start and to fold, at each row, than gathering across rows would.
static bool is_short_for_cpu(const lc_draft *draft) {
    enum { VECTOR = 16, FOLD_CYCLES = 32 };
    const int64_t length = draft->space.extents[0];
    if (length < VECTOR || draft->form.is_map) return length < VECTOR;
    int64_t gathers = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        gathers +=
            is_access_in_loop(draft, i) && lc_stride_of(draft, i, draft->form.loop_rank) != 0;
    }
    return length * lc_max(gathers, 1) <= (int64_t)FOLD_CYCLES * draft->form.folds;
}

static void choose_for_cpu(lc_draft *draft) {
    enum { SHORT = 16, KEPT_ALONG = 1 << 14, KEPT_ACROSS = 256, DEAR = 28 };
    lc_form *form = &draft->form;
    const int64_t length = draft->space.extents[0];
    const int64_t rows = form->row_rank ? draft->space.extents[form->loop_rank] : 1;
    const bool is_short = is_short_for_cpu(draft);
    const bool is_cheaper = cost_along(draft, form->loop_rank) < cost_along(draft, 0);
    form->is_across = is_short ? rows > length : !form->is_map && rows >= SHORT && is_cheaper;
    // A row that fits only the second cache is kept if its values are dear to compute again.
    const int64_t along = draft->weight > DEAR ? 8 * KEPT_ALONG : KEPT_ALONG;
    form->keeps = count_passes(draft) > 1 && form->loop_rank == 1 &&
                  length <= (form->is_across ? KEPT_ACROSS : along);
}

// Whether every run of `pack` elements that an access makes along the loop is aligned as one.
static bool is_aligned(const lc_draft *draft, int number, int64_t pack) {
    const lc_origin *origin = &draft->origins[number];
    const int64_t bytes = pack * lc_dtype_size((lc_dtype)origin->walk.dtype);
    int64_t offsets = origin->walk.offset;
    if (origin->storage != LC_NO_STORAGE) {
        offsets += draft->grouping->batch->storages[origin->storage].misalignment;
    }
    for (int axis = 1; axis < draft->space.ndim; axis++) offsets |= origin->walk.strides[axis];
    return offsets % bytes == 0;
}

static bool can_pack(const lc_draft *draft, int64_t pack) {
    if (draft->form.loop_rank > 1 && draft->space.extents[0] % pack != 0) return false;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        if (!is_access_in_loop(draft, i) || lc_stride_of(draft, i, 0) != 1) continue;
        if (draft->instructions[i].kind != LC_DO_GATHER && !is_aligned(draft, i, pack)) {
            return false;
        }
    }
    return true;
}

static int64_t choose_pack(const lc_draft *draft) {
    enum { LONGEST = 8 };
    int64_t pack = LONGEST;
    bool has_runs = false;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        if (!is_access_in_loop(draft, i)) continue;
        const int64_t stride = lc_stride_of(draft, i, 0);
        if (stride != 0 && stride != 1) return 1;
        has_runs = has_runs || stride == 1;
        pack = lc_min(pack, PACK_BYTES / lc_dtype_size(draft->instructions[i].dtype));
    }
    if (!has_runs) pack = lc_min(pack, PACK_BYTES / (int64_t)sizeof(float));
    while (pack > 1 && !can_pack(draft, pack)) pack /= 2;
    return pack;
}

static int64_t power_of_two_within(int64_t most) {
    return most < 1 ? 1 : (int64_t)1 << (63 - __builtin_clzll((uint64_t)most));
}

// How many elements a thread can take at a time, for the registers that their loads need and for
// the time that the code takes to compile.
static int64_t most_elements(const lc_draft *draft, int64_t most_weight) {
    enum { REGISTERS = 48 };
    int64_t registers = 0;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        const lc_instruction *own = &draft->instructions[i];
        if (!is_access_in_loop(draft, i) || own->kind == LC_DO_STORE) continue;
        registers += lc_ceil_div(lc_dtype_size(own->dtype), sizeof(float));
    }
    const int64_t by_weight = most_weight / lc_max(draft->weight, 1);
    return power_of_two_within(lc_min(REGISTERS / lc_max(registers, 1), by_weight));
}

static bool needs_wide_offsets(const lc_draft *draft) {
    const int64_t limit = (int64_t)1 << 30;
    for (int i = 0; i < draft->form.instruction_count; i++) {
        int64_t reach = 0;
        for (int axis = 0; lc_has_pattern(&draft->instructions[i]) && axis < draft->space.ndim;
             axis++) {
            reach += (draft->space.extents[axis] - 1) * llabs(lc_stride_of(draft, i, axis));
        }
        if (reach > limit) return true;
    }
    return lc_loop_length(draft) > limit || lc_row_count(draft) > limit;
}

static bool has_clusters(const lc_draft *draft) {
#ifdef LC_WITH_CUDA
    return lc_cuda_arch(draft->device) >= 90;
#else
    (void)draft;
    return false;
#endif
}

// How many elements of a row each lane keeps, if the row is kept at all.
static int64_t count_kept(const lc_draft *draft, int64_t pack) {
    enum { USUAL = 16, MOST = 32, MOST_WEIGHT = 1536 };
    const int64_t usual = lc_max(lc_min(most_elements(draft, USUAL_WEIGHT), USUAL), pack);
    if (draft->form.is_across || lc_loop_length(draft) <= USUAL_BLOCK * usual) return usual;
    return lc_max(lc_min(most_elements(draft, MOST_WEIGHT), MOST), pack);
}

// The most threads in a block that keeps a row, or its share of one; 0 if the row is too long.
static int block_to_keep(lc_draft *draft, int64_t lanes) {
    if (draft->form.is_across) return lanes <= LOOPING_BLOCK / (WARP / 2) ? LOOPING_BLOCK : 0;
    if (lanes <= LARGEST_BLOCK) return lanes <= USUAL_BLOCK ? USUAL_BLOCK : LARGEST_BLOCK;
    // Several of a cluster's blocks must fit on a multiprocessor, so that one can load while
    // another waits for its totals.
    const bool fits_cluster = lanes <= (int64_t)USUAL_BLOCK * LC_LARGEST_CLUSTER;
    const int block = fits_cluster ? USUAL_BLOCK : LOOPING_BLOCK;
    draft->form.is_clustered = lanes <= (int64_t)block * LC_LARGEST_CLUSTER && has_clusters(draft);
    return draft->form.is_clustered ? block : 0;
}

static void choose_for_reduction(lc_draft *draft, int64_t pack) {
    enum { STREAMED = 8, STREAMED_IN_PACKS = 16 };
    lc_form *form = &draft->form;
    const bool has_passes = count_passes(draft) > 1;
    int64_t elements = count_kept(draft, pack);
    int block = has_passes ? block_to_keep(draft, lc_ceil_div(lc_loop_length(draft), elements)) : 0;
    form->keeps = block > 0;
    if (!form->keeps) {
        elements =
            lc_min(most_elements(draft, USUAL_WEIGHT), pack > 1 ? STREAMED_IN_PACKS : STREAMED);
        // With one block on a multiprocessor, the rows that are read again are still in the cache.
        block = !form->is_across && has_passes ? LARGEST_BLOCK : LOOPING_BLOCK;
    }
    form->pack = (uint8_t)pack;
    form->trips = (uint8_t)lc_max(elements / pack, 1);
    form->block = (int16_t)block;
}

static void choose_for_map(lc_draft *draft, int64_t pack) {
    enum { MAPPED = 4, LIGHT = 96 };
    lc_form *form = &draft->form;
    const int64_t elements = lc_min(most_elements(draft, USUAL_WEIGHT), MAPPED);
    form->pack = (uint8_t)(draft->weight > 2 * LIGHT ? 1 : pack);
    form->trips = (uint8_t)(draft->weight > LIGHT ? 1 : lc_max(elements / pack, 1));
    form->block = USUAL_BLOCK;
}

static void choose_for_gpu(lc_draft *draft) {
    lc_form *form = &draft->form;
    const int64_t along_rows = cost_along(draft, form->loop_rank);
    form->is_huge = needs_wide_offsets(draft);
    form->is_across = !form->is_map && form->row_rank > 0 && along_rows < cost_along(draft, 0) &&
                      (along_rows > 0 || draft->space.extents[form->loop_rank] >= WARP);
    const int64_t pack = form->is_across ? 1 : choose_pack(draft);
    if (form->is_map) {
        choose_for_map(draft, pack);
    } else {
        choose_for_reduction(draft, pack);
    }
}

// A kernel with no rows takes any length, since that is the commonest to change.
static void note_loop_length(lc_draft *draft) {
    enum { HALF_A_WARP = 16, HALF_A_SECTOR = 4 };
    lc_form *form = &draft->form;
    const int64_t length = lc_loop_length(draft);
    const bool has_rows = form->row_rank > 0;
    // A row's lanes should together take whole sectors, of 32 bytes, in each trip.
    while (!form->is_across && has_rows && form->trips > 1 &&
           length <= (int64_t)HALF_A_SECTOR * form->trips) {
        form->trips /= 2;
    }
    form->is_wide =
        !form->is_across && (!has_rows || length > (int64_t)HALF_A_WARP * form->pack * form->trips);
    form->is_ragged = form->pack > 1 && (!has_rows || length % form->pack != 0);
}

void lc_choose_form(lc_draft *draft) {
    draft->form.is_split = lc_group_of(draft)->is_split;
    if (draft->form.on_cpu) {
        choose_for_cpu(draft);
    } else {
        choose_for_gpu(draft);
        note_loop_length(draft);
    }
}
