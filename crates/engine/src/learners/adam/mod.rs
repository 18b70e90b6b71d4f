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

use latentsweep_common::Frozen;
use latentsweep_common::{Cell, CurvePoint, Fact, LabelledRows, Metrics, Trial};

use self::examples::Examples;
use self::softmax::{cross_entropy, prediction};
use self::split::Split;
use crate::checkpoint::CheckpointError;
use crate::curve::Curve;
use crate::footprint::Footprint;
use crate::kernels::Cpu;
use crate::network::{ActivationFn, Network, Optimizer, Pass, Rule, Shape};
use crate::pace::Pace;
use crate::stream::shuffle_for_epoch;
use crate::training::{Answer, KnownAnswer, Training};

/// The largest size of a gradient, as in the paper's appendix G.
const CLIP: f32 = 5.0;
/// What is held for each example of the dataset while the split is drawn, at most.
const SPLIT_BYTES: usize = 56;

pub(crate) struct Classifier {
    trial: Trial,
    /// The training examples, and then the test examples.
    examples: Examples,
    train_size: usize,
    /// Indices into `examples`. The training examples are in the order of the current epoch.
    order: Vec<u32>,
    network: Network,
    pass: Pass,
    optimizer: Optimizer,
    steps: u64,
    /// The sum of the losses of the current epoch's examples so far.
    epoch_loss: f64,
    /// It takes an epoch as one step.
    curve: Curve,
    /// The test examples that have been classified, and for each class how many of them rightly.
    tested: usize,
    hits: Vec<u64>,
}

/// A loss or a test example's logit is not finite. The state is as it was, so asking again gives this again.
struct NotFinite;

fn rule(cell: &Cell) -> Rule {
    Rule { kind: latentsweep_common::Optimizer::Adam, clip: CLIP, ..Rule::of(cell) }
}

impl Training for Classifier {
    fn start(
        cpu: Cpu,
        trial: &Trial,
        data: Option<&dyn LabelledRows>,
        checkpoint: Option<&[u8]>,
    ) -> Result<Self, CheckpointError> {
        let data = data.expect("a trial on real data needs its dataset");
        match checkpoint {
            Some(bytes) => Self::restore(trial, cpu, data, bytes),
            None => Ok(Self::new(trial, cpu, data)),
        }
    }

    fn footprint(cell: &Cell) -> Footprint {
        let Some(dataset) = cell.dataset.as_ref().map(|dataset| dataset.id) else {
            return Footprint::new(0, 0);
        };
        let used = cell.train_cells() + (dataset.cells - dataset.train_cells) as usize;
        let (shape, batch) = (Shape::of(cell), cell.batch.min(used));
        let order = used * (size_of::<usize>() + size_of::<u32>());
        let examples = Examples::bytes(dataset, used, cell.d, batch) + order;
        let examples = examples.max(dataset.cells as usize * SPLIT_BYTES);
        // Each parameter has two moments, and each class a count of hits that is the size of two floats.
        let (copies, hits) = (1 + rule(cell).moment_count(), 2 * shape.outputs);
        let bytes = examples + copies * shape.bytes() + Pass::bytes(shape, true, batch);
        Footprint::new(bytes, copies * shape.parameter_count() + hits)
    }

    /// An odd number of tiles, and a short batch.
    fn known_answers() -> &'static [KnownAnswer] {
        &[
            ("d=70 width=130 train_size=12 batch=8 epochs=2 lr=0.01", Answer::State(0xb64e_e901_0c15_4861)),
            (
                "d=70 width=70 train_size=12 batch=8 epochs=2 lr=0.01 depth=2 weight_decay=0.1",
                Answer::State(0xc3ff_a089_a0ab_210d),
            ),
        ]
    }

    /// Trains, and then tests. `keep_going` is asked before each batch of either.
    fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        let samples = self.train_size as u64;
        while self.tested < self.test_labels().len() {
            if !keep_going() {
                return None;
            }
            let done = if self.steps < self.last_step() { self.train_batch() } else { self.test_batch() };
            if let Err(NotFinite) = done {
                return Some(Fact::Diverged { samples });
            }
        }
        Some(Fact::Completed { samples })
    }

    fn metrics(&self) -> Metrics {
        if self.tested < self.test_labels().len() {
            return Metrics::default();
        }
        let accuracy = self.hits.iter().sum::<u64>() as f64 / self.tested as f64;
        Metrics::new([("accuracy", accuracy), ("balanced_accuracy", self.balanced_accuracy())])
            .expect("each class has a test example, so both are finite")
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn samples(&self) -> u64 {
        Pace::Epochs { size: self.train_size as u64, batch: self.trial.cell.batch as u64 }.samples(self.steps)
    }

    fn curve(&self) -> &[CurvePoint] {
        self.curve.points()
    }

    fn checkpoint(&self) -> Vec<u8> {
        self.save()
    }
}

