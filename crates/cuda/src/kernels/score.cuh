// The one sum across units, and from it a batch's squared errors and each sample's pull.
#pragma once

#include "activation.cuh"

// Unit h adds to lane h mod 16 of a sample's output, and a thread holds four of those lanes.
constexpr u32 THREADS_PER_SAMPLE = 4;
constexpr u32 SCORE_THREADS = SIDE * THREADS_PER_SAMPLE;
// So few leave each thread the registers for many loads at once.
constexpr u32 SCORES_PER_MULTIPROCESSOR = 2;

// Two sums over the samples run side by side, in different warps.
constexpr u32 SUMS_ERRORS = 0, SUMS_PULLS = 32;

struct ScoreMemory {
    float4 lanes[SIDE][THREADS_PER_SAMPLE];
    double squared_errors[SIDE];
    float pulls[SIDE];
};

// This thread's lanes of the output of the sample whose first row of `preactivations` is given.
// The loads of `UNROLLED` tiles are in flight together.
template <u32 UNROLLED, class Sigma>
DEVICE float4 output_lanes(const Job& job, const Row* preactivations, Sigma sigma) {
    float4 sum = splat(0.0f);
#pragma unroll UNROLLED
    for (u32 tile = 0; tile < parts_of(job.width); tile++) {
        const Row& output_weights = job.tile(tile)[job.d + 1];
#pragma unroll
        for (u32 i = 0; i < QUADS / THREADS_PER_SAMPLE; i++) {
            const u32 quad = i * THREADS_PER_SAMPLE + threadIdx.x % THREADS_PER_SAMPLE;
            const float4 z = preactivations[tile * SIDE].quad(quad);
            sum = fused(output_weights.quad(quad), {sigma(z.x), sigma(z.y), sigma(z.z), sigma(z.w)}, sum);
        }
    }
    return sum;
}

// Folds the upper half of the lanes onto the lower until one is left.
DEVICE float folded(const float4 (&lanes)[THREADS_PER_SAMPLE]) {
    const float4 four = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    return (four.x + four.z) + (four.y + four.w);
}

// In training it also steps the output bias, which nothing else reads.
DEVICE void score_batch(const Job& job, u32 batch, ScoreMemory& memory) {
    const u32 thread = threadIdx.x, sample = thread / THREADS_PER_SAMPLE;
    const u32 counted = batch + 1 == job.batches ? job.last_samples : job.samples;
    const bool trains = job.purpose == TRAINING;
    const float output_bias = job.output_bias();
    double errors = 0.0;
    float total_pull = 0.0f;
    for (u32 group = 0; group < parts_of(counted); group++) {
        const u32 samples = size_of_part(group, counted), own = group * SIDE + thread;
        const double label = thread < samples ? job.labels[job.latents[u64(batch) * job.samples + own]] : 0.0;
        if (sample < samples) {
            const Row* preactivations = job.preactivations_of(batch, group) + sample;
            memory.lanes[sample][thread % THREADS_PER_SAMPLE] =
                job.activation == RELU
                    ? output_lanes<4>(job, preactivations, [](float z) { return relu(z); })
                    : output_lanes<1>(job, preactivations, [&](float z) { return smooth_value(job, z); });
        }
        __syncthreads();
        if (thread < samples) {
            const double error = double(folded(memory.lanes[thread]) + output_bias) - label;
            if (trains) {
                memory.squared_errors[thread] = error * error;
                job.pulls[own] = memory.pulls[thread] = float(job.pull_per_error * error);
            } else {
                job.errors[batch * SIDE + thread] = error * error;
            }
        }
        // A slice of the test set is one group, and the host sums its errors.
        if (!trains) return;
        __syncthreads();
        if (thread == SUMS_ERRORS) {
#pragma unroll 8
            for (u32 i = 0; i < samples; i++) errors += memory.squared_errors[i];
        }
        if (thread == SUMS_PULLS) {
#pragma unroll 8
            for (u32 i = 0; i < samples; i++) total_pull += memory.pulls[i];
        }
    }
    if (thread == SUMS_ERRORS) job.errors[batch] = errors;
    if (thread == SUMS_PULLS) job.output_bias() = output_bias + total_pull;
}
