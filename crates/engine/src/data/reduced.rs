//! A batch of a reduced simulation, in the [`Coordinates`] that stand for its features.
//!
//! Along a cluster's mean direction it has the signal, and along the others in use it is normal noise. The rest of
//! the noise meets no weight, so only the samples' inner products matter. Bartlett's triangle has those, in as many
//! new coordinates as there are samples.

use latentsweep_common::{Cell, Coordinates};

use super::batch::Draw;
use super::floats::{FloatModel, Matrices, RUN};
use crate::alignment::Directions;
use crate::kernels::normal;
use crate::stream::Purpose;

pub(super) struct Reduced {
    d: usize,
    coordinates: Coordinates,
    /// The batches of this purpose step the input weights, and so open new coordinates.
    opening: Purpose,
    /// Any other batch is drawn in only this many, which hold all of the weights.
    settled: usize,
    /// Along each mean direction, the multiples of the latent and of the noise.
    signals: Vec<(f32, f32)>,
    deviation: f32,
}

impl Reduced {
    pub(super) fn new(cell: &Cell) -> Self {
        let (coordinates, deviation) = (cell.coordinates(), cell.feature_runs()[0].variance.sqrt() as f32);
        let (opening, settled) = match cell.trainer.first_step {
            Some(_) => (Purpose::FirstBatch, cell.latents + cell.width),
            None => (Purpose::Training, coordinates.count() - coordinates.batch),
        };
        let signal = |&signal: &f64| match cell.model.is_projected {
            true => ((1.0 + cell.spike()).sqrt() as f32, 0.0),
            false => (signal.sqrt() as f32, 1.0),
        };
        let signals = Directions::of_features(cell).signals.iter().map(signal).collect();
        Self { d: cell.d, coordinates, opening, settled, signals, deviation }
    }
}

impl FloatModel for Reduced {
    fn draw(&self, matrices: &mut Matrices, Draw { cpu, blocks, latents, mut stream, purpose, index }: Draw) {
        let (used, opened) = match purpose == self.opening {
            true => (self.coordinates.used_before(index), matrices.samples),
            false => (self.settled, 0),
        };
        (matrices.weighted, matrices.drawn) = (used, used + opened);
        let blocks = &blocks[..matrices.drawn.div_ceil(RUN)];
        let runs = (blocks[blocks.len() - 1].features.end * matrices.samples).div_ceil(RUN);
        normal::fill(cpu, &mut matrices.runs[..runs], &mut stream);
        for block in blocks {
            let (start, width) = (block.features.start, block.features.len());
            for (sample, line) in matrices.of_mut(block).chunks_exact_mut(width).enumerate() {
                let own = used + sample.min(opened);
                line[own.saturating_sub(start).min(width)..].fill(0.0);
                if opened > 0 && block.features.contains(&own) {
                    line[own - start] = normal::length(self.d.saturating_sub(own), &mut stream) as f32;
                }
                line.iter_mut().for_each(|value| *value *= self.deviation);
                if start == 0 {
                    for ((value, (signal, noise)), latent) in
                        line.iter_mut().zip(&self.signals).zip(latents.of_sample(sample))
                    {
                        *value = signal * latent + noise * *value;
                    }
                }
            }
        }
    }
}
