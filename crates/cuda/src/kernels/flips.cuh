// A pass under `bsc`, where a line of a product is sign·(the sum of all rows - 2·the sum of its flipped
// rows).
//
// Its speed is that of shared memory, so each half of a warp reads one whole row at a time, with no bank
// conflict, from a list that lets it ask for four rows at once.
#pragma once

#include "pass.cuh"

// A thread's lines are this far apart, so that the warps share a short block evenly.
constexpr u32 LINE_STRIDE = SIDE / LINES;

// Two threads list each line: one the low half of its `flips`, and one the high half.
DEVICE void list_flips(FlipList (&lists)[SIDE], u64 flips) {
    FlipList& list = lists[threadIdx.x % SIDE];
    const bool is_high = threadIdx.x >= SIDE;
    u8* next = reinterpret_cast<u8*>(list.words) + (is_high ? __popc(u32(flips)) : 0);
    for (u32 left = is_high ? flips >> 32 : flips; left; left &= left - 1) {
        *next++ = (is_high ? 32 : 0) + __ffs(left) - 1;
    }
    if (!is_high) list.count = __popcll(flips);
}

// This thread's quad of the sum of the listed `rows`, in ascending order.
DEVICE float4 sum_of_listed(const Row* rows, const FlipList& list) {
    // A row has 256 bytes, so one instruction makes an offset: the row's byte above that of the thread's
    // quad.
    const auto row = [&](u32 word, u32 byte) {
        const u32 offset = __byte_perm(word, threadIdx.x % QUADS * sizeof(float4), 0x5504 | byte << 4);
        return *reinterpret_cast<const float4*>(reinterpret_cast<const u8*>(rows) + offset);
    };
    float4 sum = splat(0.0f);
    // The next word is read a turn early. After a full list, that reads its count, which is not used.
    const u32* next = reinterpret_cast<const u32*>(&list);
    u32 word = *next, left = list.count;
#pragma unroll 1
    for (; left >= 4; left -= 4) {
        const float4 a = row(word, 0), b = row(word, 1), c = row(word, 2), d = row(word, 3);
        word = *++next;
        sum = sum + a + b + c + d;
    }
    // A sum that starts at +0 is never -0, so adding zero leaves its bits as they are.
    const float4 a = left > 0 ? row(word, 0) : splat(0.0f);
    const float4 b = left > 1 ? row(word, 1) : splat(0.0f);
    const float4 c = left > 2 ? row(word, 2) : splat(0.0f);
    return sum + a + b + c;
}

// Readies the step of one block. The pulls carry the latent bits of the block's cluster, so `changed` names
// the samples whose bit differs from the one that they carry now. The upper half of the threads sign them.
DEVICE void prepare_step(u64 flips, u64 changed, bool is_first_block, u32 samples, SweepMemory& memory) {
    list_flips(memory.lists.by_feature, flips);
    if (threadIdx.x < SIDE || !(changed || is_first_block)) return;
    const u32 unit = threadIdx.x - SIDE;
    float total = 0.0f;
#pragma unroll 8
    for (u32 sample = 0; sample < samples; sample++) {
        total += memory.pulls[sample][unit] *= sign_at(changed, sample);
    }
    memory.lists.total_pull[unit] = total;
}

// The lower half of the threads total the block's weights.
DEVICE void total_weights(u32 count, SweepMemory& memory) {
    if (threadIdx.x >= SIDE) return;
    float total = 0.0f;
#pragma unroll 8
    for (u32 feature = 0; feature < count; feature++) total += memory.weights[feature][threadIdx.x];
    memory.totals[threadIdx.x] = total;
}

// Each block has two phases. One steps the weights while the samples' flips are listed, and the other sums
// the stepped weights while the next block's step is prepared.
DEVICE void pass_over_flips(const Job& job, const Pass& pass, SweepMemory& memory) {
    const u32 quad = threadIdx.x % QUADS, first_line = threadIdx.x / QUADS, listed_line = threadIdx.x % SIDE;
    const Flips* spent = pass.steps ? pass.spent<Flips>(job) : nullptr;
    const Flips* fresh = pass.forwards ? pass.fresh<Flips>(job) : nullptr;
    const u32 spent_samples = size_of_part(pass.spent_group, job.samples);
    Row* tile = job.tile(pass.tile);

    float4 preactivations[LINES];
#pragma unroll
    for (u32 i = 0; i < LINES; i++) preactivations[i] = tile[job.d].quad(quad);
    if (pass.steps) {
        prepare_step(spent[0].by_feature[listed_line], spent[0].negative, true, spent_samples, memory);
        __syncthreads();
    }

    for (u32 index = 0; index < job.block_count; index++) {
        const Block block = job.blocks[index];
        Row* weights = tile + block.first;
        float4 held[LINES];
#pragma unroll
        for (u32 i = 0, line = first_line; i < LINES; i++, line += LINE_STRIDE) {
            held[i] = line < block.count ? weights[line].quad(quad) : splat(0.0f);
        }
        const u64 fresh_flips = pass.forwards ? fresh[index].by_sample[listed_line] : 0;
        if (pass.steps) {
            const float4 total = memory.lists.total_pull.quad(quad);
#pragma unroll
            for (u32 i = 0, line = first_line; i < LINES; i++, line += LINE_STRIDE) {
                if (line >= block.count) continue;
                const float4 flipped = sum_of_listed(memory.pulls, memory.lists.by_feature[line]);
                weights[line].quad(quad) = held[i] =
                    fused(block.polarity, fused(-2.0f, flipped, total), held[i]);
            }
        }
        if (pass.forwards) {
#pragma unroll
            for (u32 i = 0, line = first_line; i < LINES; i++, line += LINE_STRIDE) {
                if (line < block.count) memory.weights[line].quad(quad) = held[i];
            }
            list_flips(memory.lists.by_sample, fresh_flips);
        }
        __syncthreads();

        const bool steps_next = pass.steps && index + 1 < job.block_count;
        const u64 next_flips = steps_next ? spent[index + 1].by_feature[listed_line] : 0;
        const u64 changed = steps_next ? spent[index + 1].negative ^ spent[index].negative : 0;
        const u64 negative = pass.forwards ? fresh[index].negative : 0;
        if (pass.forwards) {
            total_weights(block.count, memory);
#pragma unroll
            for (u32 i = 0, line = first_line; i < LINES; i++, line += LINE_STRIDE) {
                held[i] = sum_of_listed(memory.weights, memory.lists.by_sample[line]);
            }
        }
        if (steps_next) prepare_step(next_flips, changed, false, spent_samples, memory);
        __syncthreads();

        if (!pass.forwards) continue;
        const float4 total = memory.totals.quad(quad);
#pragma unroll
        for (u32 i = 0, line = first_line; i < LINES; i++, line += LINE_STRIDE) {
            const float sign = block.polarity * sign_at(negative, line);
            preactivations[i] = fused(sign, fused(-2.0f, held[i], total), preactivations[i]);
        }
    }

    if (!pass.forwards) return;
    Row* out = pass.preactivations(job);
#pragma unroll
    for (u32 i = 0; i < LINES; i++) out[first_line + i * LINE_STRIDE].quad(quad) = preactivations[i];
}
