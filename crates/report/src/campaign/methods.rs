//! A paragraph for a paper's methods, from the settings that a campaign's cells have.

use std::collections::BTreeSet;

use itertools::Itertools;
use latentsweep_common::trainers::Settings;
use latentsweep_common::{Objective, Sweep, Trainer, Value, counted, listed, listed_values, with_separators};
use latentsweep_statistics::{Findings, key_name};

pub(super) fn paragraph(findings: &Findings) -> String {
    let (mut trainers, mut seed_counts) = (Vec::<(Trainer, Settings)>::new(), BTreeSet::new());
    let (mut has_thresholds, mut planned, mut failed, mut finished) = (false, 0, 0, 0);
    for (sweep, found) in findings.cells() {
        let seeds = found.trials.iter().filter_map(|status| status.samples()).count();
        (planned, failed, finished) =
            (planned + found.trials.len(), failed + found.failed(), finished + seeds);
        if seeds == 0 {
            continue;
        }
        seed_counts.insert(Value::Integer(seeds as u64));
        let cell = sweep.cell(found.position);
        let place = trainers.iter().position(|(trainer, _)| *trainer == cell.trainer).unwrap_or_else(|| {
            trainers.push((cell.trainer, Settings::default()));
            trainers.len() - 1
        });
        trainers[place].1.add(&cell);
        has_thresholds |= cell.has_threshold();
    }
    if trainers.is_empty() {
        return "No trial has finished yet.".to_owned();
    }
    let mut sentences: Vec<_> =
        trainers.iter().map(|(trainer, settings)| (trainer.methods)(settings)).collect();
    sentences.push(format!("Each setting was run with {} seeds.", listed_values(&seed_counts)));
    let missing = [(planned - finished - failed, "did not finish"), (failed, "failed")];
    let missing = missing.iter().filter(|(count, _)| *count > 0);
    let missing =
        missing.map(|(count, how)| format!("{} {how}", with_separators(*count as u64))).join(" and ");
    if !missing.is_empty() {
        sentences.push(format!("Of {} that were planned, {missing}.", counted(planned, "trial")));
    }
    if failed > 0 {
        sentences.push(
            "Failed trials are left out of all estimates, and the interval of a median allows for any value of theirs."
                .to_owned(),
        );
    }
    let sweeps = || findings.sweeps.iter().map(|found| &found.sweep);
    let precisions: BTreeSet<_> =
        sweeps().filter_map(|sweep| Some(Value::Real(sweep.precision()?.share))).collect();
    if !precisions.is_empty() {
        sentences.push(format!(
            "Where a precision was set, seeds were doubled, up to a limit, until the median's interval lay within a \
             share of {} of it, with the 5% chance of a miss split among the looks.",
            listed_values(&precisions)
        ));
    }
    sentences.extend(sweeps().flat_map(search_sentences).sorted().dedup());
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
    let numerics = findings.numerics.iter().join(" and ");
    let numerics = if numerics.is_empty() { numerics } else { format!(" (numerics {numerics})") };
    sentences
        .push(format!("The analysis was made with latentsweep {}{numerics}.", env!("CARGO_PKG_VERSION")));
    sentences.join(" ")
}

fn search_sentences(sweep: &Sweep) -> impl Iterator<Item = String> {
    let tuning = sweep.tuning().map(|tuning| {
        let keys = listed(tuning.keys.iter().map(|key| key_name(key).to_owned()).collect(), "and");
        let kind = if tuning.is_drawn { "quasi-random (Sobol) candidate" } else { "candidate" };
        let (candidates, seeds) = (counted(tuning.candidates, kind), counted(tuning.seeds, "seed"));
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
            key_name(key)
        )
    });
    tuning.into_iter().chain(boundary)
}
