//! What a [`crate::Replica`] needs of a learner.
//!
//! A learner on synthetic data implements the smaller [`crate::online::Learner`], and gets the rest from there.

use latentsweep_common::{Cell, CurvePoint, Fact, LabelledRows, Metrics, Trial};

use crate::checkpoint::CheckpointError;
use crate::footprint::Footprint;
use crate::kernels::Cpu;
use crate::network::Network;

/// One trial in progress. [`crate::Replica`] documents the methods that it passes on.
pub(crate) trait Training: Send {
    /// Starts afresh, or from a `checkpoint`. A trial that uses a dataset is given its `data`.
    fn start(
        cpu: Cpu,
        trial: &Trial,
        data: Option<&dyn LabelledRows>,
        checkpoint: Option<&[u8]>,
    ) -> Result<Self, CheckpointError>
    where
        Self: Sized;

    fn footprint(cell: &Cell) -> Footprint
    where
        Self: Sized;

    /// Tiny trials that between them reach every kernel that the learner uses.
    fn known_answers() -> &'static [KnownAnswer]
    where
        Self: Sized;

    fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact>;

    fn steps(&self) -> u64;

    fn samples(&self) -> u64;

    fn curve(&self) -> &[CurvePoint];

    fn checkpoint(&self) -> Vec<u8>;

    fn metrics(&self) -> Metrics {
        Metrics::default()
    }

    /// The network that it trains, if that has a single output.
    fn network(&self) -> Option<&Network> {
        None
    }
}

/// A trial's settings, without its trainer, seed and data, and how it ends. A change of an answer is a change of
/// `NUMERICS`.
pub(crate) type KnownAnswer = (&'static str, Answer);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Answer {
    /// It reaches its threshold after so many samples, with this loss.
    Reached(u64, f64),
    /// The checksum of its last checkpoint, for a result that would hide small errors.
    State(u64),
}
