//! A replica's state as bytes, which are the same on every CPU.
//!
//! All little-endian: the magic, the numerics, the trial's key, the steps done, the progress of the
//! checks, the curve's open sum and losses, and the learner's own floats. A learner on real data has its own
//! form after the key.

use latentsweep_common::{Cell, NUMERICS, Trial};

use crate::check::Progress;
use crate::curve::Curve;
use crate::network::{Network, Shape};
use crate::pace::Pace;

const MAGIC: [u8; 4] = *b"LSCP";
pub(crate) const HEADER_BYTES: usize = 80;

/// Why some bytes cannot continue a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CheckpointError {
    #[error("the checkpoint is damaged, or is not a checkpoint")]
    Malformed,
    #[error("the checkpoint has numerics {0}, and this version has {NUMERICS}")]
    OtherNumerics(u32),
    #[error("the checkpoint belongs to another trial")]
    OtherTrial,
}

/// What a replica keeps, whichever its trainer.
pub(crate) struct State {
    pub(crate) steps: u64,
    pub(crate) progress: Progress,
    pub(crate) curve: Curve,
}

impl State {
    /// That of a trial that has not started.
    pub(crate) fn new(cell: &Cell) -> Self {
        Self { steps: 0, progress: Progress::default(), curve: Curve::new(Pace::of(cell), [], 0.0) }
    }
}

/// What a learner saved after `steps` steps.
#[derive(Clone, Copy)]
pub(crate) struct Saved<'a> {
    pub(crate) steps: u64,
    bytes: &'a [u8],
}

impl Saved<'_> {
    /// Its floats, of which there must be exactly `count`.
    pub(crate) fn floats(self, count: usize) -> Result<impl Iterator<Item = f32>, CheckpointError> {
        if self.bytes.len() != count * size_of::<f32>() {
            return Err(CheckpointError::Malformed);
        }
        Ok(self.bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes))
    }

    /// Reads one float off the front.
    pub(crate) fn take_float(&mut self) -> Result<f32, CheckpointError> {
        take(&mut self.bytes).map(f32::from_le_bytes)
    }

    /// Its floats, as the parameters of the trial's network.
    pub(crate) fn network(self, trial: &Trial) -> Result<Network, CheckpointError> {
        let mut floats = self.floats(Shape::of(&trial.cell).parameter_count())?;
        Ok(Network::from_fn(trial, |_| floats.next().expect("the length was checked")))
    }
}

/// What every checkpoint of `trial` starts with.
pub(crate) fn opening(trial: &Trial) -> Vec<u8> {
    [&MAGIC[..], &NUMERICS.to_le_bytes(), &trial.key().0].concat()
}

/// Turns the checkpoint of a trial that has just reached its threshold into one of `trial`, which must differ from
/// it only by a lower threshold. The check that passed is then judged again.
pub fn hand_on(checkpoint: &mut [u8], trial: &Trial) {
    checkpoint.iter_mut().zip(opening(trial)).for_each(|(old, new)| *old = new);
}

/// The bytes that follow the [`opening`] of `trial`.
pub(crate) fn after_opening<'a>(trial: &Trial, mut bytes: &'a [u8]) -> Result<&'a [u8], CheckpointError> {
    if take(&mut bytes)? != MAGIC {
        return Err(CheckpointError::Malformed);
    }
    let numerics = u32::from_le_bytes(take(&mut bytes)?);
    if numerics != NUMERICS {
        return Err(CheckpointError::OtherNumerics(numerics));
    }
    if take(&mut bytes)? != trial.key().0 {
        return Err(CheckpointError::OtherTrial);
    }
    Ok(bytes)
}

/// `save` gives the learner's floats, one by one, to the function that it is passed.
pub(crate) fn encode(trial: &Trial, state: &State, save: impl Fn(&mut dyn FnMut(f32))) -> Vec<u8> {
    let State { steps, progress, curve } = state;
    let mut floats = curve.points().len();
    save(&mut |_| floats += 1);
    let mut bytes = opening(trial);
    bytes.reserve_exact(HEADER_BYTES - bytes.len() + floats * size_of::<f32>());
    bytes.extend(steps.to_le_bytes());
    bytes.extend(progress.failed_at.to_le_bytes());
    bytes.extend(progress.slices.to_le_bytes());
    bytes.extend(progress.errors.to_le_bytes());
    bytes.extend(curve.open_sum.to_le_bytes());
    let mut put = |value| bytes.extend(float_bytes(value));
    curve.points().iter().for_each(|point| put(point.loss));
    save(&mut put);
    bytes
}

pub(crate) fn decode<'a>(trial: &Trial, bytes: &'a [u8]) -> Result<(State, Saved<'a>), CheckpointError> {
    let (cell, bytes) = (&trial.cell, &mut after_opening(trial, bytes)?);
    let steps = u64::from_le_bytes(take(bytes)?);
    let progress = Progress {
        failed_at: u64::from_le_bytes(take(bytes)?),
        slices: u64::from_le_bytes(take(bytes)?),
        errors: f64::from_le_bytes(take(bytes)?),
    };
    let open_sum = f64::from_le_bytes(take(bytes)?);

    let pace = Pace::of(cell);
    if steps >= pace.steps_within(u64::MAX) || !progress.is_possible(cell, steps) {
        return Err(CheckpointError::Malformed);
    }
    let mut saved = Saved { steps, bytes };
    let losses: Result<Vec<_>, _> =
        (0..Curve::point_count_after(steps)).map(|_| saved.take_float()).collect();
    Ok((State { steps, progress, curve: Curve::new(pace, losses?, open_sum) }, saved))
}

/// CPUs disagree on the sign and payload of a NaN, so all are written alike.
pub(crate) fn float_bytes(value: f32) -> [u8; 4] {
    if value.is_nan() { f32::NAN } else { value }.to_le_bytes()
}

pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], CheckpointError> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(CheckpointError::Malformed)?;
    *bytes = rest;
    Ok(*taken)
}
