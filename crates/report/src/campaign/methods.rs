//! A paragraph for a paper's methods, from the settings that a campaign's cells have.

use std::collections::{BTreeMap, BTreeSet};

use latentsweep_common::{Parameter, Trainer, Value, with_separators};
use latentsweep_statistics::{Findings, SweepFindings};

use super::axes::readable;

/// Longer lists of values are given by their ends, or their count.
const MAX_LISTED: usize = 4;

/// The values that each key takes in the cells of one trainer.
#[derive(Default)]
struct Settings(BTreeMap<&'static str, BTreeSet<Value>>);

pub(super) fn paragraph<'a>(findings: &Findings, sweeps: impl Iterator<Item = &'a SweepFindings>) -> String {
    let mut trainers: Vec<(Trainer, Settings)> = Vec::new();
    let mut seed_counts = BTreeSet::new();
    let mut precisions = BTreeSet::new();
    for found in sweeps {
        precisions.extend(found.sweep.precision().map(|precision| Value::Real(precision.share)));
        for cell in &found.cells {
            seed_counts.insert(Value::Integer(cell.trials.len() as u64));
            let cell = found.sweep.cell(cell.position);
            let place =
                trainers.iter().position(|(trainer, _)| *trainer == cell.trainer).unwrap_or_else(|| {
                    trainers.push((cell.trainer, Settings::default()));
                    trainers.len() - 1
                });
            for parameter in Parameter::all() {
                trainers[place].1.0.entry(parameter.name()).or_default().extend(parameter.shown(&cell));
            }
        }
    }
    let mut sentences: Vec<_> =
        trainers.iter().map(|(trainer, settings)| settings.describe(*trainer)).collect();
    sentences.push(format!("Each setting was run with {} seeds.", listed(&seed_counts)));
    if !precisions.is_empty() {
        sentences.push(format!(
            "Where a precision was set, seeds were doubled, up to a limit, until the median's interval lay within a \
             share of {} of it, with the 5% chance of a miss split among the looks.",
            listed(&precisions)
        ));
    }
    if trainers.iter().any(|(trainer, _)| *trainer != Trainer::Adam) {
        sentences.push(
            "Means have 95% Student-t intervals, and are withheld where a trial did not reach the threshold. \
             Medians count such trials as infinite, and have intervals from order statistics. \
             Exponents and ratios are means over seeds of each seed's log-log slope or log ratio, with Student-t intervals."
                .to_owned(),
        );
    }
    let numerics: Vec<_> = findings.numerics.iter().map(u32::to_string).collect();
    let numerics =
        if numerics.is_empty() { String::new() } else { format!(" (numerics {})", numerics.join(" and ")) };
    sentences
        .push(format!("The analysis was made with latentsweep {}{numerics}.", env!("CARGO_PKG_VERSION")));
    sentences.join(" ")
}

impl Settings {
    fn describe(&self, trainer: Trainer) -> String {
        let of = |key: &str| self.0.get(key).map(listed).unwrap_or_default();
        let network =
            || format!("Two-layer networks (width {}, activation {})", of("width"), of("activation"));
        let task = || {
            format!(
                "to predict the target {} of {} latent bits from {}",
                of("target"),
                of("latents"),
                self.data()
            )
        };
        let test_loss = || format!("the mean squared error on a fixed test set of {}", of("test_size"));
        let (training, criterion) = match trainer {
            Trainer::Sgd => (
                format!(
                    "{} were trained {}, by SGD on both layers (learning rate {}, a fresh batch of {} each step).",
                    network(),
                    task(),
                    of("lr"),
                    of("batch")
                ),
                test_loss(),
            ),
            Trainer::Layerwise => (
                format!(
                    "{} were trained {}, layerwise from a {} start: one step of the first layer on {} samples, then SGD on the second with fresh batches of {}.",
                    network(),
                    task(),
                    of("init"),
                    of("first_batch"),
                    of("batch")
                ),
                test_loss(),
            ),
            Trainer::Spectral | Trainer::Covariance => (
                format!(
                    "The {} baseline recovered {} clusters among {}.",
                    of("trainer"),
                    of("latents"),
                    self.data()
                ),
                "the share of features in the wrong cluster".to_owned(),
            ),
            Trainer::Adam => {
                return format!(
                    "Two-layer ReLU networks of width {} were trained to classify the cells of {} from their top {} genes, \
                     by Adam on the cross-entropy (learning rate {}, batches of {}, {} epochs). Each seed draws its own \
                     stratified 80/20 split, and {} cells of the training part. Mean accuracies on the test part have \
                     95% Student-t intervals.",
                    of("width"),
                    of("dataset"),
                    of("d"),
                    of("lr"),
                    of("batch"),
                    of("epochs"),
                    of("train_size")
                );
            }
        };
        format!(
            "{training} A trial's cost is the number of samples used when {criterion} was first found below {}; it was \
             checked whenever that number had grown by a share of {}, up to a budget of {}.",
            of("threshold"),
            of("resolution"),
            of("max_samples")
        )
    }

    fn data(&self) -> String {
        let is_default = |value: &Value| matches!(value, Value::Word("auto" | "equal" | "all"));
        let detail = |key: &str| {
            let values = self.0.get(key).filter(|values| !values.iter().all(is_default))?;
            Some(format!("{} {}", if key == "delta" { "δ" } else { key }, listed(values)))
        };
        let details = ["model", "delta", "v_sum", "mean", "variance", "sizes", "informative"].map(detail);
        let details: Vec<_> = details.into_iter().flatten().collect();
        format!("{} features ({})", self.0.get("d").map(listed).unwrap_or_default(), details.join("; "))
    }
}

fn listed(values: &BTreeSet<Value>) -> String {
    match (values.first(), values.last()) {
        (Some(first), Some(last)) if values.len() > MAX_LISTED => match first.number().and(last.number()) {
            Some(_) => format!("{} to {}", readable(first), readable(last)),
            None => format!("one of {} values", with_separators(values.len() as u64)),
        },
        _ => {
            let mut words: Vec<_> = values.iter().map(readable).collect();
            let last = words.pop().unwrap_or_default();
            if words.is_empty() { last } else { format!("{} or {last}", words.join(", ")) }
        }
    }
}
