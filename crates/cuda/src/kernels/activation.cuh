// The hidden units' nonlinearity σ and its slope.
#pragma once

#include "normal.cuh"

// A comparison, because `fmaxf` would drop a NaN.
DEVICE float relu(float z) { return z <= 0.0f ? 0.0f : z; }

// eˣ - 1 for x from 0 to 88, as 2ⁿ·eʳ - 1 with r within ±½ ln 2.
DEVICE float exp_minus_one(float x) {
    const float tail[] = {1.0f / 2, 1.0f / 6, 1.0f / 24, 1.0f / 120, 1.0f / 720, 1.0f / 5040};
    // A sum with this is rounded to a whole number, whose last bits are the exponent field of 2ⁿ.
    constexpr float ROUNDER = (1 << 23) + 127;
    const float rounded = fmaf(x, 1.44269504088896341f, ROUNDER);
    const float scale = __uint_as_float(__float_as_uint(rounded) << 23);
    const float rest = fmaf(rounded - ROUNDER, -LN_2, x);
    return fmaf(scale, fmaf(rest * rest, series(tail, rest), rest), scale - 1.0f);
}

DEVICE float hyperbolic_tangent(float z) {
    constexpr float SATURATES = 10.0f;
    const float grown = exp_minus_one(2.0f * (fabsf(z) > SATURATES ? SATURATES : fabsf(z)));
    return copysignf(grown / (grown + 2.0f), z);
}

DEVICE float polynomial(const float* coefficients, u32 terms, float z) {
    float sum = 0.0f;
#pragma unroll 1
    for (u32 term = terms; term > 0; term--) sum = fmaf(sum, z, coefficients[term - 1]);
    return sum;
}

// σ(z) for any activation but ReLU, which its callers treat apart.
DEVICE float smooth_value(const Job& job, float z) {
    return job.activation == TANH ? hyperbolic_tangent(z) : polynomial(&job.polynomial[0], job.terms, z);
}

// σ′(z), given the `value` σ(z).
DEVICE float smooth_slope(const Job& job, float z, float value) {
    if (job.activation == TANH) return fmaf(value, -value, 1.0f);
    return polynomial(&job.polynomial[job.terms], job.terms - 1, z);
}
