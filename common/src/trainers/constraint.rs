//! Rules that tie several parameters together.

use std::collections::HashSet;

use super::reduction::{MAX_DIRECT_FEATURES, REDUCTION_KEYS};
use crate::cell::choices::Trainer;
use crate::cell::latent_law::LatentLaw;
use crate::cell::parameter::Parameter;
use crate::cell::profile::{Profile, Sizes};
use crate::cell::{Cell, DATA_MODEL, PARAMETERS};
use crate::text::wording::{listed, shortened};
use crate::values::field::Field;

/// A rule that binds the cells to which all of its parameters apply.
///
/// With the other parameters fixed, a rule must allow each number an interval of values. A grid is then checked only
/// at the extremes of its numeric axes, except that `latents` is tried at every value.
pub(crate) struct Constraint {
    /// The parameters that it is about.
    pub(crate) names: &'static [&'static str],
    /// The others that `test` reads.
    context: &'static [&'static str],
    /// Whether it binds only direct simulations.
    is_for_direct: bool,
    pub(crate) rule: &'static str,
    test: Test,
}

enum Test {
    Holds(fn(&Cell) -> bool),
    Fault(fn(&Cell) -> Option<String>),
}

/// What decides the law of the latents, and so the meaning of a target.
pub(super) const LAW_KEYS: &[&str] = &["model", "latent_law"];

/// The rules of the parameters that several trainers take. A trainer's own are in its description.
pub(crate) static SHARED_CONSTRAINTS: &[Constraint] = &[
    require(&["d", "latents"], "`d` must be at least `latents`", |cell| cell.d >= cell.latents),
    require(&["d"], "`d` must be at most 1,000,000", |cell| cell.d <= MAX_DIRECT_FEATURES).unless_reduced(),
    require(&["d", "width"], "`d` × `width` must be at most 268,435,456", |cell| {
        cell.d > MAX_DIRECT_FEATURES || fits(cell.d, cell.width, 28)
    })
    .unless_reduced(),
    require(&["batch", "d"], "`batch` × `d` must be at most 67,108,864", |cell| {
        cell.d > MAX_DIRECT_FEATURES || fits(cell.batch, cell.d, 26)
    })
    .unless_reduced(),
    forbid(&["simulation"], "a reduced `simulation` must be possible", |cell| {
        cell.is_reduced().then(|| Some(format!("needs {}", cell.needed_to_reduce()?)))?
    })
    .reading(REDUCTION_KEYS),
    require(&["batch", "width"], "`batch` × `width` must be at most 67,108,864", |cell| {
        fits(cell.batch, cell.width, 26)
    }),
    require(
        &["depth", "width", "d"],
        "the weights, `width` × (`d` + (`depth` - 1) × `width`), must be at most 268,435,456",
        |cell| cell.depth == 1 || fits(cell.d + (cell.depth - 1) * cell.width, cell.width, 28),
    )
    .unless_reduced(),
    require(
        &["depth", "width", "batch"],
        "`batch` × `width` × `depth` must be at most 67,108,864",
        |cell| cell.depth == 1 || fits(cell.batch, cell.width * cell.depth, 26),
    ),
    forbid(&["target", "latents"], "`target` must be a function of `latents` bits", |cell| {
        cell.target.misfit(cell.latents)
    })
    .reading(LAW_KEYS),
    require(
        &["target", "latent_law", "model"],
        "`target` must be `majority`, or a polynomial within the limits, unless the latents are signs",
        |cell| cell.law() == LatentLaw::Sign || cell.real_target().is_some(),
    ),
    require(&["target", "normalise"], "`normalise` needs a `target` that is not constant", |cell| {
        !(cell.normalise && cell.has_constant_label())
    })
    .reading(LAW_KEYS),
    forbid(&["model"], "`model` must take each key of the data that is set", |cell| {
        let is_refused = |key: &&Parameter| key.is_in(DATA_MODEL) && !key.is_in(cell.model.parameters);
        let key = PARAMETERS.iter().filter(is_refused).find(|key| key.matters_in(cell, &cell.defaults()))?;
        Some(format!("is {}, which has no `{}`", cell.model.to_value(), key.path))
    })
    .reading(&["mean", "variance", "informative", "latent_law", "reassign"]),
    require(
        &["sizes", "latents"],
        "a `sizes` per cluster must have `latents` numbers",
        |cell| !matches!(&cell.sizes, Sizes::PerCluster(sizes) if sizes.len() != cell.latents),
    ),
    require(&["mean", "latents"], "a `mean` per cluster must have `latents` numbers", |cell| {
        covers(&cell.mean, cell.latents)
    }),
    require(&["variance", "latents"], "a `variance` per cluster must have `latents` numbers", |cell| {
        covers(&cell.variance, cell.latents)
    }),
    require(&["sizes", "d"], "`sizes` must give each cluster at least one of the `d` features", |cell| {
        cell.sizes == Sizes::Equal || cell.smallest_share() >= 1
    }),
    require(
        &["informative", "d", "latents", "sizes"],
        "`informative` must be at most the smallest cluster's share of `d`",
        |cell| cell.informative.is_none_or(|count| count <= cell.smallest_share()),
    ),
    require(
        &["v_sum", "d", "informative", "latents"],
        "`v_sum` must be at most the number of informative features",
        |cell| cell.v_sum.is_none_or(|v_sum| v_sum <= cell.informative_count() as f64),
    ),
    require(
        &["variance", "model"],
        "`variance` needs a `model` other than `bsc`, whose noise is ±1",
        |cell| cell.variance == Profile::Auto || !cell.model.is_flips,
    ),
    require(&["mean", "variance"], "`mean` must lie within ±1 unless `variance` is given", |cell| {
        cell.variance != Profile::Auto || cell.mean.numbers().iter().all(|mean| mean.abs() <= 1.0)
    }),
];

