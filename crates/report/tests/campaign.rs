//! Reports of made-up findings, whose figures are therefore known.

use std::sync::Arc;

use latentsweep_common::{Campaign, Cell, CurvePoint, Model, Source, TrialStatus};
use latentsweep_plot::Style;
use latentsweep_report::{CampaignReport, Chart, Choices, Format, comparison_rows, fit_rows};
use latentsweep_statistics::{Curves, Findings, comparisons, fits};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

fn findings(text: &str, mut status: impl FnMut(&Cell, u64) -> TrialStatus) -> Findings {
    let source = Source { default_name: Some("made-up".into()), text: text.into(), ..Source::default() };
    let campaign = Campaign::parse(&source).expect("the campaign is valid");
    let mut findings = Findings::new(source, Arc::new(campaign));
    for found in &mut findings.sweeps {
        for (position, cell) in found.sweep.cells() {
            (0..found.sweep.seed_count())
                .for_each(|seed| found.push(position, status(&cell, seed), Default::default()));
        }
    }
    findings
}

fn reached(samples: u64) -> TrialStatus {
    TrialStatus::Reached { samples, loss: 0.01 }
}

fn charts(findings: &Findings, choices: &Choices) -> Vec<Chart> {
    let curve =
        [(64, 1.0), (128, 0.5), (2_000_000_000, 0.1)].map(|(samples, loss)| CurvePoint { samples, loss });
    let curves: Curves = CampaignReport::curves_wanted(findings, choices)
        .into_iter()
        .map(|key| (key, curve.to_vec()))
        .collect();
    CampaignReport::new(findings, &curves, choices)
        .expect("the choices are valid")
        .sections
        .into_iter()
        .flat_map(|section| section.charts)
        .collect()
}

/// Without the sweep's number and name.
fn names(charts: &[Chart]) -> Vec<&str> {
    charts.iter().map(|chart| chart.name.splitn(3, '-').last().expect("it has a name")).collect()
}

fn cell_rows(chart: &Chart) -> Vec<&str> {
    chart.csv.lines().skip(1).filter(|row| !row.contains(",seed")).collect()
}

#[test]
fn axes_are_picked_from_the_sweep_unless_they_are_chosen() {
    let default = Choices::default();
    let along_model = Choices { x: Some("model".into()), ..Choices::default() };
    let one_delta = Choices { filters: vec![("delta".into(), vec!["1e-1".into()])], ..Choices::default() };
    let plane = "d = [30, 60, 90]\ndelta = [0.1, 0.2]";
    for (text, choices, expected) in [
        ("d = 30", &default, &["samples", "curves"][..]),
        ("d = [30, 60]\nmodel = ['bsc', 'gaussian']", &default, &["samples-by-d", "curves-by-d"]),
        ("model = ['bsc', 'gaussian']", &default, &["samples-by-model", "curves-by-model"]),
        (plane, &default, &["samples-by-d", "samples-by-delta", "samples-by-d-and-delta", "curves-by-d"]),
        (plane, &one_delta, &["samples-by-d", "curves-by-d"]),
        (
            "d = [30, 30]\ndelta = [0.1, 0.2]\nzip = ['d', 'delta']",
            &default,
            &["samples-by-delta", "curves-by-delta"],
        ),
        (
            "d = [30, 60]\nmodel = ['bsc', 'gaussian']",
            &along_model,
            &["samples-by-model", "samples-by-model-and-d", "curves-by-model"],
        ),
    ] {
        assert_eq!(names(&charts(&findings(text, |_, _| reached(64)), choices)), expected, "{text}");
    }
}

#[test]
fn one_trial_that_never_reached_turns_the_figure_to_medians() {
    let text = "d = [90, 30, 60]\nseeds = 3\nmax_samples = 5000";
    let samples = |seed: u64| reached([100, 200, 600][seed as usize]);
    let chart = charts(&findings(text, |_, seed| samples(seed)), &Choices::default()).remove(0);
    assert!(cell_rows(&chart).iter().all(|row| row.contains(",mean,300.0,")), "{}", chart.csv);

    let status = |cell: &Cell, seed| match (cell.d, seed) {
        (30, _) | (60, 0) => TrialStatus::Exhausted { samples: 5000 },
        _ => samples(seed),
    };
    let chart = charts(&findings(text, status), &Choices::default()).remove(0);
    let expected = [
        ",30,,beyond_budget,5000.0,,,3,3",
        ",60,,median,600.0,200.0,inf,3,3",
        ",90,,median,200.0,100.0,600.0,3,3",
    ];
    assert_eq!(cell_rows(&chart), expected);
    assert_eq!(chart.csv.matches("seed_not_reached,5000.0").count(), 4);
    assert!(
        chart.caption.contains("Medians are drawn") && chart.caption.contains("covers less"),
        "{}",
        chart.caption
    );
    let image = chart.figure.draw(&Style::default()).svg();
    assert!(image.contains(">Median samples to threshold<") && image.contains(">not reached<"));
}

