// The three kernels that train networks on a card, to the bits of the CPU engine.
//
// `draw` makes batches of samples. `sweep` steps the weights on one batch and puts the next through them.
// `score` sums across units, which gives that batch's loss and the pulls for the next `sweep`.
//
// Every sum keeps the engine's order, and a product is fused with an addition only where `fmaf` says so.
// Blocks of threads never wait for each other, and no two blocks of a launch write the same memory.
//
// Run `crates/cuda/compile-kernels` after any change, and commit `kernels.ptx`.

#include "draw.cuh"
#include "score.cuh"
#include "sweep.cuh"

// Block (x, y) draws batch y of job x.
extern "C" __global__ void __launch_bounds__(DRAW_THREADS)
    draw(const Job* __restrict__ jobs, const JobTile*, u32) {
    const Job& job = jobs[blockIdx.x];
    if (blockIdx.y < job.batches) draw_batch(job, blockIdx.y, shared_memory<DrawMemory>());
}

// Block (x, y) takes tile x through batch `round` + y. Training has a launch for each round, and a test has
// a y for each slice.
extern "C" __global__ void __launch_bounds__(SWEEP_THREADS, SWEEPS_PER_MULTIPROCESSOR)
    sweep(const Job* __restrict__ jobs, const JobTile* __restrict__ tiles, u32 round) {
    const JobTile tile = tiles[blockIdx.x];
    sweep_tile(jobs[tile.job], tile.index, round + blockIdx.y, shared_memory<SweepMemory>());
}

// Block (x, y) scores batch `round` + y of job x.
extern "C" __global__ void __launch_bounds__(SCORE_THREADS, SCORES_PER_MULTIPROCESSOR)
    score(const Job* __restrict__ jobs, const JobTile*, u32 round) {
    const Job& job = jobs[blockIdx.x];
    if (round + blockIdx.y < job.batches) score_batch(job, round + blockIdx.y, shared_memory<ScoreMemory>());
}
