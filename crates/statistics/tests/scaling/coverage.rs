//! How often the intervals hold the truth and the verdicts are wrong, by seeded simulation.

use latentsweep_common::{Cell, Model};
use latentsweep_statistics::{Answer, Findings};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::support::{campaign, comparisons, covers, fits, run};

const MANUAL: &str = include_str!("../../../../docs/reference/fits.md");
const ROUNDS: usize = 4000;
/// Checks so close together that the intervals get no help from their spacing.
const FINE: &str = "batch=1 resolution=0";
const LINE: &str = "d=30,100,300,1000";

/// What multiplies a trial's cost. It is log-normal, with half the variance shared by the cells of a seed.
#[derive(Clone, Copy)]
struct Noise {
    spread: f64,
    slow: Slow,
}

/// Which trials take twice as long, one time in twelve.
#[derive(Clone, Copy, PartialEq)]
enum Slow {
    None,
    Seeds,
    Trials,
    /// Only in the cell with the largest d under `gaussian`, so that nothing cancels.
    OneCell,
}

const MILD: Noise = Noise { spread: 0.2, slow: Slow::None };

impl Noise {
    fn rounds<F: Fn(&Cell) -> f64>(self, settings: &str, cost: F) -> impl Iterator<Item = Findings> + use<F> {
        let (campaign, mut random) = (campaign(settings), ChaCha8Rng::seed_from_u64(1));
        let mut factor = move |can_be_slow: bool| {
            let [radius, angle, luck]: [f64; 3] = random.random();
            let normal = (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * angle).cos();
            let slowness = if can_be_slow && luck < 1.0 / 12.0 { 2.0 } else { 1.0 };
            slowness * (self.spread * normal / 2_f64.sqrt()).exp()
        };
        (0..ROUNDS).map(move |_| {
            let seeds = 0..campaign.sweeps[0].sweep.seed_count();
            let shared: Vec<_> = seeds.map(|_| factor(self.slow == Slow::Seeds)).collect();
            run(&campaign, |cell, seed| {
                let is_last = cell.d == 1000 && cell.model == Model::Gaussian;
                cost(cell)
                    * shared[seed]
                    * factor(self.slow == Slow::Trials || self.slow == Slow::OneCell && is_last)
            })
        })
    }

    /// The percentages for the mean, the exponent and the ratio, all of which involve the last cell.
    fn coverage(self, seeds: usize) -> [f64; 3] {
        let slowness = if self.slow == Slow::None { 1.0 } else { 13.0 / 12.0 };
        let mean = 1e5 * slowness * (self.spread * self.spread / 2.0).exp();
        // The mean logarithm of that one cell is raised, and so are the true slope and ratio.
        let raised = if self.slow == Slow::OneCell { 2_f64.ln() / 12.0 } else { 0.0 };
        let logs = [30.0, 100.0, 300.0, 1000.0].map(f64::ln);
        let centred = logs.map(|log| log - logs.iter().sum::<f64>() / 4.0);
        let exponent = raised * centred[3] / centred.iter().map(|x| x * x).sum::<f64>();
        let mut hits = [0; 3];
        for findings in self.rounds(&format!("{FINE} {LINE} model=bsc,gaussian seeds={seeds}"), |_| 1e5) {
            let [low, high] = last_mean(&findings);
            hits[0] += usize::from(low <= mean && mean <= high);
            hits[1] += usize::from(covers(fits(&findings.sweeps[0])[1].exponent, exponent));
            hits[2] += usize::from(covers(comparisons(&findings.sweeps[0])[3].ratio, raised.exp()));
        }
        hits.map(percent)
    }
}

/// The interval that `results` prints for the last cell.
fn last_mean(findings: &Findings) -> [f64; 2] {
    let found = &findings.sweeps[0];
    let last = found.cells.last().unwrap();
    last.summary(&found.sweep, &found.sweep.cell(last.position)).mean.unwrap().interval.unwrap()
}

fn percent(count: usize) -> f64 {
    100.0 * count as f64 / ROUNDS as f64
}

#[track_caller]
fn assert_documented(rows: &[(String, Vec<f64>)]) {
    let row = |(name, figures): &(String, Vec<f64>)| {
        figures.iter().fold(format!("| {name} |"), |row, figure| format!("{row} {figure:.1}% |"))
    };
    let table = rows.iter().map(row).collect::<Vec<_>>().join("\n");
    assert!(MANUAL.contains(&table), "docs/reference/fits.md lacks:\n{table}");
}

