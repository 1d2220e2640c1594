// Puts values by index, a thread a value. Equal indexes are neighbours, and one thread of each such
// run writes, so nothing depends on timing.
#pragma once

#include "kernels/common.cuh"
#include "ops/index/portable.h"
#include "ops/take/portable.h"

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
    if (mine.is_idle() || mine.is_in_run(mine.first + 1)) return;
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
