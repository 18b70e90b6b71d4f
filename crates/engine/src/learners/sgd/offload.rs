//! What another device needs to run `sgd` with this engine's bits.
//!
//! The device does the arithmetic on the network. A [`Recipe`] gives it the constants, and a [`Logbook`]
//! turns its losses into checks, a curve, a fact and checkpoints.

use std::ops::Range;

use latentsweep_common::{CurvePoint, Fact, Trial};

use super::tabled::TabledUpdate;
use crate::check::{Checker, Progress, Score};
use crate::checkpoint::{self, CheckpointError, State};
use crate::data::{Odds, SLICE_SAMPLES, Source};
use crate::network::{ActivationFn, Network};
use crate::pace::Pace;

/// The constants that the engine derives from a trial.
pub struct Recipe {
    pub blocks: Vec<BlockRecipe>,
    /// The mean and the deviation of each feature's noise.
    pub moments: Vec<[f32; 2]>,
    /// The coefficients of σ and of σ′, lowest first, if σ is a polynomial.
    pub polynomial: Option<[Vec<f32>; 2]>,
    /// Whether the input weights are stepped from tables of partial sums, which rounds differently.
    pub is_tabled: bool,
}

/// Neighbouring features of one cluster, at most 64.
pub struct BlockRecipe {
    pub features: Range<usize>,
    pub cluster: usize,
    /// Under `bsc`, -1 if a feature is the opposite of its bit unless it flips, and else 1.
    pub polarity: f32,
    /// Under `bsc`, bit j of word k is binary digit k of feature j's chance to flip.
    pub digits: Vec<u64>,
}

/// All of a trial's state but its parameters. Those pass in and out in the order of a checkpoint: for each
/// tile of up to 64 units, `d` rows of input weights, the biases and the output weights; last, the output bias.
pub struct Logbook {
    trial: Trial,
    checker: Checker,
    state: State,
    /// The check under way. It stays out of checkpoints, since a CPU may score the test set in another order.
    check: Progress,
}

/// What a trial needs next.
#[derive(Clone, Debug, PartialEq)]
pub enum Due {
    /// The losses of the training batches with these indices, each taken before its step.
    Steps(Range<u64>),
    /// The squared errors on these slices of the test set, until the check has a verdict.
    Slices(Range<u64>),
    /// Nothing, since the budget is spent.
    Nothing(Fact),
}

impl Recipe {
    pub fn of(trial: &Trial) -> Self {
        let source = Source::new(trial);
        let blocks = source.blocks().iter().map(|block| {
            let Odds { polarity, digits, precision, .. } = Odds::of(&source, block);
            let (features, cluster) = (block.features.clone(), block.cluster);
            BlockRecipe { features, cluster, polarity, digits: digits[..precision].to_vec() }
        });
        Self {
            blocks: blocks.collect(),
            moments: source.means.iter().zip(&source.deviations).map(|(&m, &d)| [m as f32, d]).collect(),
            polynomial: match ActivationFn::new(trial) {
                ActivationFn::Polynomial { value, slope } => Some([value, slope]),
                ActivationFn::Relu | ActivationFn::Tanh => None,
            },
            is_tabled: TabledUpdate::suits(&trial.cell),
        }
    }
}

impl Logbook {
    /// That of a new trial, and the parameters that it starts from.
    pub fn new(trial: &Trial) -> (Self, Vec<f32>) {
        (Self::at(trial, State::new(&trial.cell)), Network::initial(trial).parameters().collect())
    }

    /// The same from a checkpoint, whichever device made it.
    pub fn restore(trial: &Trial, bytes: &[u8]) -> Result<(Self, Vec<f32>), CheckpointError> {
        let (state, saved) = checkpoint::decode(trial, bytes)?;
        Ok((Self::at(trial, state), saved.network(trial)?.parameters().collect()))
    }

    fn at(trial: &Trial, state: State) -> Self {
        Self { trial: trial.clone(), checker: Checker::new(&trial.cell), check: state.progress, state }
    }

    /// Asks for no more than `most_steps` steps, and for none beyond the next check or the budget.
    pub fn due(&self, most_steps: u64) -> Due {
        let (cell, steps) = (&self.trial.cell, self.state.steps);
        let last_step = Pace::of(cell).steps_within(cell.max_samples);
        let is_checked = |step| self.checker.is_due(&self.check, step);
        if steps > last_step || (steps == last_step && !is_checked(steps)) {
            Due::Nothing(Fact::Survived { samples: cell.max_samples })
        } else if is_checked(steps) {
            Due::Slices(self.check.slices..cell.test_size.div_ceil(SLICE_SAMPLES) as u64)
        } else {
            let end = last_step.min(steps + most_steps);
            Due::Steps(steps..(steps..end).find(|&step| is_checked(step)).unwrap_or(end))
        }
    }

    /// Takes the finite `loss` of the next step's batch.
    pub fn record_step(&mut self, loss: f64) {
        self.state.steps += 1;
        self.state.curve.record(self.state.steps, loss);
    }

    /// Takes the sum of the squared `errors` on the next slice, and gives the fact if the check has passed.
    pub fn record_slice(&mut self, errors: f64) -> Option<Fact> {
        let (cell, steps) = (&self.trial.cell, self.state.steps);
        let is_last = (self.check.slices as usize + 1) * SLICE_SAMPLES >= cell.test_size;
        let loss =
            self.checker.judge(&mut self.check, Score { errors, cases: cell.test_size, is_last }, steps);
        if self.check.failed_at == steps {
            self.state.progress = self.check;
        }
        loss.map(|loss| Fact::Reached { samples: Pace::of(cell).samples(steps), loss })
    }

    pub fn steps(&self) -> u64 {
        self.state.steps
    }

    pub fn curve(&self) -> &[CurvePoint] {
        self.state.curve.points()
    }

    /// The bytes that [`crate::Replica::restore`] and [`Self::restore`] continue from.
    pub fn checkpoint(&self, parameters: &[f32]) -> Vec<u8> {
        checkpoint::encode(&self.trial, &self.state, |put| parameters.iter().copied().for_each(put))
    }
}
