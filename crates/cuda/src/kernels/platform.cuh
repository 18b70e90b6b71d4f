// The few things that the kernels need beyond C++.
#pragma once

using u8 = unsigned char;
using u32 = unsigned int;
using u64 = unsigned long long;

#define DEVICE __device__ __forceinline__

// The memory that a block's threads share. `job.rs` gives each launch the size of its `Memory`.
template <class Memory>
DEVICE Memory& shared_memory() {
    extern __shared__ float4 bytes[];
    return *reinterpret_cast<Memory*>(bytes);
}

// An array on the card. Unless the compiler is told where it lies, it uses slower, generic loads and stores.
template <class T>
struct Global {
    T* items;

    DEVICE T& operator[](u64 index) const {
        __builtin_assume(__isGlobal(items));
        return items[index];
    }
};

// Starts to bring 128 bytes into the second-level cache.
DEVICE void prefetch(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
}
