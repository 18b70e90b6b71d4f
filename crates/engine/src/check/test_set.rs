//! The fixed test set, and a network's errors on it.

use latentsweep_common::Cell;

use super::ranked::Ranked;
use super::{SLICE_SAMPLES, Score};
use crate::data::{Batch, Source};
use crate::kernels::units::PartialOutput;
use crate::kernels::{Cpu, Row};
use crate::network::Network;
use crate::stream::Purpose;

/// A small one is kept and ranked. Otherwise each slice is drawn afresh from its stream, and takes no memory.
pub(crate) struct TestSet {
    size: usize,
    slice: Slice,
    ranked: Option<Ranked>,
}

/// Room to put some samples through a network.
pub(super) struct Slice {
    cpu: Cpu,
    pub(super) batch: Batch,
    preactivations: Vec<Row>,
    outputs: Vec<PartialOutput>,
}

impl TestSet {
    pub(crate) fn new(cpu: Cpu, cell: &Cell, source: &Source) -> Self {
        let samples = cell.test_size.min(SLICE_SAMPLES);
        let mut slice = Slice {
            cpu,
            batch: source.empty_batch(samples),
            preactivations: vec![Row::ZERO; samples],
            outputs: vec![PartialOutput::default(); samples],
        };
        let ranked = cell.keeps_test_set().then(|| Ranked::new(cell, source, &mut slice));
        Self { size: cell.test_size, slice, ranked }
    }

    /// The squared errors of `network` on one slice. A ranked set is scored all at once, as slice 0.
    pub(crate) fn score(&mut self, source: &Source, network: &mut Network, index: u64) -> Score {
        if let Some(ranked) = &mut self.ranked {
            return Score {
                errors: ranked.errors(source, network, &mut self.slice),
                cases: self.size,
                is_last: true,
            };
        }
        let remaining = self.size - index as usize * SLICE_SAMPLES;
        self.slice.draw(source, index);
        let errors = self.slice.squared_errors(source, network).take(remaining).sum();
        Score { errors, cases: self.size, is_last: remaining <= SLICE_SAMPLES }
    }
}

impl Slice {
    pub(super) fn draw(&mut self, source: &Source, index: u64) {
        source.draw(self.cpu, Purpose::Test, index, &mut self.batch);
    }

    /// Each has the same bits whatever its neighbours in the slice are.
    pub(super) fn squared_errors(
        &mut self,
        source: &Source,
        network: &mut Network,
    ) -> impl Iterator<Item = f64> {
        let Self { cpu, batch, preactivations, outputs } = self;
        outputs.fill(PartialOutput::default());
        for index in 0..network.tile_count() {
            network.tile(index).forward(*cpu, source.blocks(), batch, preactivations, outputs, |_, _| {});
        }
        let errors = outputs.iter().zip(&batch.labels).map(|(&output, &label)| network.error(output, label));
        errors.map(|error| error * error)
    }
}

#[cfg(test)]
mod tests {
    use latentsweep_common::Trial;

    use super::*;
    use crate::check::{Checker, Progress};
    use crate::{Replica, Simd, checkpoint};

    fn verdict(cell: &Cell, source: &Source, network: &mut Network, test_set: &mut TestSet) -> Option<f64> {
        let mut progress = Progress::default();
        while progress.failed_at == 0 {
            let score = test_set.score(source, network, progress.slices);
            if let Some(loss) = Checker::new(cell).judge(&mut progress, score, 1) {
                return Some(loss);
            }
        }
        None
    }

    #[test]
    fn ranking_changes_no_verdict_and_no_bit_of_a_loss() {
        for (settings, ends_well) in [
            ("model=bsc delta=0.1 lr=0.02", true),
            ("model=bsc delta=0.9 lr=0.02", true),
            ("model=gaussian delta=0.1 lr=0.02", true),
            ("model=uniform delta=0.1 lr=0.5", false),
        ] {
            let trial: Trial =
                format!("seed=3 d=203 width=67 batch=16 test_size=333 threshold=0.4 {settings}")
                    .parse()
                    .unwrap();
            let (cpu, cell, source) = (Cpu::fastest(), &trial.cell, &Source::new(&trial));
            let unending =
                Trial { cell: Cell { threshold: 1e-30, resolution: 1.0, ..cell.clone() }, seed: 3 };
            let mut replica = Replica::new(&unending, Simd::choose(None).unwrap(), None);
            let mut ranked = TestSet::new(cpu, cell, source);
            let mut drawn = TestSet { ranked: None, ..TestSet::new(cpu, cell, source) };
            assert!(ranked.ranked.is_some());
            let (mut passed, mut failed) = (0, 0);
            for _ in 0..600 {
                let mut allowed = true;
                replica.run(&mut || std::mem::take(&mut allowed));
                let saved = replica.checkpoint();
                let mut network = checkpoint::decode(&unending, &saved).unwrap().1.network(&trial).unwrap();
                let expected = verdict(cell, source, &mut network, &mut drawn);
                assert_eq!(verdict(cell, source, &mut network, &mut ranked), expected, "{trial}");
                passed += u32::from(expected.is_some());
                failed += u32::from(expected.is_none());
            }
            assert!(failed > 0 && (passed > 20) == ends_well, "{trial}: {passed} passed, {failed} failed");
        }
    }
}
