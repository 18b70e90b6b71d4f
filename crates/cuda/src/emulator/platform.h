// As much of CUDA as the kernels use, for a C++ compiler. `mod.rs` runs the threads.
#pragma once

#include <math.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define DEVICE inline
#define __global__
#define __launch_bounds__(...)

using std::min;

struct alignas(16) float4 {
    float x, y, z, w;
};

struct Index {
    u32 x, y;
};

// One thread of a block. `mod.rs` declares the same struct.
struct Thread {
    Index index, block;
    void* shared;
    size_t shared_bytes;
    // Lets the other threads run until all have come to the barrier on this line of the source.
    void (*wait)(const void* coroutine, u32 line);
    const void* coroutine;
};

inline thread_local const Thread* running_thread;

inline void wait_at_barrier(u32 line) {
    const Thread* thread = running_thread;
    thread->wait(thread->coroutine, line);
    running_thread = thread;
}

#define threadIdx (running_thread->index)
#define blockIdx (running_thread->block)
#define __syncthreads() wait_at_barrier(__LINE__)

template <class Memory>
Memory& shared_memory() {
    if (sizeof(Memory) != running_thread->shared_bytes) {
        std::fprintf(stderr, "a kernel shares %zu bytes, and job.rs gives it another size\n", sizeof(Memory));
        std::abort();
    }
    return *static_cast<Memory*>(running_thread->shared);
}

template <class T>
struct Global {
    T* items;

    T& operator[](u64 index) const { return items[index]; }
};

inline void prefetch(const void*) {}

inline int __popc(u32 bits) { return __builtin_popcount(bits); }
inline int __popcll(u64 bits) { return __builtin_popcountll(bits); }
inline int __ffs(u32 bits) { return __builtin_ffs(bits); }

// Each of the four low digits of `selector` picks a byte of `high` and `low`.
inline u32 __byte_perm(u32 low, u32 high, u32 selector) {
    const auto byte = [&](u32 place) {
        return u32(u8((u64(high) << 32 | low) >> 8 * (selector >> 4 * place & 7)));
    };
    return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

inline u32 __float_as_uint(float value) {
    u32 bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline float __uint_as_float(u32 bits) {
    float value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}
