// Drawing one batch: a word for each sample's latent bits, and then the noise, block after block.
#pragma once

#include "normal.cuh"

// The places in the stream, in words of 64 bits, at which lines of flips are tried at once.
// A group of 64 lines takes about 470.
constexpr u32 TRIED_STARTS = 512;

struct DrawMemory {
    StretchMemory stretch;
    // For each sample of the group.
    u64 latents[SIDE], flips[SIDE];
    // The spare column puts the values of each column in different banks.
    float floats[SIDE][SIDE + 1];
    // For each tried start, the words that a line from there takes.
    u8 lengths[TRIED_STARTS];
};

// One sample's flips in one block, and the words of 64 bits that decided them.
struct Line {
    u64 flips;
    u32 length;
};

// Each feature compares a random number with its chance, one binary digit at a time. A word holds the next
// digit of all 64 numbers.
DEVICE Line line_from(u32 start, Stretch words, const Job& job, const Block& block) {
    Line line = {0, 0};
    for (u64 undecided = ~0ull >> (SIDE - block.count); undecided && line.length < block.digit_count;) {
        const u32 low = 2 * (start + line.length);
        const u64 digit = job.digits[block.first_digit + line.length++];
        const u64 differs = (u64(words[low + 1]) << 32 | words[low]) ^ digit;
        line.flips |= undecided & differs & digit;
        undecided &= ~differs;
    }
    return line;
}

// Gives thread i the flips of sample i, and moves `position` past the words of all `samples`.
//
// A line starts where the one before it ended, which is known only once that is drawn. So the threads try
// every start, and then follow the lengths from one true start to the next.
DEVICE u64 draw_lines(const Job& job, const Block& block, u32 samples, const Stream& stream, u32& position,
                      DrawMemory& memory) {
    u64 flips = 0;
    for (u32 sample = 0; sample < samples;) {
        const Stretch words =
            stream.stretch(position, 2 * (TRIED_STARTS + block.digit_count), memory.stretch);
        for (u32 start = threadIdx.x; start < TRIED_STARTS; start += DRAW_THREADS) {
            memory.lengths[start] = line_from(start, words, job, block).length;
        }
        __syncthreads();
        u32 start = 0, own_start = TRIED_STARTS;
        for (; sample < samples && start < TRIED_STARTS; sample++, start += memory.lengths[start]) {
            if (sample == threadIdx.x) own_start = start;
        }
        if (own_start < TRIED_STARTS) flips = line_from(own_start, words, job, block).flips;
        position += 2 * start;
    }
    return flips;
}

// Bit i of the result is bit `index` of word i.
DEVICE u64 column_of(const u64 (&words)[SIDE], u32 index) {
    u64 column = 0;
#pragma unroll 8
    for (u32 i = 0; i < SIDE; i++) column |= (words[i] >> index & 1) << i;
    return column;
}

DEVICE void write_flips(Flips& out, u64 flips, const Block& block, DrawMemory& memory) {
    const u32 thread = threadIdx.x;
    if (thread < SIDE) out.by_sample[thread] = memory.flips[thread] = flips;
    __syncthreads();
    if (thread < SIDE) out.by_feature[thread] = column_of(memory.flips, thread);
    if (thread == SIDE) out.negative = column_of(memory.latents, block.cluster);
}

// Writes sign·(mean + deviation·noise) in both of its layouts. `noise` is indexed by sample and then feature.
template <class Noise>
DEVICE void write_floats(Floats& out, const Job& job, const Block& block, u32 samples, Noise noise,
                         DrawMemory& memory) {
    constexpr u32 ROW_STRIDE = DRAW_THREADS / SIDE;
    const u32 first_row = threadIdx.x / SIDE, column = threadIdx.x % SIDE;
    const u32 rows = column < block.count ? samples : 0;
    const Moments moments = job.moments[block.first + min(column, block.count - 1)];
    const bool trains = job.purpose == TRAINING;
#pragma unroll 4
    for (u32 row = first_row; row < SIDE; row += ROW_STRIDE) {
        float value = 0.0f;
        if (row < rows) {
            const float unsigned_value =
                fmaf(moments.deviation, noise(row * block.count + column), moments.mean);
            value = sign_at(memory.latents[row], block.cluster) * unsigned_value;
        }
        memory.floats[row][column] = value;
        if (trains) out.by_sample[row][column] = value;
    }
    __syncthreads();
#pragma unroll 4
    for (u32 row = first_row; row < block.count; row += ROW_STRIDE) {
        out.by_feature[row][column] = memory.floats[column][row];
    }
}

// A block's noise is a matrix of samples by features, cut from one sequence that is made in runs of 64
// values.
DEVICE void draw_floats(Floats& out, const Job& job, const Block& block, u32 group, const Stream& stream,
                        DrawMemory& memory) {
    const u32 samples = size_of_part(group, job.samples);
    const u32 first = block.first * job.samples + group * SIDE * block.count;
    const u32 skipped = first % SIDE, runs = parts_of(skipped + samples * block.count);
    const u32 run_words = job.model == RADEMACHER ? SIDE / 32 : SIDE;
    const Stretch words =
        stream.stretch(job.samples + first / SIDE * run_words, runs * run_words, memory.stretch);
    const auto write = [&](auto noise) { write_floats(out, job, block, samples, noise, memory); };
    if (job.model == GAUSSIAN) {
        constexpr u32 PAIRS = SIDE / 2;
        for (u32 pair = threadIdx.x; pair < runs * PAIRS; pair += DRAW_THREADS) {
            const u32 index = pair / PAIRS * SIDE + pair % PAIRS;
            box_muller(words[index], words[index + PAIRS]);
        }
        __syncthreads();
        write([&](u32 index) { return __uint_as_float(words[skipped + index]); });
    } else if (job.model == UNIFORM) {
        write([&](u32 index) { return 1.73205080756887729f * symmetric_uniform(words[skipped + index]); });
    } else {
        write([&](u32 index) { return sign_at(words[(skipped + index) / 32], (skipped + index) % 32); });
    }
}

DEVICE void draw_batch(const Job& job, u32 batch, DrawMemory& memory) {
    const Stream stream = {job.seed, job.purpose, job.first_batch + batch};
    const u32 thread = threadIdx.x;
    u32* latents = &job.latents[u64(batch) * job.samples];
    for (u32 first = 0; first < job.samples; first += STRETCH_WORDS) {
        const u32 count = min(STRETCH_WORDS, job.samples - first);
        const Stretch words = stream.stretch(first, count, memory.stretch);
        for (u32 i = thread; i < count; i += DRAW_THREADS)
            latents[first + i] = words[i] & (job.label_count - 1);
    }

    u32 position = job.samples;
    for (u32 index = 0; index < job.block_count; index++) {
        const Block block = job.blocks[index];
        for (u32 group = 0; group < parts_of(job.samples); group++) {
            const u32 samples = size_of_part(group, job.samples);
            __syncthreads();
            if (thread < SIDE) memory.latents[thread] = thread < samples ? latents[group * SIDE + thread] : 0;
            if (job.model == BSC) {
                const u64 flips = draw_lines(job, block, samples, stream, position, memory);
                write_flips(job.features_of<Flips>(batch, group)[index], flips, block, memory);
            } else {
                draw_floats(job.features_of<Floats>(batch, group)[index], job, block, group, stream, memory);
            }
        }
    }
}
