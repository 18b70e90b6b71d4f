//! A user's loop, whose crossing is known only to lie between two reports, and which may end before it.

use latentsweep_common::{Cell, Metrics, TrialStatus};
use latentsweep_statistics::{Answer, BadChoice, ComparisonChoice, Findings, FitChoice};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::support::{campaign, comparisons, covers, fits, normal, program, reported, run};

const MANUAL: &str = include_str!("../../../../docs/reference/fits.md");
const ROUNDS: usize = 1000;
const PARAMS: &str = "d = [50, 100, 200, 400]\nnet = ['plain', 'wide']";

/// Where a loop's reports fall, and after how many samples it ends.
#[derive(Clone, Copy)]
struct Loop {
    /// `None` reports whenever the samples have grown by 1%.
    epoch: Option<u64>,
    length: u64,
}

impl Loop {
    fn trial(self, cost: f64) -> (TrialStatus, Metrics) {
        let (mut before, mut samples) = (0, self.epoch.unwrap_or(1));
        if let Some(epoch) = self.epoch {
            before = cost as u64 / epoch * epoch;
            samples += before;
        }
        while (samples as f64) < cost {
            (before, samples) = (samples, samples + samples.div_ceil(100));
        }
        // The loss is another for each seed.
        let reached = TrialStatus::Reached { samples, before: Some(before), loss: 1.0 / cost };
        (
            if samples <= self.length { reached } else { TrialStatus::Exhausted { samples: self.length } },
            Metrics::default(),
        )
    }
}

/// Its exponent in d is 1, and `wide` needs twice as much.
fn median_cost(cell: &Cell) -> f64 {
    10.0 * cell.number("d").unwrap() * if cell.params["net"].label() == "wide" { 2.0 } else { 1.0 }
}

/// The median of the last cell but one, the exponent of its line, and the ratio of its pair.
fn intervals(findings: &Findings) -> [[f64; 2]; 3] {
    let found = &findings.sweeps[0];
    let cell = found.sweep.cell(6);
    let [low, high] = found.cells[6].summary(&found.sweep, &cell).median.unwrap().interval.unwrap();
    let anything = [f64::NEG_INFINITY, f64::INFINITY];
    [
        [low, high],
        fits(found)[0].exponent.limits().unwrap_or(anything),
        comparisons(found)[3].ratio.limits().unwrap_or(anything),
    ]
}

#[test]
fn intervals_cover_however_rarely_a_loop_reports_and_however_soon_it_ends() {
    let (mut random, mut table) = (ChaCha8Rng::seed_from_u64(0), String::new());
    let campaign = program("threshold = 0.05\nseeds = 6", PARAMS);
    let epochs = [
        ("each 1%", None),
        ("each 10 samples", Some(10)),
        ("each 100", Some(100)),
        ("each 1,000", Some(1000)),
        ("once, at 5,000", Some(5000)),
    ];
    for (name, epoch) in epochs {
        let mut least = [ROUNDS; 3];
        for (spread, length) in [(0.03, 100_000), (0.2, 100_000), (0.03, 4000), (0.2, 4000)] {
            let own = Loop { epoch, length: if epoch == Some(5000) { 5000 } else { length } };
            let mut covered = [0; 3];
            for _ in 0..ROUNDS {
                // The true costs fall anywhere between the reports.
                let scale = random.random_range(0.7..1.4);
                let findings = reported(&campaign, |cell, _| {
                    own.trial(scale * median_cost(cell) * (spread * normal(&mut random)).exp())
                });
                for ((count, [low, high]), truth) in
                    covered.iter_mut().zip(intervals(&findings)).zip([4000.0 * scale, 1.0, 2.0])
                {
                    *count += usize::from(low <= truth && truth <= high);
                }
            }
            least = [0, 1, 2].map(|at| least[at].min(covered[at]));
        }
        assert!(least.iter().all(|&count| count * 100 >= ROUNDS * 93), "{name}: {least:?}");
        let [median, exponent, ratio] = least.map(|count| 100.0 * count as f64 / ROUNDS as f64);
        table += &format!("| {name} | {median:.1}% | {exponent:.1}% | {ratio:.1}% |\n");
    }
    assert!(MANUAL.contains(&table), "docs/reference/fits.md should hold:\n{table}");
}

