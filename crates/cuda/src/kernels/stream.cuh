// The engine's random streams. ChaCha8 can start anywhere, so a block's threads make a stretch together.
#pragma once

#include "job.cuh"

constexpr u32 DRAW_THREADS = 128;
constexpr u32 CHACHA_WORDS = 16;

// The most words in a stretch: a value for each sample and feature of a block, and one more run of them.
constexpr u32 STRETCH_WORDS = SIDE * SIDE + SIDE;

// Room for a stretch that starts within one of ChaCha's blocks.
struct StretchMemory {
    u32 words[(STRETCH_WORDS / SIDE + 1) * (SIDE + 1)];

    // A gap after every 64 words puts the words of a column in different banks.
    DEVICE u32& operator[](u32 index) { return words[index + index / SIDE]; }
};

// Consecutive words of a stream.
struct Stretch {
    StretchMemory& memory;
    u32 offset;

    DEVICE u32& operator[](u32 index) const { return memory[offset + index]; }
};

DEVICE u32 rotated(u32 word, u32 bits) { return word << bits | word >> (32 - bits); }

DEVICE void quarter_round(u32& a, u32& b, u32& c, u32& d) {
    a += b, d = rotated(d ^ a, 16);
    c += d, b = rotated(b ^ c, 12);
    a += b, d = rotated(d ^ a, 8);
    c += d, b = rotated(b ^ c, 7);
}

// The stream of one batch.
struct Stream {
    u64 seed;
    Purpose purpose;
    u64 index;

    DEVICE void chacha_block(u32 counter, u32 (&x)[CHACHA_WORDS]) const {
        // ChaCha's four constants, the key's eight words, the place in the stream and the stream's number.
        u32 start[CHACHA_WORDS] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
        start[4] = u32(seed), start[5] = u32(seed >> 32), start[6] = purpose;
        start[12] = counter, start[14] = u32(index), start[15] = u32(index >> 32);
#pragma unroll
        for (u32 i = 0; i < CHACHA_WORDS; i++) x[i] = start[i];
#pragma unroll 1
        for (u32 round = 0; round < 8; round += 2) {
#pragma unroll
            for (u32 i = 0; i < 4; i++) quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
            }
        }
#pragma unroll
        for (u32 i = 0; i < CHACHA_WORDS; i++) x[i] += start[i];
    }

    // Makes `count` words from `first` on. Every thread calls it, and it is a barrier before and after.
    DEVICE Stretch stretch(u32 first, u32 count, StretchMemory& memory) const {
        const u32 offset = first % CHACHA_WORDS;
        __syncthreads();
        for (u32 block = threadIdx.x; block * CHACHA_WORDS < offset + count; block += DRAW_THREADS) {
            u32 words[CHACHA_WORDS];
            chacha_block(first / CHACHA_WORDS + block, words);
#pragma unroll
            for (u32 i = 0; i < CHACHA_WORDS; i++) memory[block * CHACHA_WORDS + i] = words[i];
        }
        __syncthreads();
        return {memory, offset};
    }
};

// One of 2²⁴ evenly spaced values in (-1, 1).
DEVICE float symmetric_uniform(u32 word) { return float(int(word) >> 7 | 1) * 0x1p-24f; }
