//! data models, trainers and SIMD kernels
