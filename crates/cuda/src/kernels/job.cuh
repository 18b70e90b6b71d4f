// What the host asks of the kernels, and how a replica lies in memory. `job.rs` declares the same structs.
#pragma once

#include "rows.cuh"

enum Purpose : u32 { TRAINING = 1, TEST = 2 };
enum Model : u32 { BSC, GAUSSIAN, UNIFORM, RADEMACHER };
enum Activation : u32 { RELU, TANH, POLYNOMIAL };

// Neighbouring features of one cluster.
struct Block {
    u32 first, count, cluster;
    // Under `bsc`: the block's span of `Job::digits`, and the sign of a feature that does not flip.
    u32 first_digit, digit_count;
    float polarity;
};

struct Moments {
    float mean, deviation;
};

// One group of samples by one block of features, under `bsc`. A set bit is a flip.
struct Flips {
    u64 by_sample[SIDE];
    u64 by_feature[SIDE];
    // The samples whose latent bit is -1 in the block's cluster.
    u64 negative;
};

// The same under the other models. Each row is padded with zeros.
struct Floats {
    Row by_sample[SIDE];
    Row by_feature[SIDE];
};

// Some consecutive batches of one replica: steps of training, or slices of the test set.
struct Job {
    Global<const Block> blocks;
    // Bit j of a block's word k is binary digit k of its feature j's chance to flip.
    Global<const u64> digits;
    Global<const Moments> moments;
    // For each setting of the latent bits.
    Global<const double> labels;
    // `terms` coefficients of σ, and then one fewer of σ′.
    Global<const float> polynomial;

    // For each tile, `d` rows of input weights, the biases and the output weights. Last, the output bias.
    Global<Row> network;

    // For each batch and sample.
    Global<u32> latents;
    // `Flips` or `Floats`, for each batch, group and block.
    Global<u8> features;
    // A row for each sample of a group, by group and tile. A test's slices count as groups.
    Global<Row> preactivations;
    // For each sample, -lr times the derivative of the batch's loss by its output.
    Global<float> pulls;
    // Sums that run on from one group of `Floats` to the next: for each tile, a row for each feature and
    // block.
    Global<Row> open_sums;
    // In training, the sum of each batch's squared errors. In a test, the squared error of each sample.
    Global<double> errors;

    u64 seed;
    u64 first_batch;
    double pull_per_error;
    Purpose purpose;
    u32 batches, samples;
    // The samples of the last batch that count, since a test set may end within a slice.
    u32 last_samples;
    u32 d, width, block_count, label_count;
    Model model;
    Activation activation;
    u32 terms;
    u32 is_tabled;

    DEVICE Row* tile(u32 index) const { return &network[u64(index) * (d + 2)]; }

    DEVICE float& output_bias() const { return (*tile(parts_of(width)))[0]; }

    // The first block of a group of a batch.
    template <class Features>
    DEVICE Features* features_of(u32 batch, u32 group) const {
        return reinterpret_cast<Features*>(&features[0]) +
               u64(batch * parts_of(samples) + group) * block_count;
    }

    // Those of the first tile, which the other tiles' follow. Training keeps one batch's, and a test all.
    DEVICE Row* preactivations_of(u32 batch, u32 group) const {
        return &preactivations[u64(purpose == TEST ? batch : group) * parts_of(width) * SIDE];
    }
};

struct alignas(8) JobTile {
    u32 job, index;
};
