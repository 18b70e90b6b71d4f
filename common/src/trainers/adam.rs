//! `adam`: a classifier of real data, which trains for a number of epochs and has no threshold.

use super::constraint::{Constraint, forbid, require};
use super::description::{Description, ExecutorKind};
use super::footprint::network_weights;
use super::settings::Settings;
use crate::cell::Cell;
use crate::cell::parameter::ParameterSet;
use crate::values::dataset::test_cells;
use crate::values::preparation::{Content, Nouns};

// The defaults for an ordinary table. Keys omit them, so other values would need another encoding of such tables.
const TABLE_LR: f64 = 0.0015;
/// The epochs are enough for so many steps, however few rows there are.
const TABLE_STEPS: usize = 600;
const TABLE_MIN_EPOCHS: usize = 30;
/// The weight decay is this times √columns over the training rows, since more columns fit more noise.
const TABLE_DECAY: f64 = 2.0;
const TABLE_MAX_DECAY_COLUMNS: u64 = 64;
/// More would flatten a network that has only a few rows to learn from.
const TABLE_MAX_DECAY: f64 = 0.05;

pub(super) const DESCRIPTION: Description = Description {
    name: "adam",
    executor: ExecutorKind::Cpu,
    repeats: true,
    parameters: ParameterSet::of(&[
        "dataset",
        "d",
        "width",
        "lr",
        "batch",
        "epochs",
        "train_size",
        "depth",
        "weight_decay",
    ]),
    defaults,
    constraints: CONSTRAINTS,
    first_step: None,
    weights: network_weights,
    typical_samples: |cell| cell.epochs as f64 * cell.train_cells() as f64,
    metrics: &["accuracy", "balanced_accuracy"],
    curve_title: "Training loss",
    methods,
};

const CONSTRAINTS: &[Constraint] = &[
    require(&["trainer", "dataset"], "`adam` needs a `dataset`", Cell::uses_dataset),
    forbid(&["d", "dataset"], "`d` must be at most the dataset's features", |cell| {
        let id = cell.dataset.as_ref()?.id;
        (cell.d as u64 > id.genes)
            .then(|| format!("is {}, with {} {}s", cell.d, id.genes, id.nouns().feature))
    }),
    forbid(
        &["train_size", "dataset"],
        "`train_size` must lie between the dataset's classes and its training split",
        |cell| {
            let (id, size) = (cell.dataset.as_ref()?.id, cell.train_size? as u64);
            let (least, most) = (id.classes, id.train_cells);
            (!(least..=most).contains(&size)).then(|| format!("is {size}, outside {least} to {most}"))
        },
    ),
];

/// Single-cell data has the paper's settings. They give a small table too few steps to learn anything.
fn defaults(cell: &Cell) -> Cell {
    let paper = Cell { width: 128, lr: 0.0005, batch: 256, threshold: 0.0, ..Cell::default() };
    let Some(dataset) = cell.dataset.as_ref().filter(|_| cell.has_ordinary_table()) else { return paper };
    let rows = cell.train_cells().max(1);
    // Unlike the columns, the features depend on words that only test rows may have.
    let columns = dataset.id.preparation.and_then(|it| it.columns).unwrap_or(dataset.id.genes);
    let decay = TABLE_DECAY * (columns.min(TABLE_MAX_DECAY_COLUMNS) as f64).sqrt() / rows as f64;
    Cell {
        d: dataset.id.genes as usize,
        lr: TABLE_LR,
        epochs: TABLE_STEPS.div_ceil(rows.div_ceil(cell.batch.max(1))).max(TABLE_MIN_EPOCHS),
        weight_decay: ((1e6 * decay).round() / 1e6).min(TABLE_MAX_DECAY),
        ..paper
    }
}

fn methods(settings: &Settings) -> String {
    let (networks, decay) = (settings.networks("ReLU networks"), settings.extra("weight_decay"));
    let has_tables = settings.datasets().any(|dataset| dataset.id.nouns() == Nouns::ROWS);
    let Nouns { example, feature } = if has_tables { Nouns::ROWS } else { Nouns::CELLS };
    let training = settings.fill(&format!(
        "{networks} of width {{width}} were trained to classify the {example}s of {{dataset}} from their top {{d}} \
         {feature}s, by Adam on the cross-entropy (learning rate {{lr}}{decay}, batches of {{batch}}, {{epochs}} epochs). \
         Each seed draws its own stratified 80/20 split, and {{train_size}} {example}s of the training part. Mean \
         accuracies on the test part have 95% Student-t intervals.",
    ));
    let preparations =
        settings.datasets().filter_map(|dataset| Some(dataset.id.preparation?.methods(&dataset.name)));
    preparations.chain([training]).collect::<Vec<_>>().join(" ")
}

impl Cell {
    /// The cells that a trial on real data trains on.
    pub fn train_cells(&self) -> usize {
        self.train_size.unwrap_or(self.training_split())
    }

    /// Whether its dataset is a table that each trial must fill, scale and rank.
    pub fn has_ordinary_table(&self) -> bool {
        let preparation = self.dataset.as_ref().and_then(|dataset| dataset.id.preparation);
        preparation.is_some_and(|preparation| preparation.content == Content::Ordinary)
    }

    /// The test accuracy of always guessing the commonest class, which is the same for every seed and training size.
    pub fn commonest_accuracy(&self) -> Option<f64> {
        let id = self.dataset.as_ref()?.id;
        Some(test_cells(id.preparation?.largest_class?) as f64 / (id.cells - id.train_cells) as f64)
    }

    pub(crate) fn training_split(&self) -> usize {
        self.dataset.as_ref().map_or(0, |dataset| dataset.id.train_cells as usize)
    }

    /// Asking for the whole training split by its size is the same as not asking.
    pub(crate) fn train_size_identity(&self) -> Option<String> {
        (self.train_cells() != self.training_split()).then(|| self.train_cells().to_string())
    }
}
