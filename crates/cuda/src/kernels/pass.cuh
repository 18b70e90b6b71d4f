// One pass of a block of threads over a tile's input weights, and the memory that it works in.
#pragma once

#include "job.cuh"

constexpr u32 SWEEP_THREADS = 128;
constexpr u32 SWEEPS_PER_MULTIPROCESSOR = 4;

// A thread holds one quad of units for this many lines of a product, which are samples or features.
constexpr u32 LINES = SIDE * QUADS / SWEEP_THREADS;

// The samples that share one of the engine's tables of partial sums.
constexpr u32 TABLE_SAMPLES = 4;

// The rows that one line flips, ascending, a byte for each.
struct FlipList {
    u32 words[SIDE / 4];
    u32 count;
};

struct FlipLists {
    FlipList by_sample[SIDE], by_feature[SIDE];
    // Of the rows of `SweepMemory::pulls`.
    Row total_pull;
};

struct SweepMemory {
    // For each sample of the spent group, how it pulls on each unit.
    Row pulls[SIDE];
    // For each feature of the block. While floats are stepped, it holds the spent group's features instead.
    Row weights[SIDE];
    union {
        FlipLists lists;
        // The fresh group's floats, by feature.
        Row features[SIDE];
    };
    // For flips, each unit's sum of the block's weights. For a tabled step, each feature's Σ pull·feature.
    Row totals;
    // How each sample of the spent group pulls on the output.
    Row output_pulls;
    // Half of each unit's output weight, before its step.
    Row halves;
};

// A pass steps the weights on a spent group of samples, or puts a fresh group through them, or does both
// while each block of weights is at hand.
struct Pass {
    u32 tile;
    // The spent group is of the batch before this one.
    u32 batch;
    bool steps, forwards;
    u32 spent_group, fresh_group;

    // The first block of each group's features.
    template <class Features>
    DEVICE const Features* spent(const Job& job) const {
        return job.features_of<Features>(batch - 1, spent_group);
    }

    template <class Features>
    DEVICE const Features* fresh(const Job& job) const {
        return job.features_of<Features>(batch, fresh_group);
    }

    // Whether the spent group is the last of its batch.
    DEVICE bool ends_step(const Job& job) const { return steps && spent_group + 1 == parts_of(job.samples); }

    // Where the fresh group's preactivations go.
    DEVICE Row* preactivations(const Job& job) const {
        return job.preactivations_of(batch, fresh_group) + tile * SIDE;
    }
};

// Copies `count` rows into shared memory, each times its `factor`. All of a thread's loads are in flight
// together.
template <class Factor>
DEVICE void stage(Row* to, const Row* from, u32 count, Factor factor) {
    const u32 first = threadIdx.x / QUADS, quad = threadIdx.x % QUADS;
    float4 held[LINES];
#pragma unroll
    for (u32 i = 0, row = first; i < LINES; i++, row += SIDE / LINES) {
        held[i] = row < count ? from[row].quad(quad) : splat(0.0f);
    }
#pragma unroll
    for (u32 i = 0, row = first; i < LINES; i++, row += SIDE / LINES)
        to[row].quad(quad) = factor(row) * held[i];
}

// The same with no factor. In both, the other rows become zero.
DEVICE void stage(Row* to, const Row* from, u32 count) {
    stage(to, from, count, [](u32) { return 1.0f; });
}