#[test]
fn reports_at_each_percent_widen_the_intervals_only_a_little() {
    let (mut random, mut widths) = (ChaCha8Rng::seed_from_u64(1), [[0.0; 3]; 2]);
    let campaign = program("threshold = 0.05\nseeds = 6", PARAMS);
    for _ in 0..200 {
        let trial = |cell: &Cell, _| {
            Loop { epoch: None, length: 100_000 }.trial(median_cost(cell) * (0.2 * normal(&mut random)).exp())
        };
        let gapped = reported(&campaign, trial);
        let mut exact = gapped.clone();
        for status in exact.sweeps[0].cells.iter_mut().flat_map(|cell| &mut cell.trials) {
            if let TrialStatus::Reached { before, .. } = status {
                *before = None;
            }
        }
        for (widths, findings) in widths.iter_mut().zip([gapped, exact]) {
            widths.iter_mut().zip(intervals(&findings)).for_each(|(width, [low, high])| *width += high - low);
        }
    }
    let growth = [0, 1, 2].map(|at| widths[0][at] / widths[1][at]);
    assert!(growth.iter().all(|growth| (1.0..1.06).contains(growth)), "{growth:?}");
}

/// Costs within a tenth of 10 d.
fn line(ds: &str, own: Loop) -> Findings {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let trial = |cell: &Cell, _| own.trial(cell.number("d").unwrap() * random.random_range(9.0..11.0));
    reported(&program("threshold = 0.05\nseeds = 6", &format!("d = {ds}")), trial)
}

#[test]
fn a_loop_that_ends_counts_at_the_samples_that_it_used() {
    let findings = line("[100, 200, 500]", Loop { epoch: Some(40), length: 4000 });
    let (found, fit) = (&findings.sweeps[0], &fits(&findings.sweeps[0])[0]);
    assert!(matches!(fit.exponent, Answer::AtLeast(0.7..=1.0)), "{fit:?}");
    assert!(fit.sentence().contains("6 of 18 trials ended without reaching"), "{}", fit.sentence());
    let median = found.cells[2].summary(&found.sweep, &found.sweep.cell(2)).median.unwrap();
    assert_eq!(median.interval, Some([4000.0, f64::INFINITY]));
}

#[test]
fn where_the_gaps_decide_the_sentence_says_to_report_more_often() {
    for (epoch, is_blurred) in [(10, false), (1000, true), (5000, true)] {
        let fit =
            &fits(&line("[50, 100, 200, 400]", Loop { epoch: Some(epoch), length: 100_000 }).sweeps[0])[0];
        assert_eq!(fit.sentence().contains("report more often"), is_blurred, "{}", fit.sentence());
        assert!(covers(fit.exponent, 1.0) || matches!(fit.exponent, Answer::Withheld(_)), "{fit:?}");
    }
}

#[test]
fn seeds_that_are_one_run_get_no_interval() {
    let own = Loop { epoch: Some(10), length: 100_000 };
    let findings =
        reported(&program("threshold = 0.05\nseeds = 6", PARAMS), |cell, _| own.trial(median_cost(cell)));
    let found = &findings.sweeps[0];
    let summary = found.cells[0].summary(&found.sweep, &found.sweep.cell(0));
    assert_eq!([summary.mean, summary.median].map(|estimate| estimate.unwrap().interval), [None; 2]);
    assert!(matches!(
        [fits(found)[0].exponent, comparisons(found)[0].ratio],
        [Answer::OneSeed(_), Answer::OneSeed(_)]
    ));
    assert!(fits(found)[0].sentence().contains("Every seed gave the very same numbers"));
}

#[test]
fn a_metric_is_fitted_and_compared_unless_it_has_no_logarithm() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let findings = reported(&program("seeds = 6", &format!("{PARAMS}\ndata_seed = [1, 2]")), |cell, _| {
        let loss = (0.02 * normal(&mut random)).exp() / median_cost(cell).sqrt();
        (TrialStatus::Completed { samples: 10 }, Metrics::new([("loss", loss), ("reward", -loss)]).unwrap())
    });
    let fits =
        |metric: &str| FitChoice { metric: Some(metric.into()), ..FitChoice::default() }.fits(&findings);
    assert!(
        fits("loss")
            .unwrap()
            .iter()
            .all(|fit| fit.axis() == "d" && (fit.exponent.value().unwrap() + 0.5).abs() < 0.02)
    );
    assert!(fits("reward").unwrap()[0].sentence().contains("no value above 0"));
    assert!(matches!(fits("los"), Err(BadChoice::NoMetric(..))));
    let ratios = ComparisonChoice { metric: Some("loss".into()), ..ComparisonChoice::default() }
        .comparisons(&findings);
    assert!(covers(ratios.unwrap().pop().unwrap().ratio, 0.5_f64.sqrt()));
}

#[test]
fn nothing_is_fitted_along_a_tuned_key() {
    let findings = run(&campaign("d=30,60 lr=0.01,0.02 tune=lr seeds=2"), |cell, _| cell.d as f64 * 100.0);
    for along in ["lr", "lr*d"] {
        let choice = FitChoice { along: Some(along.into()), ..FitChoice::default() };
        assert_eq!(choice.fits(&findings).unwrap_err(), BadChoice::Tuned(along.into()));
    }
}