#[test]
fn an_unfinished_cell_shows_only_its_leading_seeds() {
    let status = |cell: &Cell, seed| match (cell.d, seed) {
        (30, 1) | (60, 0) => TrialStatus::Running,
        _ => reached(100 + seed),
    };
    let chart = charts(&findings("d = [30, 60]\nseeds = 3", status), &Choices::default()).remove(0);
    let rows: Vec<_> = chart.csv.lines().skip(1).collect();
    assert_eq!(rows, [",30,,mean,100.0,,,1,3", ",30,0,seed,100.0,,,,", ",60,,pending,,,,0,3"]);
    assert!(
        chart.caption.ends_with("alone: 1 of 2 cells. No result yet: 1 of 2 cells."),
        "{}",
        chart.caption
    );
}

#[test]
fn curves_end_at_the_budget_and_carry_both_floors() {
    let chart = charts(&findings("d = 3\ndelta = 0.5", |_, _| reached(64)), &Choices::default()).remove(1);
    assert_eq!(chart.csv, "series,samples,loss,threshold,bayes_loss\n,64,1.0,0.05,1.0\n,128,0.5,0.05,1.0\n");
}

#[test]
fn a_trainer_that_ignores_the_axis_is_drawn_all_along_it() {
    let text = "trainer = ['sgd', 'spectral']\nwidth = [8, 16]\nseeds = 1";
    let chart = charts(&findings(text, |_, _| reached(64)), &Choices::default()).remove(0);
    let starts: Vec<_> = cell_rows(&chart).iter().map(|row| row.split(",,").next().unwrap()).collect();
    assert_eq!(starts, ["sgd,8", "sgd,16", "spectral,8", "spectral,16"]);
}

#[test]
fn a_large_sweep_is_thinned_and_says_so() {
    let text = "d = { from = 3, to = 602, step = 1 }\nwidth = { from = 1, to = 9, step = 1 }\nbatch = [1,2,3,4,5,6,7,8]\nseeds = 1";
    let charts = charts(&findings(text, |cell, _| reached(cell.d as u64)), &Choices::default());
    assert_eq!(cell_rows(&charts[0]).len(), 7 * 500);
    for part in ["7 of 8 lines", "500 of 600 values", "4 of 9 such figures"] {
        assert!(charts[0].caption.contains(part), "{}", charts[0].caption);
    }
    assert_eq!(charts.len(), 3 * 4 + 4 + 1);
}

#[test]
fn any_sweep_in_any_state_can_be_drawn() {
    let axes = [
        "d = [30, 3, 3000]",
        "delta = [0, 0.5, 1]",
        "lr = [1e-30, 1e30]",
        "trainer = ['sgd', 'layerwise', 'covariance']",
        "tau = ['auto', 0.5]",
        "target = ['parity', '-s1', 'majority']",
        "max_samples = [1, 1e15]",
    ];
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut drawn = 0;
    for _ in 0..60 {
        let count = random.random_range(0..4);
        let mut lines: Vec<_> = axes.sample(&mut random, count).copied().collect();
        if lines.contains(&axes[4]) && !lines.contains(&axes[3]) {
            lines.push(axes[3]);
        }
        let text = format!("{}\nseeds = {}", lines.join("\n"), random.random_range(1..4));
        let kinds = random.random_range(1..=5);
        let status = |cell: &Cell, _| {
            let samples = random.random_range(1..=cell.max_samples);
            let exhausted = TrialStatus::Exhausted { samples: cell.max_samples };
            let all = [
                TrialStatus::Pending,
                reached(samples),
                exhausted,
                TrialStatus::Diverged { samples },
                TrialStatus::Failed,
            ];
            all[random.random_range(0..kinds)]
        };
        let charts = charts(&findings(&text, status), &Choices::default());
        let mut unique = names(&charts);
        unique.sort_unstable();
        unique.dedup();
        assert!(!charts.is_empty() && unique.len() == charts.len(), "{text}");
        for chart in charts {
            let image = chart.figure.draw(&Style::default()).svg();
            assert!(!image.contains("NaN") && !image.contains("inf"), "{text}: {}", chart.name);
            drawn += 1;
        }
    }
    assert!(drawn > 150);
}

#[test]
fn rows_spell_a_bound_with_an_open_end() {
    let findings = findings("model = ['bsc', 'gaussian']\nd = [10, 1000]\nseeds = 2", |cell, _| {
        let is_slow = cell.d == 1000 && cell.model == Model::Bsc;
        if is_slow { TrialStatus::Exhausted { samples: cell.max_samples } } else { reached(100_032) }
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let fitted = text(fit_rows(&findings.campaign, &fits(&findings.sweeps[0]), Format::Csv));
    assert!(fitted.starts_with(
        "sweep,model,d,delta,along,from,to,cells,planned,n,never_reached,exponent,exponent_lo,exponent_hi,\
         constant,logarithmic,power,sentence\n"
    ));
    assert!(
        fitted.contains(",bsc,,0.2,d,10.0,1000.0,2,2,2,2,,0.99") && fitted.contains(",inf,rejected,,,"),
        "{fitted}"
    );

    let compared = comparison_rows(&findings.campaign, &comparisons(&findings.sweeps[0]), Format::Json);
    let rows: serde_json::Value = serde_json::from_slice(&compared).unwrap();
    assert!(rows[1]["ratio"].is_null() && rows[1]["ratio_lo"] == 0.0 && rows[1]["d"] == 1000);
    assert!((0.01..0.0102).contains(&rows[1]["ratio_hi"].as_f64().unwrap()));
    assert!(rows[2]["d"].is_null() && rows[2]["scope"] == "pooled" && rows[2]["baseline"] == "bsc");
}
