// One tile's share of a round: its step on the batch that was scored last, and the next batch's
// preactivations.
#pragma once

#include "activation.cuh"
#include "flips.cuh"
#include "floats.cuh"

// What one unit's bias and output weight will be stepped by, summed over the groups so far.
struct UnitSteps {
    float bias, output_weight;
};

// Turns this thread's column of preactivations into pulls, or for a tabled step into the unit's choices.
DEVICE void backpropagate_relu(UnitSteps& steps, float weight, u32 samples, bool is_tabled,
                               SweepMemory& memory) {
    bool first_is_closed = false;
#pragma unroll 8
    for (u32 sample = 0; sample < samples; sample++) {
        float& value = memory.pulls[sample][threadIdx.x];
        const float z = value, pull = memory.output_pulls[sample];
        const bool is_closed = z <= 0.0f, is_first = sample % TABLE_SAMPLES == 0;
        const float sloped = is_closed ? 0.0f : pull, hidden_pull = sloped * weight;
        steps.output_weight = fmaf(sloped, z, steps.output_weight);
        steps.bias += hidden_pull;

        if (is_first) first_is_closed = is_closed;
        const float choice =
            is_first ? sign_at(is_closed, 0) : sign_at(is_closed != first_is_closed, 0) * pull;
        value = is_tabled ? choice : hidden_pull;
    }
}

// Turns this thread's column of preactivations into pulls.
DEVICE void backpropagate_smooth(UnitSteps& steps, float weight, u32 samples, const Job& job,
                                 SweepMemory& memory) {
#pragma unroll 1
    for (u32 sample = 0; sample < samples; sample++) {
        float& value = memory.pulls[sample][threadIdx.x];
        const float z = value, pull = memory.output_pulls[sample], activation = smooth_value(job, z);
        value = pull * smooth_slope(job, z, activation) * weight;
        steps.output_weight = fmaf(pull, activation, steps.output_weight);
        steps.bias += value;
    }
}

// Fills `memory.pulls` for the spent group, with a thread for each unit. After the batch's last group it
// steps the biases and the output weights.
DEVICE void backpropagate(UnitSteps& steps, const Job& job, const Pass& pass, SweepMemory& memory) {
    const u32 unit = threadIdx.x, group = pass.spent_group, samples = size_of_part(group, job.samples);
    Row &biases = job.tile(pass.tile)[job.d], &output_weights = job.tile(pass.tile)[job.d + 1];
    const float bias = biases[unit % SIDE], weight = output_weights[unit % SIDE];
    const float pull = unit < samples ? job.pulls[group * SIDE + unit] : 0.0f;
    stage(memory.pulls, job.preactivations_of(pass.batch - 1, group) + pass.tile * SIDE, samples);
    if (unit < SIDE) memory.output_pulls[unit] = pull, memory.halves[unit] = weight * 0.5f;
    __syncthreads();

    if (unit < SIDE) {
        if (job.activation == RELU) {
            backpropagate_relu(steps, weight, samples, job.is_tabled, memory);
        } else {
            backpropagate_smooth(steps, weight, samples, job, memory);
        }
        if (pass.ends_step(job)) {
            biases[unit] = bias + steps.bias;
            // The units that pad the last tile must add nothing to the output, even where σ(0) is not 0.
            output_weights[unit] =
                unit < size_of_part(pass.tile, job.width) ? weight + steps.output_weight : 0.0f;
        }
    }
    __syncthreads();
}

// Training steps on the batch before `batch`, if the job has one, and then puts `batch` forward, if the job
// has that. The last spent group and the first fresh group share a pass, so a batch of up to 64 takes only
// one.
DEVICE void sweep_tile(const Job& job, u32 tile, u32 batch, SweepMemory& memory) {
    const bool steps = job.purpose == TRAINING && batch > 0, forwards = batch < job.batches;
    const u32 last_group = parts_of(job.samples) - 1;
    const u32 first = steps ? 0 : last_group, last = forwards ? 2 * last_group : last_group;
    if (!steps && !forwards) return;

    UnitSteps unit_steps = {0.0f, 0.0f};
    for (u32 number = first; number <= last; number++) {
        Pass pass;
        pass.tile = tile;
        pass.batch = batch;
        pass.steps = steps && number <= last_group;
        pass.forwards = forwards && number >= last_group;
        pass.spent_group = min(number, last_group);
        pass.fresh_group = number - pass.spent_group;
        if (pass.steps) backpropagate(unit_steps, job, pass, memory);
        if (job.model == BSC) {
            pass_over_flips(job, pass, memory);
        } else {
            pass_over_floats(job, pass, memory);
        }
    }
}
