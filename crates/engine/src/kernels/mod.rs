//! The inner loops, each written once for every instruction set.
//!
//! A vector's lanes are always different hidden units, so no sum's order depends on a vector's width.
//! Whatever a kernel calls is `#[inline(always)]`: only inlined code is compiled for the chosen set.

/// Evaluates `$body` with `$simd` bound to `$cpu`'s token, compiled for that instruction set.
macro_rules! dispatch {
    ($cpu:expr, |$simd:pat_param| $body:expr) => {
        dispatch!(@each $cpu, $simd, $body, Scalar, Avx2 on "x86_64", Avx512 on "x86_64", Neon on "aarch64")
    };
    (@each $cpu:expr, $simd:pat_param, $body:expr, $($set:ident $(on $arch:literal)?),*) => {
        match $cpu {
            $(
                $(#[cfg(target_arch = $arch)])?
                $crate::kernels::Cpu::$set(token) => pulp::Simd::vectorize(token, #[inline(always)] move || {
                    let $simd = token;
                    $body
                }),
            )*
        }
    };
}

pub(crate) mod bands;
pub(crate) mod dense;
pub(crate) mod moments;
pub(crate) mod nonlinear;
pub(crate) mod normal;
mod row;
pub(crate) mod sparse;
pub(crate) mod tables;
pub(crate) mod units;

pub(crate) use row::{Row, TILE};

use crate::simd::{Simd, SimdError};

/// Proof that this CPU has an instruction set. No kernel runs without it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cpu {
    Scalar(pulp::Scalar),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Cpu {
    pub(crate) fn new(simd: Simd) -> Result<Self, SimdError> {
        let detected = match simd {
            Simd::Scalar => Some(Self::Scalar(pulp::Scalar)),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            Simd::Neon => pulp::aarch64::Neon::try_new().map(Self::Neon),
            _ => None,
        };
        detected.ok_or(SimdError::Unavailable(simd))
    }

    #[cfg(test)]
    pub(crate) fn all() -> Vec<Self> {
        Simd::available().into_iter().map(|simd| Self::new(simd).unwrap()).collect()
    }

    #[cfg(test)]
    pub(crate) fn fastest() -> Self {
        Self::all().pop().unwrap()
    }
}
