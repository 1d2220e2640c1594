// Puts values by index, a thread a value. Of equal indexes, which are neighbours or have competed,
// one thread writes, so nothing depends on timing.
#pragma once

#include "kernels/common.cuh"
#include "ops/index/portable.h"
#include "ops/take/portable.h"

// An index's position, and its marks in a contest.
struct entrant {
    int64_t position;
    uint32_t *word;
    uint32_t named, named_again;

    LC_INLINE entrant(const lc_put_arguments &job, int64_t i) {
        position = lc_position_of(job.indexes[i], job.extent);
        word = job.contest.marks + position / 16;
        named = 1U << position % 16 * 2;
        named_again = named << 1;
    }

    LC_INLINE bool has_rivals() const { return __ldcg(word) & named_again; }
};

LC_KERNEL mark_positions(LC_ARGUMENTS lc_put_arguments job) {
    // Once there are repeats, looking first keeps a popular position's atomics few.
    const bool looks_first = __syncthreads_or(threadIdx.x == 0 && __ldcg(job.contest.has_repeats));
    if (thread_number() >= job.count || (job.outside && *job.outside)) return;
    const entrant mine(job, thread_number());
    if (looks_first && mine.has_rivals()) return;
    const uint32_t earlier = atomicOr(mine.word, mine.named);
    if (!(earlier & mine.named) || earlier & mine.named_again) return;
    atomicOr(mine.word, mine.named_again);
    job.contest.winners[mine.position] = 0;
    if (!looks_first) *job.contest.has_repeats = 1;
}

// From the last index back, so that most find that they have lost already.
LC_KERNEL find_winners(LC_ARGUMENTS lc_put_arguments job) {
    if (!*job.contest.has_repeats) return;
    for (int64_t i = job.count - 1 - thread_number(); i >= 0; i -= gridDim.x * LC_BLOCK) {
        const entrant mine(job, i);
        uint32_t *winner = job.contest.winners + mine.position;
        if (mine.has_rivals() && __ldcg(winner) < i) atomicMax(winner, (uint32_t)i);
    }
}

LC_INLINE bool has_lost(const lc_put_arguments &job, int64_t i) {
    if (!*job.contest.has_repeats) return false;
    const entrant mine(job, i);
    return mine.has_rivals() && job.contest.winners[mine.position] != i;
}

// A thread's share: one of the indexes, or of a level's groups of them, at one place in the rest.
template <lc_dtype D> struct putter {
    const lc_put_arguments &job;
    int64_t first; // index
    int64_t place;
    int64_t offsets[2];

    LC_INLINE putter(const lc_put_arguments &arguments) : job(arguments) {
        const int64_t group = quotient(thread_number(), job.by_rest);
        first = group << LC_PUT_FAN_BITS * job.level;
        place = thread_number() - group * job.rest.size;
        locate(job.rest, place, offsets);
    }

    LC_INLINE bool is_idle() const { return first >= job.count || (job.outside && *job.outside); }

    LC_INLINE bool is_in_run(int64_t i) const {
        return i >= 0 && i < job.count && job.indexes[i] == job.indexes[first];
    }

    LC_INLINE stored<D> value(int64_t i) const {
        const int64_t given = job.order ? job.order[i] - 1 : i;
        return ((const stored<D> *)job.values)[given * job.value_stride + offsets[1]];
    }

    LC_INLINE stored<D> &target() const {
        const int64_t position = lc_position_of(job.indexes[first], job.extent);
        return ((stored<D> *)job.to)[position * job.stride + offsets[0]];
    }
};

template <lc_dtype D> LC_KERNEL put_last(LC_ARGUMENTS lc_put_arguments job) {
    const putter<D> mine(job);
    if (mine.is_idle()) return;
    if (job.contest.marks ? has_lost(job, mine.first) : mine.is_in_run(mine.first + 1)) return;
    mine.target() = mine.value(mine.first);
}

// A group's total is that of the run that its first index is in, from there to the group's end. A
// run is then a few values and a few totals of each level, however long it is.
template <lc_dtype D> LC_KERNEL put_sums(LC_ARGUMENTS lc_put_arguments job) {
    using A = either<is_inexact<D>, stored<element<D>::accumulator>, uint64_t>;
    const putter<D> mine(job);
    if (mine.is_idle() || (job.level == 0 && mine.is_in_run(mine.first - 1))) return;
    const auto total_at = [&](int level, int64_t i) -> A & {
        return (
            (A *)job.totals[level])[(i >> LC_PUT_FAN_BITS * level) * job.rest.size + mine.place];
    };
    const auto term = [&](int level, int64_t i) {
        return level > 0 ? total_at(level, i) : cast<A>(value_of<D>(mine.value(i)));
    };
    const auto starts_group = [](int level, int64_t i) {
        return (i & (((int64_t)1 << LC_PUT_FAN_BITS * level) - 1)) == 0;
    };

    int level = max(job.level - 1, 0);
    A total = term(level, mine.first);
    int64_t next = mine.first + ((int64_t)1 << LC_PUT_FAN_BITS * level);
    while (mine.is_in_run(next) && !(job.level > 0 && starts_group(job.level, next))) {
        while (level < job.levels && starts_group(level + 1, next)) level++;
        total = total + term(level, next);
        next += (int64_t)1 << LC_PUT_FAN_BITS * level;
    }
    if (job.level > 0) {
        total_at(job.level, mine.first) = total;
    } else {
        mine.target() = element<D>::from(cast<A>(value_of<D>(mine.target())) + total);
    }
}
