// A pass under the models whose features are floats: two dense products for each block, held in registers.
#pragma once

#include "pass.cuh"

// The eight neighbouring lines and the quad that a thread holds. Neighbouring threads share a quad, and
// threads two apart share lines, so that shared memory serves each load of a warp in two cycles, not four.
DEVICE u32 own_first_line() { return (threadIdx.x / 32 * 2 + threadIdx.x % 2) * LINES; }
DEVICE u32 own_quad() { return threadIdx.x / 2 % QUADS; }

// sums[line] += Σₖ factors[k][line]·rows[k], in ascending k.
DEVICE void add_product(float4 (&sums)[LINES], const Row* factors, const Row* rows, u32 count) {
#pragma unroll 4
    for (u32 k = 0; k < count; k++) {
        const float4 row = rows[k].quad(own_quad());
#pragma unroll
        for (u32 i = 0; i < LINES; i += 4) {
            const float4 four = factors[k].quad((own_first_line() + i) / 4);
            sums[i] = fused(four.x, row, sums[i]);
            sums[i + 1] = fused(four.y, row, sums[i + 1]);
            sums[i + 2] = fused(four.z, row, sums[i + 2]);
            sums[i + 3] = fused(four.w, row, sums[i + 3]);
        }
    }
}

// The sums of the engine's tabled step. With v = pull·feature, the engine looks up v₀ ± v₁ ± v₂ ± v₃ for four
// samples, and adds that with a sign. Here a look-up would cost as much as four multiply-adds, so the entry
// is computed. In each four rows, `features` starts with v₀, and `choices` is the sign and then ±pull.
DEVICE void add_table_entries(float4 (&sums)[LINES], const Row* features, const Row* choices, u32 samples) {
#pragma unroll 1
    for (u32 k = 0; k < samples; k += TABLE_SAMPLES) {
        float4 choice[TABLE_SAMPLES];
#pragma unroll
        for (u32 j = 0; j < TABLE_SAMPLES; j++) choice[j] = choices[k + j].quad(own_quad());
        const auto add_entry = [&](float4& sum, float v0, float x1, float x2, float x3) {
            const float4 entry = fused(x3, choice[3], fused(x2, choice[2], fused(x1, choice[1], splat(v0))));
            sum = fused(choice[0], entry, sum);
        };
#pragma unroll
        for (u32 i = 0; i < LINES; i += 4) {
            float4 x[TABLE_SAMPLES];
#pragma unroll
            for (u32 j = 0; j < TABLE_SAMPLES; j++) x[j] = features[k + j].quad((own_first_line() + i) / 4);
            add_entry(sums[i], x[0].x, x[1].x, x[2].x, x[3].x);
            add_entry(sums[i + 1], x[0].y, x[1].y, x[2].y, x[3].y);
            add_entry(sums[i + 2], x[0].z, x[1].z, x[2].z, x[3].z);
            add_entry(sums[i + 3], x[0].w, x[1].w, x[2].w, x[3].w);
        }
    }
}

// Adds to `total` this thread's feature's v₀ + v₁ + v₂ + v₃ for each four samples.
DEVICE float add_table_totals(float total, const Row* features, const Row& pulls, u32 samples) {
#pragma unroll 4
    for (u32 k = 0; k < samples; k += TABLE_SAMPLES) {
        const float4 pull = pulls.quad(k / TABLE_SAMPLES);
        const auto x = [&](u32 j) { return features[k + j][threadIdx.x]; };
        total += fmaf(pull.w, x(3), fmaf(pull.z, x(2), fmaf(pull.y, x(1), x(0))));
    }
    return total;
}

