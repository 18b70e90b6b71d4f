//! A replica's state as bytes, which are the same on every CPU.
//!
//! All little-endian: the magic, the numerics, the trial's key, the steps done, the progress of the
//! checks, the curve's open sum and losses, and the network's parameters.

use latentsweep_common::{NUMERICS, Trial};

use crate::check::Progress;
use crate::curve::Curve;
use crate::network::Network;

const MAGIC: [u8; 4] = *b"LSCP";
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

/// All that a replica cannot compute again from its trial.
pub(crate) struct State {
    pub(crate) steps: u64,
    pub(crate) progress: Progress,
    pub(crate) curve: Curve,
    pub(crate) network: Network,
}

pub(crate) fn encode(
    trial: &Trial,
    steps: u64,
    progress: Progress,
    curve: &Curve,
    network: &Network,
) -> Vec<u8> {
    let floats = curve.points().len() + Network::parameter_count(trial.cell.d, trial.cell.width);
    let mut bytes = Vec::with_capacity(HEADER_BYTES + floats * size_of::<f32>());
    bytes.extend(MAGIC);
    bytes.extend(NUMERICS.to_le_bytes());
    bytes.extend(trial.key().0);
    bytes.extend(steps.to_le_bytes());
    bytes.extend(progress.failed_at.to_le_bytes());
    bytes.extend(progress.slices.to_le_bytes());
    bytes.extend(progress.squared_errors.to_le_bytes());
    bytes.extend(curve.open_sum.to_le_bytes());
    curve.points().iter().map(|point| point.loss).chain(network.parameters()).for_each(|value| {
        // CPUs disagree on the sign and payload of a NaN.
        bytes.extend(if value.is_nan() { f32::NAN } else { value }.to_le_bytes());
    });
    bytes
}

pub(crate) fn decode(trial: &Trial, mut bytes: &[u8]) -> Result<State, CheckpointError> {
    let (cell, bytes) = (&trial.cell, &mut bytes);
    if take(bytes)? != MAGIC {
        return Err(CheckpointError::Malformed);
    }
    let numerics = u32::from_le_bytes(take(bytes)?);
    if numerics != NUMERICS {
        return Err(CheckpointError::OtherNumerics(numerics));
    }
    if take(bytes)? != trial.key().0 {
        return Err(CheckpointError::OtherTrial);
    }
    let steps = u64::from_le_bytes(take(bytes)?);
    let progress = Progress {
        failed_at: u64::from_le_bytes(take(bytes)?),
        slices: u64::from_le_bytes(take(bytes)?),
        squared_errors: f64::from_le_bytes(take(bytes)?),
    };
    let open_sum = f64::from_le_bytes(take(bytes)?);

    let points = Curve::point_count_after(steps);
    if bytes.len() != (points + Network::parameter_count(cell.d, cell.width)) * size_of::<f32>()
        || steps.checked_mul(cell.batch as u64).is_none()
        || !progress.is_possible(cell, steps)
    {
        return Err(CheckpointError::Malformed);
    }
    let mut floats = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes);
    let curve = Curve::new(cell.batch, floats.by_ref().take(points), open_sum);
    let network = Network::from_fn(cell.d, cell.width, |_| floats.next().expect("the length was checked"));
    Ok(State { steps, progress, curve, network })
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], CheckpointError> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(CheckpointError::Malformed)?;
    *bytes = rest;
    Ok(*taken)
}