pub(crate) const fn require(
    names: &'static [&'static str],
    rule: &'static str,
    holds: fn(&Cell) -> bool,
) -> Constraint {
    Constraint { names, context: &[], is_for_direct: false, rule, test: Test::Holds(holds) }
}

/// Like [`require`], for a rule that the first parameter's value alone would not explain. `fault` says what is wrong
/// with that parameter, if anything is.
pub(crate) const fn forbid(
    names: &'static [&'static str],
    rule: &'static str,
    fault: fn(&Cell) -> Option<String>,
) -> Constraint {
    Constraint { names, context: &[], is_for_direct: false, rule, test: Test::Fault(fault) }
}

pub(crate) fn fits(rows: usize, columns: usize, bits: u32) -> bool {
    rows.saturating_mul(columns) <= 1 << bits
}

fn covers(profile: &Profile, clusters: usize) -> bool {
    !matches!(profile, Profile::PerCluster(numbers) if numbers.len() != clusters)
}

impl Constraint {
    pub(super) const fn reading(self, context: &'static [&'static str]) -> Self {
        Self { context, ..self }
    }

    const fn unless_reduced(self) -> Self {
        Self { is_for_direct: true, ..self.reading(REDUCTION_KEYS) }
    }

    /// Every parameter that decides whether a cell obeys it, each once.
    pub(crate) fn reads(&self) -> impl Iterator<Item = &'static str> {
        self.names.iter().chain(self.context.iter().filter(|name| !self.names.contains(name))).copied()
    }

    /// The rules of any of `trainers`, each once.
    pub(crate) fn of(trainers: impl IntoIterator<Item = Trainer>) -> Vec<&'static Self> {
        let mut seen = HashSet::new();
        trainers
            .into_iter()
            .flat_map(Trainer::rules)
            .filter(|constraint| seen.insert(constraint.rule))
            .collect()
    }

    pub(crate) fn allows(&self, cell: &Cell) -> bool {
        let holds = match self.test {
            Test::Holds(holds) => holds(cell),
            Test::Fault(fault) => fault(cell).is_none(),
        };
        holds || (self.is_for_direct && cell.is_reduced()) || !self.binds(cell.trainer)
    }

    fn binds(&self, trainer: Trainer) -> bool {
        trainer.rules().any(|constraint| constraint.rule == self.rule)
            && self.parameters().all(|parameter| parameter.applies_to(trainer))
    }

    pub(crate) fn complaint(&self, cell: &Cell) -> String {
        // Past the first two, a parameter at its default is seldom the cause.
        let (main, others) = (self.parameters().take(2), self.parameters().skip(2));
        let mut facts: Vec<_> = main
            .chain(others.filter(|parameter| parameter.non_default_value(cell, &cell.defaults()).is_some()))
            .map(|parameter| format!("{} = {}", parameter.path, shortened(&parameter.value(cell).label())))
            .collect();
        if let Test::Fault(fault) = self.test {
            facts[0] = format!("it {}", fault(cell).unwrap_or_default());
        }
        let way_out = (self.is_for_direct && cell.trainer.takes("simulation")).then(|| {
            let needed = cell.needed_to_reduce().unwrap_or_else(|| "the `simulation` `auto`".to_owned());
            format!("; a reduced simulation has no such limit, and needs {needed}")
        });
        format!("{}, but {}{}", self.rule, listed(facts, "and"), way_out.unwrap_or_default())
    }

    fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        self.names.iter().filter_map(|name| Parameter::named(name))
    }
}
