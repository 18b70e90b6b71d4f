//! Going through what a campaign's programs left with their outcomes.

use std::collections::HashSet;

use latentsweep_common::{Record, Trial};
use latentsweep_proto::MAX_CURVES;
use latentsweep_statistics::Findings;

use crate::{exit::Result, options::Target};

/// Visits each finished trial of a user's program once, in the order of the rows.
pub(crate) async fn each_record(
    target: &Target,
    findings: &Findings,
    mut visit: impl AsyncFnMut(Record) -> Result,
) -> Result {
    let (mut keys, mut seen) = (Vec::new(), HashSet::new());
    for found in &findings.sweeps {
        for cell in &found.cells {
            let (sweep, position) = (&found.sweep, cell.position);
            let finished = (0..).zip(&cell.trials).filter(|(_, status)| status.samples().is_some());
            let trials = finished
                .map(|(at, _)| Trial { cell: sweep.cell(position), seed: sweep.seed_at(position, at) });
            let programs = trials.filter(|trial| !trial.cell.trainer.is_built_in());
            keys.extend(programs.map(|trial| trial.key()).filter(|&key| seen.insert(key)));
        }
    }
    for some in keys.chunks(MAX_CURVES) {
        for record in target.records(some).await? {
            visit(record).await?;
        }
    }
    Ok(())
}
