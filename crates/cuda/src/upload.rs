//! Making a replica's buffers on a card.

use bytemuck::{NoUninit, Zeroable};
use latentsweep_common::{Activation, Model, Trial};
use latentsweep_engine::Constants;

use crate::driver::Driver;
use crate::error::CardError;
use crate::job::{self, Address, Block, Job};
use crate::layout::Layout;

const MODELS: [(Model, job::Model); 4] = [
    (Model::Bsc, job::Model::Bsc),
    (Model::Gaussian, job::Model::Gaussian),
    (Model::Uniform, job::Model::Uniform),
    (Model::Rademacher, job::Model::Rademacher),
];

/// Gives what all of the replica's jobs have in common, and the buffers to free when it leaves.
/// If it fails, it leaves nothing on the card.
pub(crate) fn upload(
    driver: &mut Driver,
    trial: &Trial,
    layout: &Layout,
    network: &[f32],
) -> Result<(Job, Vec<Address>), CardError> {
    let mut buffers = Buffers { driver, made: Vec::new() };
    let job = common_job(trial, layout, network, &mut buffers)?;
    Ok((job, std::mem::take(&mut buffers.made)))
}

fn common_job(
    trial: &Trial,
    layout: &Layout,
    network: &[f32],
    buffers: &mut Buffers,
) -> Result<Job, CardError> {
    let (cell, constants) = (&trial.cell, Constants::of(trial));
    let known = MODELS.into_iter().find(|(model, _)| *model == cell.model);
    let (_, model) = known.ok_or(CardError::Declined("model"))?;
    let (mut blocks, mut digits) = (Vec::new(), Vec::<u64>::new());
    for block in &constants.blocks {
        blocks.push(Block {
            first: block.features.start as u32,
            count: block.features.len() as u32,
            cluster: block.cluster as u32,
            first_digit: digits.len() as u32,
            digit_count: block.digits.len() as u32,
            polarity: block.polarity,
        });
        digits.extend(&block.digits);
    }
    let (labels, polynomial) = (cell.labels(), constants.polynomial.unwrap_or_default());
    Ok(Job {
        blocks: buffers.filled(&blocks)?,
        digits: buffers.filled(&digits)?,
        moments: buffers.filled(&constants.moments)?,
        labels: buffers.filled(&labels)?,
        polynomial: buffers.filled(&polynomial.concat())?,
        network: buffers.filled(network)?,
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
        model: model as u32,
        activation: match cell.activation {
            Activation::Relu => job::Activation::Relu,
            Activation::Tanh => job::Activation::Tanh,
            Activation::Exp8 | Activation::Poly(_) | Activation::Hermite(_) => job::Activation::Polynomial,
        } as u32,
        terms: polynomial[0].len() as u32,
        is_tabled: constants.is_tabled.into(),
        ..Job::zeroed()
    })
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
    use super::*;
    use crate::layout::device_bytes;
    use crate::replica::Replica;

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
            upload(&mut driver, &trial, &Layout::of(&trial.cell), &Replica::new(&trial).network).unwrap();
            let used: u64 = driver.buffers.values().map(|bytes| bytes.next_multiple_of(512) as u64).sum();
            assert!((used..used * 101 / 100 + 10_000).contains(&bound), "{trial}: {bound} for {used}");
        }
    }
}
