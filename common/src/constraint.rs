//! Rules that tie several parameters together.

use crate::cell::{Cell, Model, Trainer};
use crate::features::{Profile, Sizes};
use crate::parameter::Parameter;
use crate::wording::{listed, shortened};

/// A rule that binds the cells to which all of its parameters apply.
///
/// The numbers that a rule allows each parameter, given the others, form an interval. So a grid obeys
/// it wherever the extremes of its numeric axes do.
pub(crate) struct Constraint {
    /// Every parameter that `test` reads.
    pub(crate) names: &'static [&'static str],
    pub(crate) rule: &'static str,
    test: Test,
}

enum Test {
    Holds(fn(&Cell) -> bool),
    /// Says what is wrong with the first parameter, where its value would not show that.
    Fault(fn(&Cell) -> Option<String>),
}

pub(crate) static CONSTRAINTS: &[Constraint] = &[
    require(&["d", "latents"], "`d` must be at least `latents`", |cell| cell.d >= cell.latents),
    require(&["d", "width"], "`d` × `width` must be at most 268,435,456", |cell| {
        fits(cell.d, cell.width, 28)
    }),
    require(&["batch", "d"], "`batch` × `d` must be at most 67,108,864", |cell| {
        fits(cell.batch, cell.d, 26)
    }),
    require(&["batch", "width"], "`batch` × `width` must be at most 67,108,864", |cell| {
        fits(cell.batch, cell.width, 26)
    }),
    require(&["d", "trainer"], "`d` must be at most 4,096 for a clustering baseline", |cell| {
        cell.d <= 4096 || !matches!(cell.trainer, Trainer::Spectral | Trainer::Covariance)
    }),
    Constraint {
        names: &["target", "latents"],
        rule: "`target` must be a function of `latents` bits",
        test: Test::Fault(|cell| cell.target.misfit(cell.latents)),
    },
    require(&["target", "normalise"], "`normalise` needs a `target` that is not constant", |cell| {
        !(cell.normalise && cell.target.is_constant())
    }),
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
        |cell| cell.variance == Profile::Auto || cell.model != Model::Bsc,
    ),
    require(&["mean", "variance"], "`mean` must lie within ±1 unless `variance` is given", |cell| {
        cell.variance != Profile::Auto || cell.mean.numbers().iter().all(|mean| mean.abs() <= 1.0)
    }),
    require(&["trainer", "dataset"], "`adam` needs a `dataset`", |cell| cell.dataset.is_some()),
    Constraint {
        names: &["d", "dataset"],
        rule: "`d` must be at most the dataset's genes",
        test: Test::Fault(|cell| {
            let genes = cell.dataset.as_ref()?.id.genes;
            (cell.d as u64 > genes).then(|| format!("is {}, with {genes} genes", cell.d))
        }),
    },
    Constraint {
        names: &["train_size", "dataset"],
        rule: "`train_size` must lie between the dataset's classes and its training split",
        test: Test::Fault(|cell| {
            let (id, size) = (cell.dataset.as_ref()?.id, cell.train_size? as u64);
            let (least, most) = (id.classes, id.train_cells);
            (!(least..=most).contains(&size)).then(|| format!("is {size}, outside {least} to {most}"))
        }),
    },
];

const fn require(names: &'static [&'static str], rule: &'static str, holds: fn(&Cell) -> bool) -> Constraint {
    Constraint { names, rule, test: Test::Holds(holds) }
}

fn fits(rows: usize, columns: usize, bits: u32) -> bool {
    rows.saturating_mul(columns) <= 1 << bits
}

fn covers(profile: &Profile, clusters: usize) -> bool {
    !matches!(profile, Profile::PerCluster(numbers) if numbers.len() != clusters)
}

impl Constraint {
    pub(crate) fn allows(&self, cell: &Cell) -> bool {
        let holds = match self.test {
            Test::Holds(holds) => holds(cell),
            Test::Fault(fault) => fault(cell).is_none(),
        };
        holds || self.parameters().any(|parameter| !parameter.applies_to(cell.trainer))
    }

    pub(crate) fn complaint(&self, cell: &Cell) -> String {
        // Past the first two, a parameter at its default is seldom the cause.
        let (main, others) = (self.parameters().take(2), self.parameters().skip(2));
        let mut facts: Vec<_> = main
            .chain(others.filter(|parameter| parameter.non_default_value(cell).is_some()))
            .map(|parameter| format!("{} = {}", parameter.name, shortened(&parameter.value(cell).label())))
            .collect();
        if let Test::Fault(fault) = self.test {
            facts[0] = format!("it {}", fault(cell).unwrap_or_default());
        }
        format!("{}, but {}", self.rule, listed(facts, "and"))
    }

    fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        self.names.iter().filter_map(|name| Parameter::named(name))
    }
}
