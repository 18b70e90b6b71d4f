//! A replica's state as bytes, which are the same on every CPU.
//!
//! All little-endian: the magic, the numerics, the trial's key, the steps done, the progress of the
//! check under way, the curve's open sum and losses, and the learner's own counts and floats.

use latentsweep_common::{NUMERICS, Trial};

use crate::curve::Curve;
use crate::data::SLICE_SAMPLES;
use crate::logbook::{Logbook, Progress};
use crate::network::{Architecture, Network};

const MAGIC: [u8; 4] = *b"LSCP";
const OPENING_BYTES: usize = 40;
const HEADER_BYTES: usize = 80;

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

    /// Reads one count off the front.
    pub(crate) fn take_count(&mut self) -> Result<u64, CheckpointError> {
        take(&mut self.bytes).map(u64::from_le_bytes)
    }

    /// Reads one float off the front.
    pub(crate) fn take_float(&mut self) -> Result<f32, CheckpointError> {
        take(&mut self.bytes).map(f32::from_le_bytes)
    }

    /// Its floats, as the parameters of the trial's network.
    pub(crate) fn network(self, trial: &Trial) -> Result<Network, CheckpointError> {
        let mut floats = self.floats(Architecture::of(&trial.cell).parameter_count())?;
        Ok(Network::from_fn(trial, |_| floats.next().expect("the length was checked")))
    }
}

/// What every checkpoint of `trial` starts with.
fn opening(trial: &Trial) -> Vec<u8> {
    [&MAGIC[..], &NUMERICS.to_le_bytes(), &trial.key().0].concat()
}

/// Turns the checkpoint of a trial that has just reached its threshold into one of `trial`, which must differ from
/// it only by a lower threshold. The check that passed is then judged again.
pub fn hand_on(checkpoint: &mut [u8], trial: &Trial) {
    checkpoint.iter_mut().zip(opening(trial)).for_each(|(old, new)| *old = new);
}

/// The bytes that follow the [`opening`] of `trial`.
fn after_opening<'a>(trial: &Trial, mut bytes: &'a [u8]) -> Result<&'a [u8], CheckpointError> {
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

impl Logbook {
    /// `save` gives the learner's floats, one by one, to the function that it is passed.
    pub(crate) fn encode(&self, counts: &[u64], save: impl Fn(&mut dyn FnMut(f32))) -> Vec<u8> {
        let Self { trial, steps, progress: Progress { failed_at, slices, errors }, curve, .. } = self;
        let mut floats = curve.points().len();
        save(&mut |_| floats += 1);
        let mut bytes = opening(trial);
        bytes.reserve_exact(HEADER_BYTES - bytes.len() + size_of_val(counts) + floats * size_of::<f32>());
        let header = [*steps, *failed_at, *slices, errors.to_bits(), curve.open_sum.to_bits()];
        bytes.extend(header.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(curve.points().iter().flat_map(|point| float_bytes(point.loss)));
        bytes.extend(counts.iter().flat_map(|count| count.to_le_bytes()));
        save(&mut |value| bytes.extend(float_bytes(value)));
        bytes
    }

    /// Takes a new logbook to the state in a checkpoint, and gives what the learner saved there.
    pub(crate) fn restore<'a>(&mut self, bytes: &'a [u8]) -> Result<Saved<'a>, CheckpointError> {
        let bytes = &mut after_opening(&self.trial, bytes)?;
        let steps = u64::from_le_bytes(take(bytes)?);
        let progress = Progress {
            failed_at: u64::from_le_bytes(take(bytes)?),
            slices: u64::from_le_bytes(take(bytes)?),
            errors: f64::from_le_bytes(take(bytes)?),
        };
        let open_sum = f64::from_le_bytes(take(bytes)?);

        let is_possible = steps < self.pace.steps_within(u64::MAX)
            && progress.failed_at <= steps
            && progress.slices < self.trial.cell.test_size.div_ceil(SLICE_SAMPLES) as u64
            && (0.0..f64::INFINITY).contains(&progress.errors);
        if !is_possible {
            return Err(CheckpointError::Malformed);
        }
        let mut saved = Saved { steps, bytes };
        let losses: Result<Vec<_>, _> = (0..self.points_after(steps)).map(|_| saved.take_float()).collect();
        self.curve.restore(losses?);
        (self.steps, self.progress, self.curve.open_sum) = (steps, progress, open_sum);
        Ok(saved)
    }

    fn points_after(&self, steps: u64) -> usize {
        Curve::point_count_after(steps / self.epoch_steps.unwrap_or(1))
    }

    /// A classifier's checkpoint from store format 2 or earlier, in today's order. Its length tells it apart.
    ///
    /// It had the steps, the classifier's first two counts, the curve's open sum, the other counts, and then the floats.
    pub(crate) fn reordered(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let cell = &self.trial.cell;
        let could_be_old = cell.has_epochs() && !cell.has_ordinary_table();
        let (start, rest) = bytes.split_at_checked(OPENING_BYTES + 8).filter(|_| could_be_old)?;
        let steps = u64::from_le_bytes(*start.last_chunk()?);
        let (counts, rest) = rest.split_at_checked(16)?;
        let (open_sum, rest) = rest.split_at_checked(8)?;
        let (hits, rest) = rest.split_at_checked(8 * cell.outputs())?;
        let (curve, floats) = rest.split_at_checked(size_of::<f32>() * self.points_after(steps))?;
        (floats.len() == 3 * size_of::<f32>() * Architecture::of(cell).parameter_count())
            .then(|| [start, &[0; 24], open_sum, curve, counts, hits, floats].concat())
    }
}

/// CPUs disagree on the sign and payload of a NaN, so all are written alike.
fn float_bytes(value: f32) -> [u8; 4] {
    if value.is_nan() { f32::NAN } else { value }.to_le_bytes()
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], CheckpointError> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(CheckpointError::Malformed)?;
    *bytes = rest;
    Ok(*taken)
}
