// Standard normal values by the Box-Muller transform, with the engine's series.
#pragma once

#include "stream.cuh"

constexpr float LN_2 = 0.693147180559945309f;

// For positive normal `x`, as mantissa·2^exponent with the mantissa in [√½, √2).
DEVICE float logarithm(float x) {
    const float atanh_over_x[] = {1.0f, 1.0f / 3, 1.0f / 5, 1.0f / 7, 1.0f / 9};
    const u32 bits = __float_as_uint(x);
    const int exponent = int(bits - __float_as_uint(0.707106781186547524f)) >> 23;
    const float mantissa = __uint_as_float(bits - (u32(exponent) << 23));
    const float ratio = (mantissa - 1.0f) / (mantissa + 1.0f);
    return fmaf(float(exponent), LN_2, 2.0f * ratio * series(atanh_over_x, ratio * ratio));
}

// Replaces two random words with the bits of two independent values.
DEVICE void box_muller(u32& radius_word, u32& angle_word) {
    const float sine_over_x[] = {1.0f, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880, -1.0f / 39916800};
    const float cosine[] = {
        1.0f, -1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320, -1.0f / 3628800, 1.0f / 479001600,
    };
    const float uniform = (float(int(radius_word >> 1)) + 0.5f) * 0x1p-31f;
    // The angle covers half the circle, and a spare bit picks the half.
    const float radius = copysignf(sqrtf(-2.0f * logarithm(uniform)), __uint_as_float(radius_word << 31));
    const float angle = 1.57079632679489662f * symmetric_uniform(angle_word);
    radius_word = __float_as_uint(radius * series(cosine, angle * angle));
    angle_word = __float_as_uint(radius * angle * series(sine_over_x, angle * angle));
}
