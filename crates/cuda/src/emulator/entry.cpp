// The kernels' own source, compiled for the CPU.

#include "../kernels/kernels.cu"

// Runs one thread of a kernel to its end. The kernels are numbered as in `job.rs`.
extern "C" void run_emulated_thread(u32 kernel, const Thread* thread, const Job* jobs, const JobTile* tiles,
                                    u32 round) {
    constexpr decltype(&draw) KERNELS[] = {draw, sweep, score};
    running_thread = thread;
    KERNELS[kernel](jobs, tiles, round);
}
