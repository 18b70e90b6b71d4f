//! What another device needs to run `sgd` with this engine's bits.
//!
//! The device does the arithmetic on the network. It is given the [`Constants`], and a [`Logbook`]
//! turns its losses into checks, a curve, a fact and checkpoints.

use std::ops::Range;

use latentsweep_common::Trial;

use crate::checkpoint::{self, CheckpointError};
use crate::data::{Odds, Sampler};
use crate::logbook::Logbook;
use crate::network::{ActivationFn, Network};

/// The constants that the engine derives from a trial.
pub struct Constants {
    pub blocks: Vec<BlockConstants>,
    /// The mean and the deviation of each feature's noise.
    pub moments: Vec<[f32; 2]>,
    /// The coefficients of σ and of σ′, lowest first, if σ is a polynomial.
    pub polynomial: Option<[Vec<f32>; 2]>,
    /// Whether the input weights are stepped from tables of partial sums, which rounds differently.
    pub is_tabled: bool,
}

/// Neighbouring features of one cluster, at most 64.
pub struct BlockConstants {
    pub features: Range<usize>,
    pub cluster: usize,
    /// Under `bsc`, -1 if a feature is the opposite of its bit unless it flips, and else 1.
    pub polarity: f32,
    /// Under `bsc`, bit j of word k is binary digit k of feature j's chance to flip.
    pub digits: Vec<u64>,
}

impl Constants {
    pub fn of(trial: &Trial) -> Self {
        let sampler = Sampler::new(trial);
        let blocks = sampler.blocks().iter().map(|block| {
            let Odds { polarity, digits, precision, .. } = Odds::of(&sampler.moments, block);
            let (features, cluster) = (block.features.clone(), block.cluster);
            BlockConstants { features, cluster, polarity, digits: digits[..precision].to_vec() }
        });
        Self {
            blocks: blocks.collect(),
            moments: sampler
                .moments
                .means
                .iter()
                .zip(&sampler.moments.deviations)
                .map(|(&m, &d)| [m as f32, d])
                .collect(),
            polynomial: match ActivationFn::new(trial) {
                ActivationFn::Polynomial { value, slope } => Some([value, slope]),
                ActivationFn::Relu | ActivationFn::Tanh => None,
            },
            is_tabled: trial.cell.steps_from_tables(),
        }
    }
}

/// Parameters pass in and out in the order of a checkpoint: for each tile of up to 64 units, `d` rows of input
/// weights, the biases and the output weights; last, the output bias.
impl Logbook {
    /// That of a new trial, and the parameters that it starts from.
    pub fn new(trial: &Trial) -> (Self, Vec<f32>) {
        Self::with_parameters(trial, None).expect("only a checkpoint can be refused")
    }

    /// The same from a checkpoint, whichever device made it.
    pub fn restore(trial: &Trial, bytes: &[u8]) -> Result<(Self, Vec<f32>), CheckpointError> {
        Self::with_parameters(trial, Some(bytes))
    }

    fn with_parameters(
        trial: &Trial,
        checkpoint: Option<&[u8]>,
    ) -> Result<(Self, Vec<f32>), CheckpointError> {
        let (logbook, saved) = Self::open(trial, checkpoint)?;
        let network = saved.map_or_else(|| Ok(Network::initial(trial)), |saved| saved.network(trial))?;
        Ok((logbook, network.parameters().collect()))
    }

    /// The bytes that [`crate::Replica::restore`] and [`Self::restore`] continue from.
    pub fn checkpoint(&self, parameters: &[f32]) -> Vec<u8> {
        checkpoint::encode(&self.trial, &self.state, &[], |put| parameters.iter().copied().for_each(put))
    }
}
