//! What another device needs to run `sgd` with this engine's bits.
//!
//! The device does the arithmetic on the network. It is given the [`Constants`], and a [`Logbook`]
//! turns its losses into checks, a curve, a fact and checkpoints.

use bytemuck::{Pod, Zeroable};
use latentsweep_common::Trial;

use crate::checkpoint::CheckpointError;
use crate::data::{Odds, Sampler};
use crate::kernels::{Cpu, Row};
use crate::logbook::Logbook;
use crate::network::{ActivationFn, Architecture, Network};

/// The constants that the engine derives from a trial.
pub struct Constants {
    pub blocks: Vec<BlockConstants>,
    /// Under `bsc`, bit j of a block's word k is binary digit k of its feature j's chance to flip.
    pub digits: Vec<u64>,
    /// The mean and the deviation of each feature's noise.
    pub moments: Vec<[f32; 2]>,
    /// The coefficients of σ and of σ′, lowest first. They are empty unless σ is a polynomial.
    pub polynomial: [Vec<f32>; 2],
}

/// Up to 64 neighbouring features of one cluster, laid out as the GPU's kernels read them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BlockConstants {
    first: u32,
    count: u32,
    cluster: u32,
    /// The block's words of [`Constants::digits`].
    first_digit: u32,
    digit_count: u32,
    /// Under `bsc`, the sign of a feature that does not flip, if its latent is 1.
    polarity: f32,
}

impl Constants {
    pub fn of(trial: &Trial) -> Self {
        let Sampler { blocks, moments, .. } = &*Sampler::new(Cpu::SCALAR, trial);
        let mut digits = Vec::new();
        let blocks = blocks.iter().map(|block| {
            let (odds, first_digit) = (Odds::of(moments, block), digits.len() as u32);
            digits.extend(&odds.digits[..odds.precision]);
            BlockConstants {
                first: block.features.start as u32,
                count: block.features.len() as u32,
                cluster: block.cluster as u32,
                first_digit,
                digit_count: odds.precision as u32,
                polarity: odds.polarity,
            }
        });
        let pairs = moments.means.iter().zip(&moments.deviations);
        let moments = pairs.map(|(&mean, &deviation)| [mean as f32, deviation]).collect();
        let polynomial = match ActivationFn::new(trial) {
            ActivationFn::Polynomial { value, slope } => [value, slope],
            ActivationFn::Relu | ActivationFn::Tanh => Default::default(),
        };
        Self { blocks: blocks.collect(), digits, moments, polynomial }
    }
}

/// A trial that is ready to move to a device. It takes some milliseconds to make, which any thread may spend.
pub struct Offload {
    pub logbook: Logbook,
    network: Network,
}

impl Offload {
    pub fn new(trial: &Trial) -> Self {
        Self { logbook: Logbook::new(trial), network: Network::initial(trial) }
    }

    /// Continues from a checkpoint of the same trial, whichever device made it.
    pub fn restore(trial: &Trial, checkpoint: &[u8]) -> Result<Self, CheckpointError> {
        let mut logbook = Logbook::new(trial);
        let network = logbook.restore(checkpoint)?.network(trial)?;
        Ok(Self { logbook, network })
    }

    /// Rows of 64 floats. Each tile has `d` of input weights, then its biases and its output weights. The last row
    /// starts with the output bias.
    pub fn network(&self) -> &[u8] {
        bytemuck::cast_slice(&self.network.rows)
    }
}

impl Logbook {
    /// A checkpoint that any device can continue from. `read` fetches the [`Offload::network`] as it now stands.
    pub fn checkpoint<E>(&self, read: impl FnOnce(&mut [u8]) -> Result<(), E>) -> Result<Vec<u8>, E> {
        let shape = Architecture::of(&self.trial.cell);
        let mut rows = vec![Row::ZERO; shape.rows()];
        read(bytemuck::cast_slice_mut(&mut rows))?;
        Ok(self.encode(&[], |put| shape.values(&rows).for_each(put)))
    }
}
