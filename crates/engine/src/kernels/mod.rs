//! The inner loops, each written once for every instruction set.
//!
//! A vector's lanes always belong to different sums, so no sum's order depends on a vector's width.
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

pub(crate) mod dense;
pub(crate) mod entries;
pub(crate) mod gram;
pub(crate) mod layers;
pub(crate) mod nonlinear;
pub(crate) mod normal;
mod row;
mod simd;
pub(crate) mod sparse;
pub(crate) mod tables;
mod transpose;
pub(crate) mod units;
pub(crate) mod updates;

pub(crate) use row::Row;
pub use row::TILE;
pub use simd::{Cpu, SimdError};
