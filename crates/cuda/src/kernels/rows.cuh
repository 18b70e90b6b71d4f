// The unit of storage, a row, and the part of one that a thread holds, a quad.
#pragma once

#include "platform.cuh"

// The most units in a tile, features in a block and samples in a group. The engine cuts all three alike.
constexpr u32 SIDE = 64;
constexpr u32 QUADS = SIDE / 4;

struct alignas(16) Row {
    float values[SIDE];

    DEVICE float& operator[](u32 index) { return values[index]; }
    DEVICE const float& operator[](u32 index) const { return values[index]; }
    DEVICE float4& quad(u32 index) { return reinterpret_cast<float4*>(values)[index]; }
    DEVICE float4 quad(u32 index) const { return reinterpret_cast<const float4*>(values)[index]; }
};

// How many tiles, blocks or groups hold `count` things.
DEVICE u32 parts_of(u32 count) { return (count + SIDE - 1) / SIDE; }

// How many of `count` things are in one of those parts.
DEVICE u32 size_of_part(u32 part, u32 count) { return min(SIDE, count - part * SIDE); }

DEVICE float4 splat(float value) { return {value, value, value, value}; }

DEVICE float4 operator+(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }

DEVICE float4 operator*(float a, float4 b) { return {a * b.x, a * b.y, a * b.z, a * b.w}; }

// a·b + c, rounded once.
DEVICE float4 fused(float4 a, float4 b, float4 c) {
    return {fmaf(a.x, b.x, c.x), fmaf(a.y, b.y, c.y), fmaf(a.z, b.z, c.z), fmaf(a.w, b.w, c.w)};
}

DEVICE float4 fused(float a, float4 b, float4 c) { return fused(splat(a), b, c); }

// -1 if bit `index` is set, and else 1.
DEVICE float sign_at(u64 bits, u32 index) { return bits >> index & 1 ? -1.0f : 1.0f; }

// A polynomial at `x`, by Horner's rule on coefficients that start with the lowest.
template <u32 TERMS>
DEVICE float series(const float (&coefficients)[TERMS], float x) {
    float sum = coefficients[TERMS - 1];
#pragma unroll
    for (u32 term = TERMS - 1; term > 0; term--) sum = fmaf(sum, x, coefficients[term - 1]);
    return sum;
}
