//! `adam`: a classifier of real data, which trains for a number of epochs and has no threshold.

use super::constraint::{Constraint, forbid, require};
use super::description::{Description, ExecutorKind};
use super::settings::Settings;
use crate::cell::Cell;
use crate::cell::parameter::ParameterSet;
use crate::values::preparation::Nouns;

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
    defaults: |_| Cell { width: 128, lr: 0.0005, batch: 256, threshold: 0.0, ..Cell::default() },
    constraints: CONSTRAINTS,
    first_step: None,
    weights,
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

fn weights(cell: &Cell) -> f64 {
    let classes = cell.dataset.as_ref().map_or(1, |dataset| dataset.id.classes);
    (cell.d + 1 + (cell.depth - 1) * (cell.width + 1) + classes as usize) as f64 * cell.width as f64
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

    pub(crate) fn training_split(&self) -> usize {
        self.dataset.as_ref().map_or(0, |dataset| dataset.id.train_cells as usize)
    }

    /// Asking for the whole training split by its size is the same as not asking.
    pub(crate) fn train_size_identity(&self) -> Option<String> {
        (self.train_cells() != self.training_split()).then(|| self.train_cells().to_string())
    }
}
