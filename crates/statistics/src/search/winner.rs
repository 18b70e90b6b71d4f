//! What both kinds of `tune` do with their winner.

use latentsweep_common::{Parameter, Sweep, TrialStatus};

use super::conclusion::{Conclusion, Tuned};
use super::pass::Pass;

/// Lets `choose` pick among the tuning positions of the candidates for `row`, and then trains the winner's own seeds.
/// `choose` gives `None` while it waits. If it finds no winner, the row says `otherwise` and takes its first candidate.
pub(super) fn tune(
    pass: &mut Pass<'_>,
    row: u64,
    otherwise: Tuned,
    choose: impl FnOnce(&mut Pass<'_>, &[u64]) -> Option<Option<u64>>,
) -> Option<Vec<TrialStatus>> {
    let sweep = pass.sweep;
    let field: Vec<u64> = sweep.candidates(row).filter_map(|own| sweep.tuning_position(own)).collect();
    let own = |winner| sweep.candidates(row).find(|&own| sweep.tuning_position(own) == Some(winner));
    let first = sweep.candidates(row).next()?;
    let (position, tuned) = match choose(pass, &field).map(|winner| winner.and_then(own)) {
        None => (first, Tuned::Open),
        Some(None) => (first, otherwise),
        Some(Some(winner)) => (winner, placing(sweep, winner)),
    };
    pass.decision.conclusions.push((position, Conclusion::Tuned(tuned)));
    if tuned == Tuned::Open { None } else { pass.train(position) }
}

fn placing(sweep: &Sweep, winner: u64) -> Tuned {
    let (own, all) = (sweep.cell(winner), sweep.candidates(winner).map(|position| sweep.cell(position)));
    let all: Vec<_> = all.collect();
    let is_at_edge = |key: &&Parameter| {
        let Some(own) = key.shown(&own).and_then(|value| value.number()) else { return false };
        let numbers = || all.iter().filter_map(|cell| key.shown(cell)?.number());
        numbers().any(|number| number < own) != numbers().any(|number| number > own)
    };
    let mut keys = sweep.tuning().into_iter().flat_map(|tuning| tuning.keys.iter());
    if keys.any(is_at_edge) { Tuned::AtEdge } else { Tuned::Inside }
}
