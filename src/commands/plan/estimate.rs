//! What is left of a campaign, and the time and memory that it takes.

use latentsweep_common::{Campaign, Cell, CpuOnly, Sweep};
use latentsweep_coordinator::Extents;
use latentsweep_worker::{Speed, calibrate};

use super::sample::{SampledCell, sample};
use crate::{
    exit::Result,
    options::{Target, variable},
};

pub(super) struct Estimate {
    /// Whether it is scaled up from some of the trials.
    pub(super) is_sampled: bool,
    pub(super) stored: u64,
    pub(super) left: u64,
    /// The most that one of the trials left needs.
    pub(super) memory: u64,
    pub(super) time: Option<Time>,
    /// The built-in trials left that a GPU would leave to CPUs, and why for the first of them.
    pub(super) cpu_only: Option<(u64, CpuOnly)>,
}

/// In seconds of one core.
#[derive(Default)]
pub(super) struct Time {
    /// If every trial spends its budget.
    pub(super) most: f64,
    /// `None` if nothing says how long any of the trials takes.
    pub(super) likely: Option<f64>,
    /// The trials that `likely` has to count at their full budget.
    pub(super) unknown: u64,
}

/// One cell's part in the work.
struct Work<'a> {
    cell: &'a Cell,
    stored: f64,
    /// The trials with no outcome.
    fresh: f64,
    /// Those that outlasted a smaller budget, and so are unlike those that ended within it.
    survivors: f64,
    /// The mean of the samples that the stored trials spent.
    usual_samples: Option<f64>,
}

/// One estimate for the seeds that every cell has and, under a precision, another for the most that it may get.
pub(super) async fn estimates(
    campaign: &Campaign,
    target: &Target,
    calibrates: bool,
) -> Result<Vec<Estimate>> {
    let mut samples = vec![sample(campaign, Sweep::seed_count)];
    samples.extend(campaign.has_precision().then(|| sample(campaign, Sweep::most_seeds)));
    let keys: Vec<_> =
        samples.iter().flat_map(|sample| &sample.cells).flat_map(|cell| &cell.keys).copied().collect();
    let extents = target.extents(&keys).await?;
    let works =
        samples.iter().map(|sample| sample.cells.iter().map(|cell| Work::of(cell, &extents)).collect());
    let works: Vec<Vec<_>> = works.collect();
    // Timing a user's program would mean running it.
    let calibrates = calibrates && !campaign.has_commands();

    let cells: Vec<_> = works.iter().flat_map(|work| unfinished(work)).map(|work| work.cell).collect();
    let simd = variable("LATENTSWEEP_SIMD")?;
    let mut speeds = calibrates.then(|| calibrate(&cells, simd.as_deref())).transpose()?.map(Vec::into_iter);
    let estimates = samples.iter().zip(&works).map(|(sample, work)| Estimate {
        is_sampled: !sample.is_whole,
        stored: work.iter().map(|work| work.stored).sum::<f64>().round() as u64,
        left: work.iter().map(Work::left).sum::<f64>().round() as u64,
        memory: unfinished(work).map(|work| work.cell.needs().memory_alone()).max().unwrap_or(0),
        cpu_only: cpu_only(work),
        time: speeds.as_mut().map(|speeds| time(unfinished(work).zip(speeds))),
    });
    Ok(estimates.collect())
}

fn unfinished<'a>(work: &'a [Work<'a>]) -> impl Iterator<Item = &'a Work<'a>> {
    work.iter().filter(|work| work.left() > 0.0)
}

fn cpu_only(work: &[Work]) -> Option<(u64, CpuOnly)> {
    let built_in = unfinished(work).filter(|work| work.cell.trainer.is_built_in());
    let parts: Vec<_> = built_in.filter_map(|work| Some((work.left(), work.cell.cpu_only()?))).collect();
    Some((parts.iter().map(|(left, _)| left).sum::<f64>().round() as u64, parts.first()?.1))
}

fn time<'a>(work: impl Iterator<Item = (&'a Work<'a>, Speed)>) -> Time {
    let (mut most, mut likely, mut unknown, mut is_informed) = (0.0, 0.0, 0.0, false);
    for (work, speed) in work {
        let budget = work.cell.max_samples as f64;
        let known = match (work.cell.has_threshold(), work.usual_samples) {
            (false, _) => work.left(),
            (true, Some(_)) => work.fresh,
            (true, None) => 0.0,
        };
        let (whole, usual) = (
            speed.seconds(work.cell, budget),
            speed.seconds(work.cell, work.usual_samples.unwrap_or(budget)),
        );
        most += work.left() * whole.most;
        likely += known * usual.likely + (work.left() - known) * whole.likely;
        unknown += work.left() - known;
        is_informed |= known > 0.0;
    }
    Time { most, likely: is_informed.then_some(likely), unknown: unknown.round() as u64 }
}

impl<'a> Work<'a> {
    fn of(SampledCell { cell, keys, weight }: &'a SampledCell, extents: &Extents) -> Self {
        let budget = cell.max_samples;
        let held = || keys.iter().filter_map(|key| extents.get(key));
        let settled = || held().filter(|extent| extent.is_final || extent.samples >= budget);
        let (outcomes, stored) = (held().count(), settled().count());
        // Survivors count at the budget, since leaving them out would make the cell look easy.
        let spent = held().map(|extent| if extent.is_final { extent.samples.min(budget) } else { budget });
        Self {
            cell,
            stored: weight * stored as f64,
            fresh: weight * (keys.len() - outcomes) as f64,
            survivors: weight * (outcomes - stored) as f64,
            usual_samples: (stored > 0)
                .then(|| spent.map(|samples| samples as f64).sum::<f64>() / outcomes as f64),
        }
    }

    fn left(&self) -> f64 {
        self.fresh + self.survivors
    }
}
