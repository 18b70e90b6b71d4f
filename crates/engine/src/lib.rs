//! Runs one trial, to the same bits on every CPU. It has no clock, I/O or threads of its own.
//!
//! - [`Replica`] is a trial in progress. It can be interrupted, saved and continued.
//! - [`Simd`] names an instruction set, and [`self_test`] checks that it gives the known answers.
//! - [`Offload`], [`Constants`] and [`Logbook`] let another device do the arithmetic of a trial.
//! - [`Weights`], [`SampleStream`] and [`Directions`] show what a trial learns, and from what.
//!
//! ```
//! use latentsweep_common::{Fact, Trial};
//! use latentsweep_engine::{Replica, Simd};
//!
//! let trial: Trial = "seed=0 d=30 delta=0.05 width=64 lr=0.1".parse()?;
//! let mut replica = Replica::new(&trial, Simd::fastest(), None);
//! let fact = replica.run(&mut || true);
//! assert!(matches!(fact, Some(Fact::Reached { loss, .. }) if loss < trial.cell.threshold));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `learners/` has a folder for each learner. They draw on `data/`,
//! `network/` and `kernels/`. `docs/internals/engine.md` gives the rules that keep the bits the same.

mod alignment;
mod bet;
mod checkpoint;
mod crew;
mod curve;
mod data;
mod inspect;
mod kernels;
mod learner;
mod learners;
mod logbook;
mod network;
mod objective;
mod pace;
mod replica;
mod self_test;
mod stream;
mod test_set;

pub use alignment::Directions;
pub use checkpoint::{CheckpointError, hand_on};
pub use crew::Crew;
pub use inspect::{SampleStream, Samples, Weights};
// Inside the engine, `Simd` is the trait that kernels are generic over.
pub use kernels::{Cpu as Simd, SimdError, TILE};
pub use learners::offload::{BlockConstants, Constants, Offload};
pub use logbook::{Due, Logbook};
pub use replica::Replica;
pub use self_test::{SelfTestError, self_test};
