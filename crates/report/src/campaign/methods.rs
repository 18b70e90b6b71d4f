//! A paragraph for a paper's methods, from the settings that a campaign's cells have.

use std::collections::BTreeSet;

use latentsweep_common::trainers::Settings;
use latentsweep_common::{Objective, Sweep, Trainer, Value, counted, listed, listed_values, with_separators};
use latentsweep_statistics::{Findings, SweepFindings};

pub(super) fn paragraph<'a>(findings: &Findings, sweeps: impl Iterator<Item = &'a SweepFindings>) -> String {
    let mut trainers: Vec<(Trainer, Settings)> = Vec::new();
    let mut seed_counts = BTreeSet::new();
    let mut precisions = BTreeSet::new();
    let mut searches = BTreeSet::new();
    let (mut has_thresholds, mut planned, mut unfinished) = (false, 0, 0);
    for found in sweeps {
        precisions.extend(found.sweep.precision().map(|precision| Value::Real(precision.share)));
        searches.extend(search_sentences(&found.sweep));
        for cell in &found.cells {
            let finished = cell.trials.iter().filter(|status| status.samples().is_some()).count();
            (planned, unfinished) = (planned + cell.trials.len(), unfinished + cell.trials.len() - finished);
            if finished == 0 {
                continue;
            }
            seed_counts.insert(Value::Integer(finished as u64));
            let cell = found.sweep.cell(cell.position);
            let place =
                trainers.iter().position(|(trainer, _)| *trainer == cell.trainer).unwrap_or_else(|| {
                    trainers.push((cell.trainer, Settings::default()));
                    trainers.len() - 1
                });
            trainers[place].1.add(&cell);
            has_thresholds |= cell.has_threshold();
        }
    }
    if trainers.is_empty() {
        return "No trial has finished yet.".to_owned();
    }
    let mut sentences: Vec<_> =
        trainers.iter().map(|(trainer, settings)| (trainer.methods)(settings)).collect();
    sentences.push(format!("Each setting was run with {} seeds.", listed_values(&seed_counts)));
    if unfinished > 0 {
        sentences.push(format!(
            "Of {} that were planned, {} did not finish.",
            counted(planned, "trial"),
            with_separators(unfinished as u64)
        ));
    }
    if !precisions.is_empty() {
        sentences.push(format!(
            "Where a precision was set, seeds were doubled, up to a limit, until the median's interval lay within a \
             share of {} of it, with the 5% chance of a miss split among the looks.",
            listed_values(&precisions)
        ));
    }
    sentences.extend(searches);
    if has_thresholds {
        sentences.push(
            "Means have 95% Student-t intervals, and are withheld where a trial did not reach the threshold. \
             Medians count such trials as infinite, and have intervals from order statistics. \
             Exponents and ratios are means over seeds of each seed's log-log slope or log ratio, with Student-t intervals."
                .to_owned(),
        );
    }
    if has_thresholds && findings.campaign.has_commands() {
        sentences.push(
            "A crossing is known only to lie between two of a program's reports, and each interval allows for any place in \
             that gap. A loop that ended without reaching counts as needing more samples than it used."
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

fn search_sentences(sweep: &Sweep) -> impl Iterator<Item = String> {
    let tuning = sweep.tuning().map(|tuning| {
        let keys: Vec<_> = tuning.keys.iter().map(|key| key.name()).collect();
        let (keys, seeds) = (listed(keys.iter().map(|&key| key.to_owned()).collect(), "and"), counted(tuning.seeds as usize, "seed"));
        let candidates = counted(tuning.candidates as usize, if tuning.is_drawn { "quasi-random (Sobol) candidate" } else { "candidate" });
        match &tuning.objective {
            None => format!(
                "For each setting, {keys} took the one of {candidates} with the least median samples on {seeds} that served \
                 for nothing else, and the first listed on a tie. Candidates ran under doubling budgets until they could no \
                 longer win, which gives the same winner as running each in full."
            ),
            Some(Objective { metric, is_maximized }) => format!(
                "For each setting, {keys} took one of {candidates}. These were narrowed by their {metric} on one seed, by \
                 successive halving where it was reported during training, and the finalist with the {} mean on {seeds} \
                 won. Its results are from other seeds.",
                if *is_maximized { "greatest" } else { "least" }
            ),
        }
    });
    let boundary = sweep.boundary().map(|(key, _)| {
        format!(
            "The value of {} at which half the seeds reach the threshold was found by bisection, and interpolated \
             between its two neighbours. Its 95% interval runs to the nearest trained values that a sign test puts \
             on either side. A setting whose threshold is below the Bayes loss, by more than the luck of a test set, may be counted as a failure untrained.",
            key.name()
        )
    });
    tuning.into_iter().chain(boundary)
}