#[test]
fn the_intervals_cover_mild_data_and_the_manual_says_how_they_cover_heavy_tails() {
    let heavy = |slow| Noise { spread: 0.05, slow };
    let mut rows = Vec::new();
    for (name, noise) in [
        ("log-normal, σ = 0.2", MILD),
        ("slow seeds", heavy(Slow::Seeds)),
        ("slow trials", heavy(Slow::Trials)),
        ("slow trials in one cell", heavy(Slow::OneCell)),
    ] {
        for seeds in [5, 10] {
            let coverage = noise.coverage(seeds);
            assert!(
                noise.slow != Slow::None || coverage.iter().all(|share| (93.0..96.5).contains(share)),
                "{coverage:?}"
            );
            rows.push((format!("{name} | {seeds}"), coverage.to_vec()));
        }
    }
    assert_documented(&rows);
}

#[test]
fn known_exponents_are_recovered() {
    for truth in [0.0, 0.5, 1.0] {
        let rounds = MILD.rounds(&format!("{FINE} {LINE} seeds=5"), |cell| 1e3 * (cell.d as f64).powf(truth));
        let answers: Vec<_> = rounds.map(|findings| fits(&findings.sweeps[0])[0].exponent).collect();
        let mean = answers.iter().map(|answer| answer.value().unwrap()).sum::<f64>() / ROUNDS as f64;
        assert!((mean - truth).abs() < 0.002, "{mean} for {truth}");
        assert!(percent(answers.iter().filter(|&&answer| covers(answer, truth)).count()) >= 93.0);
    }
}

#[test]
fn intervals_hold_where_most_seeds_tie() {
    for (spread, exponent) in [(0.01, 0.03), (0.03, 0.1), (0.06, 0.02), (0.1, 0.05)] {
        let noise = Noise { spread, slow: Slow::None };
        let rounds =
            noise.rounds("resolution=0.2 d=100,200 seeds=5", |cell| 1e4 * (cell.d as f64).powf(exponent));
        let hits = rounds.filter(|findings| covers(fits(&findings.sweeps[0])[0].exponent, exponent)).count();
        assert!(percent(hits) >= 95.0, "{spread}: {hits}");
    }
}

/// The dearest cell costs 632,000, so the budgets go from cutting most trials of two cells to cutting a few of one.
#[test]
fn bounds_hold_however_many_trials_are_cut_short() {
    for budget in [300_000, 600_000, 750_000, 900_000] {
        let settings = format!("{FINE} {LINE} model=bsc,gaussian seeds=5 max_samples={budget}");
        let cost = |cell: &Cell| (cell.d as f64).sqrt() * if cell.model == Model::Bsc { 2e4 } else { 1e4 };
        let (mut bounds, mut wrong) = ([0; 2], [0; 2]);
        for findings in MILD.rounds(&settings, cost) {
            let (exponent, ratio) =
                (fits(&findings.sweeps[0])[0].exponent, comparisons(&findings.sweeps[0])[4].ratio);
            for (index, answer) in [exponent, ratio].into_iter().enumerate() {
                bounds[index] += usize::from(matches!(answer, Answer::AtLeast(_) | Answer::AtMost(_)));
                wrong[index] += usize::from(answer.limits().is_some() && !covers(answer, 0.5));
            }
        }
        assert!(bounds.iter().all(|&count| count > 20), "{budget}: {bounds:?}");
        assert!(wrong.iter().all(|&count| percent(count) <= 5.5), "{budget}: {wrong:?}");
    }
}

#[test]
fn the_true_form_is_rejected_no_more_often_than_stated() {
    type Form = fn(f64) -> f64;
    let forms: [(&str, Form, f64); 3] =
        [("constant", |_| 1.0, 7.5), ("log d", f64::ln, 2.5), ("√d", f64::sqrt, 2.5)];
    let mut rows = Vec::new();
    for (truth, (name, form, stated)) in forms.into_iter().enumerate() {
        for seeds in [5, 10] {
            let mut counts = [0; 3];
            for findings in
                MILD.rounds(&format!("{FINE} {LINE} seeds={seeds}"), |cell| 1e5 * form(cell.d as f64))
            {
                let rejected = fits(&findings.sweeps[0])[0].rejected;
                for (count, verdict) in
                    counts.iter_mut().zip([rejected.constant, rejected.logarithmic, rejected.power])
                {
                    *count += usize::from(verdict.unwrap());
                }
            }
            let standard_error = (stated * (100.0 - stated) / ROUNDS as f64).sqrt();
            assert!(percent(counts[truth]) <= stated + 2.0 * standard_error, "{name}: {counts:?}");
            rows.push((format!("{name} | {seeds}"), counts.map(percent).to_vec()));
        }
    }
    assert_documented(&rows);
}
