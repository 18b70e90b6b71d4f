//! The `adam` trainer: a classifier of a dataset's examples, trained for a fixed number of epochs.

mod examples;
mod lines;
mod saving;
mod scaling;
mod softmax;
mod split;
#[cfg(test)]
mod tests;

use std::ops::Range;

use latentsweep_common::{Cell, Frozen, LabelledRows, Metrics, Trial};

use self::examples::Examples;
use self::softmax::{cross_entropy, prediction};
use self::split::Split;
use crate::crew::Crew;
use crate::kernels::Cpu;
use crate::learner::{Answer, KnownAnswer, Learner, Score, Step};
use crate::network::{ActivationFn, Architecture, Network, Optimizer, Pass, Rule};
use crate::stream::shuffle_for_epoch;

/// The largest size of a gradient, as in the paper's appendix G.
const CLIP: f32 = 5.0;

/// These have an odd number of tiles, and a short batch.
pub(super) const KNOWN_ANSWERS: &[KnownAnswer] = &[
    ("d=70 width=130 train_size=12 batch=8 epochs=2 lr=0.01", Answer::State(0xc78a_5e7f_b1fb_d861)),
    (
        "d=70 width=70 train_size=12 batch=8 epochs=2 lr=0.01 depth=2 weight_decay=0.1",
        Answer::State(0xaacc_d583_069a_710d),
    ),
];

pub(crate) struct Classifier {
    trial: Trial,
    /// The training examples, and then the test examples.
    examples: Examples,
    train_size: usize,
    /// Indices into `examples`. The training examples are in the order of `epoch`.
    order: Vec<u32>,
    epoch: Option<u64>,
    network: Network,
    pass: Pass,
    optimizer: Optimizer,
    /// The sum of the losses of the current epoch's examples so far.
    epoch_loss: f64,
    /// The test examples that have been classified, and for each class how many of them rightly.
    tested: usize,
    hits: Vec<u64>,
}

fn rule(cell: &Cell) -> Rule {
    Rule { kind: latentsweep_common::Optimizer::Adam, clip: CLIP, ..Rule::of(cell) }
}

impl Learner for Classifier {
    fn step(&mut self, steps: u64, _: &dyn Crew) -> Step {
        let (batch, epoch_steps) = (self.trial.cell.batch, self.epoch_steps());
        let (epoch, first) = (steps / epoch_steps, (steps % epoch_steps) as usize * batch);
        if self.epoch.replace(epoch) != Some(epoch) {
            shuffle_for_epoch(&mut self.order[..self.train_size], self.trial.seed, epoch);
        }
        let places = first..self.train_size.min(first + batch);
        let (share, ends_epoch) = (1.0 / places.len() as f32, places.end == self.train_size);
        let losses =
            self.forward(places).map(|(logits, label)| f64::from(cross_entropy(logits, label, share)));
        let loss: f64 = losses.sum();
        if !loss.is_finite() {
            return Step::NotFinite;
        }
        let update = self.optimizer.step(steps + 1);
        self.pass.backward(&mut self.network, &mut self.examples, Frozen::None, update);
        let so_far = self.epoch_loss + loss;
        self.epoch_loss = if ends_epoch { 0.0 } else { so_far };
        Step::Done { loss: so_far / self.train_size as f64 }
    }

    /// Classifies the next batch of the test examples. The score only says whether its logits are finite.
    fn score(&mut self, _: u64) -> Score<'_> {
        let cases = self.test_labels().len();
        let is_finite = self.tested == cases || self.test_batch();
        Score { errors: if is_finite { &[] } else { &[f64::NAN] }, cases, is_last: self.tested == cases }
    }

    fn save(&self, put: &mut dyn FnMut(f32)) {
        self.save_floats(put);
    }

    fn counts(&self) -> Vec<u64> {
        [&[self.tested as u64, self.epoch_loss.to_bits()], &self.hits[..]].concat()
    }

    fn metrics(&self) -> Metrics {
        if self.tested < self.test_labels().len() {
            return Metrics::default();
        }
        let accuracy = self.hits.iter().sum::<u64>() as f64 / self.tested as f64;
        Metrics::new([("accuracy", accuracy), ("balanced_accuracy", self.balanced_accuracy())])
            .expect("each class has a test example, so both are finite")
    }
}

impl Classifier {
    pub(super) fn new(trial: &Trial, cpu: Cpu, data: &dyn LabelledRows) -> Self {
        let Trial { cell, seed } = trial;
        let train_size = cell.train_cells();
        let used = {
            let Split { train, test } = Split::new(data.labels(), cell.outputs(), *seed);
            [&train[..train_size], &test].concat()
        };
        // A word that only test rows have is a feature too, and must not change the network.
        let table = cell.dataset.as_ref().filter(|_| cell.has_ordinary_table());
        let varying =
            table.map(|table| scaling::varying_features(data, table.id.genes as usize, &used[..train_size]));
        let cell = &Cell { d: varying.map_or(cell.d, |varying| varying.clamp(1, cell.d)), ..cell.clone() };
        let (shape, batch) = (Architecture::of(cell), cell.batch.min(used.len()));
        let rows = lines::initial_parameters(cpu, shape, *seed);
        let network = Network { shape, activation: ActivationFn::Relu, rows };
        Self {
            trial: trial.clone(),
            examples: Examples::new(data, &used, cell, batch),
            train_size,
            order: (0..used.len() as u32).collect(),
            pass: Pass::new(cpu, &network, batch),
            network,
            optimizer: Optimizer::new(cpu, rule(cell), shape),
            epoch: None,
            epoch_loss: 0.0,
            tested: 0,
            hits: vec![0; shape.outputs],
        }
    }

    fn epoch_steps(&self) -> u64 {
        self.train_size.div_ceil(self.trial.cell.batch) as u64
    }

    fn test_labels(&self) -> &[u16] {
        &self.examples.labels[self.train_size..]
    }

    /// Puts the examples at these `places` of the order through the network. Gives each one's logits and label.
    fn forward(&mut self, places: Range<usize>) -> impl Iterator<Item = (&mut [f32], usize)> {
        let batch = &self.order[places];
        self.examples.choose(batch);
        let logits = self.pass.forward(&self.network, &mut self.examples);
        let labels = batch.iter().map(|&example| self.examples.labels[example as usize].into());
        logits.chunks_exact_mut(self.hits.len()).zip(labels)
    }

    /// Says whether the logits are finite. If they are not, nothing changes.
    fn test_batch(&mut self) -> bool {
        let first = self.train_size + self.tested;
        let batch = &self.order[first..self.order.len().min(first + self.trial.cell.batch)];
        self.examples.choose(batch);
        let logits = self.pass.forward(&self.network, &mut self.examples);
        if !logits.iter().all(|logit| logit.is_finite()) {
            return false;
        }
        for (logits, &example) in logits.chunks_exact(self.hits.len()).zip(batch) {
            let label = usize::from(self.examples.labels[example as usize]);
            self.hits[label] += u64::from(prediction(logits) == label);
        }
        self.tested += batch.len();
        true
    }

    /// The number of test examples in each class. They are stored class by class.
    fn test_sizes(&self) -> impl Iterator<Item = u64> {
        self.test_labels().chunk_by(|a, b| a == b).map(|class| class.len() as u64)
    }

    fn balanced_accuracy(&self) -> f64 {
        let recalls = self.hits.iter().zip(self.test_sizes()).map(|(&hits, size)| hits as f64 / size as f64);
        recalls.sum::<f64>() / self.hits.len() as f64
    }
}
