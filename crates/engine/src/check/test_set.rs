//! The fixed test set, and a network's errors on it.

use latentsweep_common::Cell;

use super::Score;
use super::ranked::Ranked;
use super::slice::Slice;
use crate::data::{SLICE_SAMPLES, Source};
use crate::kernels::Cpu;
use crate::network::Network;
use crate::stream::Purpose;

/// A small one is kept and ranked. Otherwise each slice is drawn afresh from its stream, and takes no memory.
pub(crate) struct TestSet {
    size: usize,
    ranked: Option<Ranked>,
    slice: Slice,
}

impl TestSet {
    pub(crate) fn new(cpu: Cpu, cell: &Cell, source: &Source, network: &Network) -> Self {
        let ranked = Ranked::suits(cell).then(|| Ranked::new(cpu, cell, source, network));
        Self { size: cell.test_size, ranked, slice: Slice::new(cpu, cell, source, network) }
    }

    /// What [`Self::new`] allocates.
    pub(crate) fn bytes(cell: &Cell) -> usize {
        Slice::bytes(cell) + if Ranked::suits(cell) { Ranked::bytes(cell) } else { 0 }
    }

    /// The errors of `network` on one slice. A ranked set is scored all at once, as slice 0.
    pub(crate) fn score(&mut self, source: &Source, network: &mut Network, index: u64) -> Score {
        if let Some(ranked) = &mut self.ranked {
            let errors = ranked.errors(source, network, &mut self.slice);
            return Score { errors, cases: self.size, is_last: true };
        }
        let remaining = self.size - index as usize * SLICE_SAMPLES;
        source.draw(self.slice.cpu, Purpose::Test, index, &mut self.slice.batch);
        let errors = self.slice.errors(source, network).take(remaining).sum();
        Score { errors, cases: self.size, is_last: remaining <= SLICE_SAMPLES }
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
            ("model=bsc delta=0.1 lr=0.1 depth=2 loss=hinge", true),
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
            let start = Network::initial(&trial);
            let mut ranked = TestSet::new(cpu, cell, source, &start);
            let mut drawn = TestSet { ranked: None, ..TestSet::new(cpu, cell, source, &start) };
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
