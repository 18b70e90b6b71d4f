//! Making a replica's buffers on a card.

use bytemuck::{NoUninit, Zeroable};
use latentsweep_common::{Activation, Model};
use latentsweep_engine::{Constants, Offload};

use crate::driver::Driver;
use crate::error::CardError;
use crate::job::{self, Address, Job};
use crate::layout::Layout;

/// Gives what all of the replica's jobs have in common, and the buffers to free when it leaves.
/// If it fails, it leaves nothing on the card.
pub(crate) fn upload(
    driver: &mut Driver,
    replica: &Offload,
    layout: &Layout,
) -> Result<(Job, Vec<Address>), CardError> {
    let (trial, cell) = (&replica.logbook.trial, &replica.logbook.trial.cell);
    let (Constants { blocks, digits, moments, polynomial }, labels) = (Constants::of(trial), cell.labels());
    let mut buffers = Buffers { driver, made: Vec::new() };
    let job = Job {
        blocks: buffers.filled(&blocks)?,
        digits: buffers.filled(&digits)?,
        moments: buffers.filled(&moments)?,
        labels: buffers.filled(&labels)?,
        polynomial: buffers.filled(&polynomial.concat())?,
        network: buffers.filled(replica.network())?,
        latents: buffers.empty(layout.latents)?,
        features: buffers.empty(layout.features)?,
        preactivations: buffers.empty(layout.preactivations)?,
        pulls: buffers.empty(layout.pulls)?,
        open_sums: buffers.empty(layout.open_sums)?,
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
    };
    Ok((job, std::mem::take(&mut buffers.made)))
}

/// Buffers that are freed when this is dropped. One of no bytes is not made, and has the address 0.
struct Buffers<'a> {
    driver: &'a mut Driver,
    made: Vec<Address>,
}

impl Buffers<'_> {
    fn empty(&mut self, bytes: usize) -> Result<Address, CardError> {
        if bytes == 0 {
            return Ok(0);
        }
        let buffer = self.driver.allocate(bytes)?;
        self.made.push(buffer);
        Ok(buffer)
    }

    fn filled<T: NoUninit>(&mut self, values: &[T]) -> Result<Address, CardError> {
        let buffer = self.empty(size_of_val(values))?;
        if !values.is_empty() {
            self.driver.write(buffer, bytemuck::cast_slice(values))?;
        }
        Ok(buffer)
    }
}

impl Drop for Buffers<'_> {
    fn drop(&mut self) {
        self.made.drain(..).for_each(|buffer| self.driver.free(buffer));
    }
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
            upload(&mut driver, &Offload::new(&trial), &Layout::of(&trial.cell)).unwrap();
            let used: u64 = driver.buffers.values().map(|bytes| bytes.next_multiple_of(512) as u64).sum();
            assert!((used..used * 101 / 100 + 10_000).contains(&bound), "{trial}: {bound} for {used}");
        }
    }
}
