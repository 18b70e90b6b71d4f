//! Trains many `sgd` trials at once on an NVIDIA card, to the very bits of the CPU engine.
//!
//! [`devices`] lists the cards, and [`Device::open`] gives a [`Card`] that has passed the known-answer test.
//! A [`Replica`] joins it, is trained a [`Card::turn`] at a time until it has an [`Ending`], and leaves.
//! Its checkpoints are the engine's. `docs/internals/cuda.md` explains the kernels.
//!
//! ```no_run
//! use latentsweep_cuda::{Replica, devices};
//!
//! let mut card = devices()?[0].open()?;
//! let replica = card.join(Replica::new(&"seed=0 d=150".parse()?))?;
//! let ending = loop {
//!     if let Some((_, ending)) = card.turn()?.pop() {
//!         break ending;
//!     }
//! };
//! println!("{ending:?} after {} steps", card.step(replica));
//! card.leave(replica);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod card;
mod device;
mod driver;
mod error;
mod job;
mod launcher;
mod layout;
mod resident;
mod self_test;
mod upload;

pub use card::{Card, ReplicaId};
pub use device::Device;
pub use driver::devices;
pub use error::{CardError, Version};
pub use latentsweep_engine::Offload as Replica;
pub use layout::device_bytes;
pub use resident::Ending;
