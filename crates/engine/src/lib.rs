//! Runs one trial, to the same bits on every CPU. It has no clock, threads or I/O.
//!
//! Start at [`Replica`]. `docs/internals/engine.md` gives the rules that keep the bits the same.

mod activation;
mod adam;
mod check;
mod checkpoint;
mod clustering;
mod curve;
mod data;
mod init;
mod inspect;
mod joint;
mod kernels;
mod layerwise;
mod learner;
mod made_up;
mod network;
mod online;
mod pace;
#[cfg(test)]
mod reference;
mod replica;
mod self_test;
mod sgd;
mod simd;
mod stream;
mod tabled;

pub use checkpoint::CheckpointError;
pub use inspect::{Samples, Weights};
pub use replica::Replica;
pub use self_test::{SelfTestError, self_test};
pub use simd::{Simd, SimdError};
