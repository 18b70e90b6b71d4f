//! `spectral` and `covariance`: baselines that only cluster the features, from a sum for each pair of them.

use super::constraint::{Constraint, require};
use super::description::{Description, ExecutorKind};
use super::settings::Settings;
use super::support::Support;
use crate::cell::choices::Model;
use crate::cell::{Cell, DATA_MODEL, STOPPING};

/// Roughly the samples that a baseline needs on noiseless features.
const NOISELESS_SAMPLES: f64 = 30.0;

/// The data whose covariances the baselines know.
const KNOWN: Support = Support::new(
    &[Model::Bsc, Model::Gaussian, Model::Uniform, Model::Rademacher, Model::Spiked],
    &["d", "delta", "v_sum", "mean", "variance", "sizes", "informative", "latents", "latent_law", "reassign"],
)
.with(&["trainer", "batch", "threshold", "resolution", "max_samples"]);

const CONSTRAINTS: &[Constraint] = &[
    require(&["d", "trainer"], "`d` must be at most 4,096 for a clustering baseline", |cell| cell.d <= 4096),
    require(&["model", "trainer"], "a clustering baseline must know the data model", |cell| {
        KNOWN.covers(cell)
    }),
];

/// It clusters the features by the leading eigenvectors of their covariance.
pub(super) const SPECTRAL: Description = baseline("spectral");

/// It joins the features whose covariance passes a threshold.
pub(super) const COVARIANCE: Description = baseline("covariance");

const fn baseline(name: &'static str) -> Description {
    Description {
        name,
        executor: ExecutorKind::Cpu,
        repeats: true,
        parameters: DATA_MODEL.and(STOPPING).with(&["batch"]),
        defaults: |_| Cell { batch: 1, max_samples: 100_000, ..Cell::default() },
        constraints: CONSTRAINTS,
        first_step: None,
        weights: |cell| (cell.d * (cell.d + 1) / 2) as f64,
        typical_samples: |cell| cell.samples_under_noise(NOISELESS_SAMPLES),
        metrics: &[],
        curve_title: "Share misplaced",
        methods,
    }
}

fn methods(settings: &Settings) -> String {
    let training = settings.fill("The {trainer} baseline recovered {latents} clusters among {data}.");
    format!("{training} {}", settings.cost("the share of features in the wrong cluster"))
}