// This thread's part of a block's step, summed over the groups up to the spent one. A sum runs through a
// whole batch before it is added to its weight, so it waits in `open_sums` between groups.
DEVICE void sum_step(float4 (&sums)[LINES], const Job& job, const Pass& pass, u32 index,
                     SweepMemory& memory) {
    const Block block = job.blocks[index];
    const u32 samples = size_of_part(pass.spent_group, job.samples), thread = threadIdx.x;
    const bool resumes = pass.spent_group > 0, pauses = !pass.ends_step(job);
    const u64 first_open = u64(pass.tile) * (job.d + job.block_count) + block.first + index;
    const auto open = [&](u32 line) -> Row& { return job.open_sums[first_open + line]; };

    Row* features = memory.weights;
    stage(features, pass.spent<Floats>(job)[index].by_sample, samples, [&](u32 row) {
        const bool is_v0 = job.is_tabled && row % TABLE_SAMPLES == 0;
        return is_v0 ? memory.output_pulls[row] : 1.0f;
    });
    __syncthreads();

    if (job.is_tabled && thread < SIDE) {
        const float earlier = resumes ? open(block.count)[thread] : 0.0f;
        memory.totals[thread] = add_table_totals(earlier, features, memory.output_pulls, samples);
        if (pauses) open(block.count)[thread] = memory.totals[thread];
    }
#pragma unroll
    for (u32 i = 0, line = own_first_line(); i < LINES; i++, line++) {
        sums[i] = resumes && line < block.count ? open(line).quad(own_quad()) : splat(0.0f);
    }
    if (own_first_line() >= block.count) return;
    if (job.is_tabled) {
        add_table_entries(sums, features, memory.pulls, samples);
    } else {
        add_product(sums, features, memory.pulls, samples);
    }
#pragma unroll
    for (u32 i = 0, line = own_first_line(); i < LINES; i++, line++) {
        if (pauses && line < block.count) open(line).quad(own_quad()) = sums[i];
    }
}

// A tabled step is half of a unit's output weight times the feature's total and the unit's signed entries.
DEVICE float4 stepped(float4 weights, float4 sum, u32 line, const Job& job, const SweepMemory& memory) {
    if (!job.is_tabled) return weights + sum;
    return fused(memory.halves.quad(own_quad()), sum + splat(memory.totals[line]), weights);
}

// Asks for the next block's weights and features, a line of the cache for each thread.
DEVICE void prefetch_block(const Job& job, const Pass& pass, u32 index) {
    const Block block = job.blocks[index];
    const u32 row = threadIdx.x / 2, half = threadIdx.x % 2 * (SIDE / 2);
    if (pass.steps) prefetch(&pass.spent<Floats>(job)[index].by_sample[row][half]);
    if (row >= block.count) return;
    if (pass.forwards) prefetch(&pass.fresh<Floats>(job)[index].by_feature[row][half]);
    prefetch(&job.tile(pass.tile)[block.first + row][half]);
}

DEVICE void pass_over_floats(const Job& job, const Pass& pass, SweepMemory& memory) {
    const u32 quad = own_quad(), first_line = own_first_line();
    const bool ends_step = pass.ends_step(job);
    Row* tile = job.tile(pass.tile);

    float4 preactivations[LINES];
#pragma unroll
    for (u32 i = 0; i < LINES; i++) preactivations[i] = tile[job.d].quad(quad);

    for (u32 index = 0; index < job.block_count; index++) {
        const Block block = job.blocks[index];
        if (index + 1 < job.block_count) prefetch_block(job, pass, index + 1);
        if (pass.forwards) stage(memory.features, pass.fresh<Floats>(job)[index].by_feature, block.count);
        float4 sums[LINES] = {};
        if (pass.steps) sum_step(sums, job, pass, index, memory);

        Row* weights = tile + block.first;
        const auto is_used = [&](u32 line) { return (ends_step || pass.forwards) && line < block.count; };
        float4 held[LINES];
#pragma unroll
        for (u32 i = 0, line = first_line; i < LINES; i++, line++) {
            held[i] = is_used(line) ? weights[line].quad(quad) : splat(0.0f);
        }
        __syncthreads();
#pragma unroll
        for (u32 i = 0, line = first_line; i < LINES; i++, line++) {
            if (!is_used(line)) continue;
            if (ends_step) weights[line].quad(quad) = held[i] = stepped(held[i], sums[i], line, job, memory);
            memory.weights[line].quad(quad) = held[i];
        }
        __syncthreads();

        if (!pass.forwards) continue;
        float4 products[LINES] = {};
        add_product(products, memory.features, memory.weights, block.count);
#pragma unroll
        for (u32 i = 0; i < LINES; i++) preactivations[i] = preactivations[i] + products[i];
        __syncthreads();
    }

    if (!pass.forwards) return;
    Row* out = pass.preactivations(job);
#pragma unroll
    for (u32 i = 0; i < LINES; i++) out[first_line + i].quad(quad) = preactivations[i];
}