impl Classifier {
    fn new(trial: &Trial, cpu: Cpu, data: &dyn LabelledRows) -> Self {
        let Trial { cell, seed } = trial;
        let (shape, train_size) = (Shape::of(cell), cell.train_cells());
        let used = {
            let Split { train, test } = Split::new(data.labels(), shape.outputs, *seed);
            [&train[..train_size], &test].concat()
        };
        let batch = cell.batch.min(used.len());
        let network = Network::new(shape, ActivationFn::Relu, lines::initial_parameters(cpu, shape, *seed));
        Self {
            trial: trial.clone(),
            examples: Examples::new(data, &used, cell, batch),
            train_size,
            order: (0..used.len() as u32).collect(),
            pass: Pass::new(cpu, &network, batch),
            network,
            optimizer: Optimizer::new(cpu, rule(cell), shape),
            steps: 0,
            epoch_loss: 0.0,
            curve: Curve::new(Pace::even(train_size as u64), [], 0.0),
            tested: 0,
            hits: vec![0; shape.outputs],
        }
    }

    fn steps_per_epoch(&self) -> u64 {
        self.train_size.div_ceil(self.trial.cell.batch) as u64
    }

    fn last_step(&self) -> u64 {
        self.trial.cell.epochs as u64 * self.steps_per_epoch()
    }

    fn epochs_done(&self) -> u64 {
        self.steps / self.steps_per_epoch()
    }

    fn place_in_epoch(&self) -> usize {
        (self.steps % self.steps_per_epoch()) as usize * self.trial.cell.batch
    }

    fn test_labels(&self) -> &[u16] {
        &self.examples.labels[self.train_size..]
    }

    fn shuffle_epoch(&mut self) {
        let epoch = self.epochs_done();
        shuffle_for_epoch(&mut self.order[..self.train_size], self.trial.seed, epoch);
    }

    /// Puts the examples at these `places` of the order through the network. Gives each one's logits and label.
    fn forward(&mut self, places: Range<usize>) -> impl Iterator<Item = (&mut [f32], usize)> {
        let batch = &self.order[places];
        self.examples.choose(batch);
        let logits = self.pass.forward(&self.network, &mut self.examples);
        let labels = batch.iter().map(|&example| self.examples.labels[example as usize].into());
        logits.chunks_exact_mut(self.hits.len()).zip(labels)
    }

    fn train_batch(&mut self) -> Result<(), NotFinite> {
        let first = self.place_in_epoch();
        if first == 0 {
            self.shuffle_epoch();
        }
        let places = first..self.train_size.min(first + self.trial.cell.batch);
        let share = 1.0 / places.len() as f32;
        let losses =
            self.forward(places).map(|(logits, label)| f64::from(cross_entropy(logits, label, share)));
        let loss: f64 = losses.sum();
        if !loss.is_finite() {
            return Err(NotFinite);
        }
        self.steps += 1;
        self.pass.backward(
            &mut self.network,
            &mut self.examples,
            Frozen::None,
            self.optimizer.step(self.steps),
        );
        self.epoch_loss += loss;
        if self.place_in_epoch() == 0 {
            self.curve.record(self.epochs_done(), self.epoch_loss / self.train_size as f64);
            self.epoch_loss = 0.0;
        }
        Ok(())
    }

    fn test_batch(&mut self) -> Result<(), NotFinite> {
        let first = self.train_size + self.tested;
        let batch = &self.order[first..self.order.len().min(first + self.trial.cell.batch)];
        self.examples.choose(batch);
        let logits = self.pass.forward(&self.network, &mut self.examples);
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(NotFinite);
        }
        for (logits, &example) in logits.chunks_exact(self.hits.len()).zip(batch) {
            let label = usize::from(self.examples.labels[example as usize]);
            self.hits[label] += u64::from(prediction(logits) == label);
        }
        self.tested += batch.len();
        Ok(())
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
