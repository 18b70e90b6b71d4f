//! The `adam` trainer: a classifier of a dataset's cells, trained for a fixed number of epochs.

mod cells;
mod layout;
mod pass;
#[cfg(test)]
mod reference;
mod saving;
mod split;
#[cfg(test)]
mod tests;

use latentsweep_common::{CurvePoint, Fact, LabelledRows, Metrics, Trial};

use self::cells::Cells;
use self::layout::Layout;
use self::pass::{Pass, prediction};
use self::split::{Split, shuffle};
use crate::checkpoint::CheckpointError;
use crate::curve::Curve;
use crate::kernels::Cpu;
use crate::kernels::bands::Band;
use crate::kernels::moments::{self, Moments, Rate};
use crate::pace::Pace;
use crate::stream::{Purpose, stream};
use crate::training::{Answer, KnownAnswer, Training};

/// The sizes and rates of a trial, as the trainer uses them.
#[derive(Clone, Copy, Debug)]
struct Settings {
    layout: Layout,
    train_cells: usize,
    batch: usize,
    epochs: u64,
    lr: f64,
    seed: u64,
}

impl Settings {
    fn of(Trial { cell, seed }: &Trial) -> Self {
        let classes = cell.dataset.as_ref().expect("`adam` has a dataset").id.classes as usize;
        Self {
            layout: Layout { d: cell.d, width: cell.width, classes },
            train_cells: cell.train_cells(),
            batch: cell.batch,
            epochs: cell.epochs as u64,
            lr: cell.lr,
            seed: *seed,
        }
    }

    fn steps_per_epoch(self) -> u64 {
        self.train_cells.div_ceil(self.batch) as u64
    }

    fn steps(self) -> u64 {
        self.epochs * self.steps_per_epoch()
    }

    /// The curve takes an epoch as one step.
    fn pace(self) -> Pace {
        Pace { first: self.train_cells as u64, later: self.train_cells as u64 }
    }
}

pub(crate) struct Classifier {
    trial: Trial,
    cpu: Cpu,
    settings: Settings,
    /// The training cells, and then the test cells.
    cells: Cells,
    /// Indices into `cells`. The training cells are in the order of the current epoch.
    order: Vec<usize>,
    pass: Pass,
    parameters: Vec<Band>,
    moments: Vec<Moments>,
    steps: u64,
    /// The sum of the losses of the current epoch's cells so far.
    epoch_loss: f64,
    curve: Curve,
    /// The test cells that have been classified, and for each class how many of them rightly.
    tested: usize,
    hits: Vec<u64>,
}

/// A loss or a test cell's logit is not finite. The state is as it was, so asking again gives this again.
struct NotFinite;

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

    /// Two bands, two blocks of genes and a short batch.
    fn known_answers() -> &'static [KnownAnswer] {
        &[("d=70 width=130 train_size=12 batch=8 epochs=2 lr=0.01", Answer::State(0xb64e_e901_0c15_4861))]
    }

    /// Trains, and then tests. `keep_going` is asked before each batch of either.
    fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        let samples = self.settings.train_cells as u64;
        while self.tested < self.test_labels().len() {
            if !keep_going() {
                return None;
            }
            let done =
                if self.steps < self.settings.steps() { self.train_batch() } else { self.test_batch() };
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

    /// The cells trained on, each counted once an epoch.
    fn samples(&self) -> u64 {
        self.epochs_done() * self.settings.train_cells as u64 + self.place_in_epoch() as u64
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
        let settings = Settings::of(trial);
        let Settings { layout, train_cells, batch, seed, .. } = settings;
        let cells = {
            let Split { train, test } = Split::new(data.labels(), layout.classes, seed);
            Cells::new(data, &[&train[..train_cells], &test].concat(), layout.d)
        };
        Self {
            trial: trial.clone(),
            cpu,
            settings,
            order: (0..cells.labels.len()).collect(),
            pass: Pass::new(cpu, layout, batch.min(cells.labels.len())),
            cells,
            parameters: layout.initial_parameters(cpu, seed),
            moments: vec![Moments::ZERO; layout.lines()],
            steps: 0,
            epoch_loss: 0.0,
            curve: Curve::new(settings.pace(), [], 0.0),
            tested: 0,
            hits: vec![0; layout.classes],
        }
    }

    fn epochs_done(&self) -> u64 {
        self.steps / self.settings.steps_per_epoch()
    }

    fn place_in_epoch(&self) -> usize {
        (self.steps % self.settings.steps_per_epoch()) as usize * self.settings.batch
    }

    fn test_labels(&self) -> &[u16] {
        &self.cells.labels[self.settings.train_cells..]
    }

    fn shuffle_epoch(&mut self) {
        let mut stream = stream(self.settings.seed, Purpose::Epoch, self.epochs_done());
        let order = &mut self.order[..self.settings.train_cells];
        order.iter_mut().enumerate().for_each(|(place, cell)| *cell = place);
        shuffle(order, &mut stream);
    }

    fn train_batch(&mut self) -> Result<(), NotFinite> {
        let Settings { train_cells, batch, lr, .. } = self.settings;
        let first = self.place_in_epoch();
        if first == 0 {
            self.shuffle_epoch();
        }
        let batch = &self.order[first..train_cells.min(first + batch)];
        self.pass.forward(&self.parameters, &self.cells, batch);
        let loss = self.pass.loss(&self.cells, batch);
        if !loss.is_finite() {
            return Err(NotFinite);
        }
        self.steps += 1;
        let rate = Rate::new(lr, self.steps);
        self.pass.backward(&mut self.parameters, &self.cells, batch, |first, lines, gradient| {
            moments::update(self.cpu, lines, &mut self.moments[first..], gradient, rate);
        });
        self.epoch_loss += loss;
        if self.place_in_epoch() == 0 {
            self.curve.record(self.epochs_done(), self.epoch_loss / train_cells as f64);
            self.epoch_loss = 0.0;
        }
        Ok(())
    }

    fn test_batch(&mut self) -> Result<(), NotFinite> {
        let untested = &self.order[self.settings.train_cells + self.tested..];
        let batch = &untested[..untested.len().min(self.settings.batch)];
        let logits = self.pass.forward(&self.parameters, &self.cells, batch);
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(NotFinite);
        }
        for (logits, &cell) in logits.chunks_exact(self.hits.len()).zip(batch) {
            let label = usize::from(self.cells.labels[cell]);
            self.hits[label] += u64::from(prediction(logits) == label);
        }
        self.tested += batch.len();
        Ok(())
    }

    /// The number of test cells in each class. They are stored class by class.
    fn test_sizes(&self) -> impl Iterator<Item = u64> {
        self.test_labels().chunk_by(|a, b| a == b).map(|class| class.len() as u64)
    }

    fn balanced_accuracy(&self) -> f64 {
        let recalls = self.hits.iter().zip(self.test_sizes()).map(|(&hits, size)| hits as f64 / size as f64);
        recalls.sum::<f64>() / self.hits.len() as f64
    }
}
