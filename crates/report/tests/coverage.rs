//! The median's interval in rows, with fixed seeds and under a precision: by known answers and by simulation.

use latentsweep_common::TrialStatus::{self, Exhausted, Failed, Pending, Reached};
use latentsweep_common::{Campaign, Source};
use latentsweep_report::{Format, RowRequest, RowWriter, TrialRow};
use latentsweep_statistics::plan_seeds;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use statrs::distribution::{ContinuousCDF, Normal};

const CELLS: usize = 4000;
const EXHAUSTED: TrialStatus = Exhausted { samples: 1 << 50 };

fn reached(samples: u64) -> TrialStatus {
    Reached { samples, before: None, loss: 0.01 }
}

/// The `columns` of a row for each of `cells`, whose trials come from `draw` for as long as the rule asks.
fn rows<const N: usize>(
    settings: &str,
    cells: usize,
    columns: [&str; N],
    mut draw: impl FnMut() -> TrialStatus,
) -> Vec<[String; N]> {
    let overrides = settings.split(' ').map(String::from).collect();
    let source = Source { default_name: Some("a".into()), overrides, ..Source::default() };
    let campaign = Campaign::parse(&source).expect("a valid campaign");
    let sweep = &campaign.sweeps()[0];
    let cell = sweep.cell(0);
    let options = RowRequest { format: Format::Csv, ..RowRequest::default() };
    let mut writer = RowWriter::new(&campaign, options, &Default::default()).expect("it has no selection");
    for _ in 0..cells {
        let statuses: Vec<_> = (0..sweep.most_seeds()).map(|_| draw()).collect();
        let plan = sweep.precision().map(|precision| plan_seeds(precision, statuses.iter().copied()));
        for &status in &statuses[..plan.map_or(statuses.len(), |plan| plan.planned as usize)] {
            let metrics = &Default::default();
            writer.push(TrialRow {
                tuned: None,
                place: (0, 0),
                sweep,
                cell: &cell,
                seed: 0,
                status,
                metrics,
                last_loss: None,
                record: None,
            });
        }
    }
    let bytes = writer.finish();
    let mut reader = csv::Reader::from_reader(bytes.as_slice());
    let header = reader.headers().expect("a header");
    let indices = columns.map(|name| header.iter().position(|column| column == name).expect("the column"));
    let rows: Vec<_> =
        reader.records().flatten().map(|row| indices.map(|index| row[index].to_owned())).collect();
    assert_eq!(rows.len(), cells);
    rows
}

/// With looks at 4, 8 and 16 seeds, the first cannot stop, and the others miss with chances 2/256 and 274/65536.
#[test]
fn a_row_says_why_its_cell_stopped() {
    let columns = ["planned", "n", "median", "median_lo", "median_hi", "median_coverage", "stopped"];
    let [low, high, outlier] = [9500, 10_500, 10_600].map(reached);
    for (settings, statuses, expected) in [
        ("batch=250", &[low, high][..], "8,8,10000.0,9500.0,10500.0,0.988006591797,precise"),
        ("batch=251", &[low, high], "8,8,10000.0,9500.0,10500.0,0.988006591797,coarse"),
        ("trainer=layerwise", &[reached(4096)], "8,8,4096.0,4096.0,4096.0,0.988006591797,coarse"),
        ("d=9", &[low, outlier], "16,16,10050.0,9500.0,10600.0,0.988006591797,max_seeds"),
        ("d=900", &[EXHAUSTED], "8,8,inf,inf,inf,0.988006591797,beyond_budget"),
        ("d=9", &[EXHAUSTED], "8,8,inf,inf,inf,0.988006591797,below_bayes"),
        ("d=9", &[EXHAUSTED, EXHAUSTED, low], "16,16,inf,9500.0,inf,0.988006591797,max_seeds"),
        ("d=9", &[low, high, Failed, low], "4,3,9500.0,0.0,inf,0.875,"),
        ("d=9", &[low, high, low, high, Pending], "8,7,10000.0,9500.0,10500.0,0.875,"),
    ] {
        let mut statuses = statuses.iter().copied().cycle();
        let settings = format!("precision=0.05 seeds=4 max_seeds=16 {settings}");
        assert_eq!(rows(&settings, 1, columns, || statuses.next().expect("a cycle"))[0].join(","), expected);
    }
}

fn log_normal(sigma: f64, share: f64) -> f64 {
    (1e6 * (sigma * Normal::standard().inverse_cdf(share)).exp()).round()
}

fn within(budget: f64, samples: f64) -> f64 {
    if samples <= budget { samples } else { f64::INFINITY }
}

type Quantile = fn(f64) -> f64;

/// Each by its quantile function, so that the true median is its value at a half.
const SHAPES: [(&str, Quantile); 6] = [
    ("mildly skewed", |share| log_normal(0.1, share)),
    ("very skewed", |share| log_normal(1.0, share)),
    ("two modes", |share| log_normal(0.05, share) * if share > 0.55 { 2.0 } else { 1.0 }),
    ("tied", |share| (log_normal(0.1, share) / 45_000.0).ceil() * 45_000.0),
    ("40% censored", |share| within(log_normal(0.1, 0.6), log_normal(0.1, share))),
    ("60% censored", |share| within(log_normal(0.1, 0.4), log_normal(0.1, share))),
];

/// `cargo test --test coverage -- --nocapture` prints the table in docs/reference/results.md.
#[test]
fn the_interval_covers_at_its_stated_rate() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for settings in
        ["seeds=5", "seeds=10", "seeds=40", "precision=0.05", "precision=0.1 seeds=6 max_seeds=24"]
    {
        let mut line = String::new();
        for (shape, quantile) in SHAPES {
            let draw = || match quantile(random.random_range(1e-12..1.0)) {
                f64::INFINITY => EXHAUSTED,
                samples => reached(samples as u64),
            };
            let rows = rows(settings, CELLS, ["median_lo", "median_hi", "median_coverage"], draw);
            let rows: Vec<_> =
                rows.into_iter().map(|row| row.map(|real| real.parse::<f64>().expect("a real"))).collect();
            let stated = rows[0][2];
            assert!(rows.iter().all(|row| row[2] == stated) && (stated >= 0.95 || settings == "seeds=5"));
            let covering = rows.iter().filter(|[low, high, _]| (low..=high).contains(&&quantile(0.5)));
            let covered = covering.count() as f64 / CELLS as f64;
            let error = (stated * (1.0 - stated) / CELLS as f64).sqrt();
            assert!(covered >= stated - 3.0 * error, "{settings}, {shape}: {covered} against {stated}");
            if line.is_empty() {
                line = format!("| `{settings}` | {:.1} |", 100.0 * stated);
            }
            line += &format!(" {:.1} |", 100.0 * covered);
        }
        println!("{line}");
    }
}
