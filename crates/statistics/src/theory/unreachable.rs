//! The warning about cells whose threshold no learner can reach.

use std::fmt::Write;

use latentsweep_common::{Campaign, Cell, Sweep, counted, printable, with_separators};

use super::bayes::{BayesLosses, has_bayes_loss};
use crate::digits::four_digits;
use crate::shortfall::is_beyond_luck;

const MAX_LISTED: u64 = 5;
/// The check comes before every `plan`, `run` and `submit`, so it stops at either of these.
const MAX_CELLS: usize = 50_000;
const MAX_WORK: usize = 10_000_000;

/// Names the cells whose threshold is at most their Bayes loss, and says if there were too many to check.
pub fn threshold_warning(campaign: &Campaign) -> Option<String> {
    // A boundary is meant to run into such cells.
    let has_threshold = |sweep: &&Sweep| sweep.cell_of_each_trainer().iter().any(Cell::has_threshold);
    let sweeps = campaign.sweeps().iter().filter(|sweep| sweep.boundary().is_none()).filter(has_threshold);
    let cells = sweeps.clone().flat_map(|sweep| sweep.cells().map(move |(_, cell)| (sweep, cell)));
    let mut losses = BayesLosses::default();
    let (mut checked, mut found, mut list) = (0, 0, String::new());
    for (sweep, cell) in cells.take(MAX_CELLS) {
        checked += 1;
        if let Some(loss) = losses.of(&cell).filter(|&loss| is_beyond_luck(&cell, loss)) {
            found += 1;
            if found <= MAX_LISTED {
                let (name, threshold) = (describe(campaign, sweep, &cell), cell.threshold);
                write!(list, "\n  {name}: Bayes loss {}, threshold {threshold}", four_digits(loss)).ok();
            }
        }
        if losses.work() > MAX_WORK {
            break;
        }
    }

    let mut lines = Vec::new();
    if found > 0 {
        let cells = counted(found, "cell");
        lines.push(format!(
            "warning: the threshold lies below the Bayes loss in {cells}, so no budget will reach it:{list}"
        ));
    }
    if found > MAX_LISTED {
        lines.push(format!("  and {} more", with_separators(found - MAX_LISTED)));
    }
    if checked < sweeps.map(Sweep::cell_count).sum() {
        lines.push(format!(
            "note: thresholds were compared with the Bayes loss only up to cell {}; \
             the `bayes_loss` column of the results covers every cell",
            with_separators(checked)
        ));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The cell as its row begins.
fn describe(campaign: &Campaign, sweep: &Sweep, cell: &Cell) -> String {
    let settings = campaign.columns().iter().filter(|column| column.name() != "threshold");
    let settings = settings.filter_map(|column| Some(format!("{}={}", column.name(), column.shown(cell)?)));
    let sweep = (campaign.sweeps().len() > 1).then(|| format!("{}:", printable(sweep.name())));
    sweep.into_iter().chain(settings).collect::<Vec<_>>().join(" ")
}

/// Whether the threshold is below the Bayes loss, in a cell simple enough for that to be worked out at once.
pub(crate) fn is_plainly_unreachable(cell: &Cell) -> bool {
    const MAX_LATENTS: usize = 12;
    const MAX_KINDS_OF_FEATURE: usize = 64;
    has_bayes_loss(cell)
        && cell.latents <= MAX_LATENTS
        && cell.feature_runs().len() <= MAX_KINDS_OF_FEATURE
        && BayesLosses::default().of(cell).is_some_and(|loss| is_beyond_luck(cell, loss))
}
