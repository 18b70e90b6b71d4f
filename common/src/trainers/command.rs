//! `command`: the user's own program, with the user's own parameters and metrics.

use super::constraint::{Constraint, require};
use super::description::{Description, ExecutorKind};
use super::settings::Settings;
use crate::cell::{Cell, MAX_SAMPLES, STOPPING};

/// Nothing says what a program costs, so it is taken to cost about as much as a default `sgd` trial.
const ASSUMED_WEIGHTS: f64 = 300_000.0;
const ASSUMED_SAMPLES: f64 = 100_000.0;

pub(super) const DESCRIPTION: Description = Description {
    name: "command",
    executor: ExecutorKind::Command,
    repeats: false,
    parameters: STOPPING.with(&["command"]).with_user_params(),
    defaults,
    constraints: CONSTRAINTS,
    first_step: None,
    weights: |_| ASSUMED_WEIGHTS,
    typical_samples: |_| ASSUMED_SAMPLES,
    metrics: &[],
    curve_title: "Reported loss",
    methods,
};

const CONSTRAINTS: &[Constraint] =
    &[require(&["trainer", "command"], "the trainer `command` needs a [command] table", |cell| {
        cell.command.is_some()
    })];

/// Without a threshold the program says when it is done, so it has no budget unless it is given one.
fn defaults(cell: &Cell) -> Cell {
    let usual = Cell::default();
    let max_samples = if cell.has_threshold() { usual.max_samples } else { MAX_SAMPLES };
    // A program may report after any sample.
    Cell { threshold: 0.0, batch: 1, max_samples, ..usual }
}

fn methods(settings: &Settings) -> String {
    let params = settings.user_params().map(|params| format!(", with {params}")).unwrap_or_default();
    let training = format!("Each trial ran the program {}{params}.", settings.of("command"));
    match settings.has("threshold") {
        true => format!("{training} {}", settings.cost("the loss that it reported")),
        false => format!("{training} The means of its metrics over seeds have 95% Student-t intervals."),
    }
}
