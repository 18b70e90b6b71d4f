//! Making a replica's buffers on a card.

use bytemuck::{Zeroable, cast_slice};
use latentsweep_common::{Activation, Model};
use latentsweep_engine::{Constants, Offload};

use crate::card::ReplicaId;
use crate::driver::Driver;
use crate::error::CardError;
use crate::job::{self, Job};
use crate::layout::Layout;

/// Makes the buffers of the replica with this `id`, and gives what all of its jobs have in common.
pub(crate) fn upload(
    driver: &mut Driver,
    id: ReplicaId,
    replica: &Offload,
    layout: &Layout,
) -> Result<Job, CardError> {
    let (trial, cell) = (&replica.logbook.trial, &replica.logbook.trial.cell);
    let (Constants { blocks, digits, moments, polynomial }, labels) = (Constants::of(trial), cell.labels());
    let mut filled = |bytes: &[u8]| {
        let buffer = driver.allocate(bytes.len(), Some(id))?;
        if bytes.is_empty() { Ok(buffer) } else { driver.write(buffer, bytes).map(|()| buffer) }
    };
    Ok(Job {
        blocks: filled(cast_slice(&blocks))?,
        digits: filled(cast_slice(&digits))?,
        moments: filled(cast_slice(&moments))?,
        labels: filled(cast_slice(&labels))?,
        polynomial: filled(cast_slice(&polynomial.concat()))?,
        network: filled(replica.network())?,
        latents: driver.allocate(layout.latents, Some(id))?,
        features: driver.allocate(layout.features, Some(id))?,
        preactivations: driver.allocate(layout.preactivations, Some(id))?,
        pulls: driver.allocate(layout.pulls, Some(id))?,
        open_sums: driver.allocate(layout.open_sums, Some(id))?,
        seed: trial.seed,
        pull_per_error: -2.0 * cell.lr / cell.batch as f64,
        d: cell.d as u32,
        width: cell.width as u32,
        block_count: blocks.len() as u32,
        label_count: labels.len() as u32,
        model: match cell.model {
            Model::Bsc => job::Model::Bsc,
            Model::Gaussian => job::Model::Gaussian,
            Model::Uniform => job::Model::Uniform,
            Model::Rademacher => job::Model::Rademacher,
            _ => return Err(CardError::Declined("model")),
        } as u32,
        activation: match cell.activation {
            Activation::Relu => job::Activation::Relu,
            Activation::Tanh => job::Activation::Tanh,
            Activation::Exp8 | Activation::Poly(_) | Activation::Hermite(_) => job::Activation::Polynomial,
        } as u32,
        terms: polynomial[0].len() as u32,
        is_tabled: cell.steps_from_tables().into(),
        ..Job::zeroed()
    })
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Trial;

    use super::*;
    use crate::layout::device_bytes;

    #[test]
    fn device_bytes_is_a_close_bound() {
        latentsweep_stand_in::load();
        for settings in [
            "d=300",
            "d=300 model=gaussian",
            "d=3 width=1 batch=1 test_size=1 activation={hermite=16}",
            "d=1040 latents=16 delta=1e-9 width=3",
            "d=20000 width=2 batch=3000 model=uniform",
            "d=4 width=100000 batch=600 model=rademacher",
        ] {
            let trial: Trial = format!("seed=0 {settings}").parse().unwrap();
            let (bound, mut driver) =
                (device_bytes(&trial.cell), Driver::open(0, Box::new(|| false)).unwrap());
            upload(&mut driver, ReplicaId::default(), &Offload::new(&trial), &Layout::of(&trial.cell))
                .unwrap();
            let used: u64 =
                driver.buffers.values().map(|(bytes, _)| bytes.next_multiple_of(512) as u64).sum();
            assert!((used..used * 101 / 100 + 10_000).contains(&bound), "{trial}: {bound} for {used}");
        }
    }
}
