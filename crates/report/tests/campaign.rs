//! Reports of made-up findings, whose figures are therefore known.

use std::sync::Arc;

use latentsweep_common::{Campaign, Cell, CurvePoint, DatasetId, Metrics, Model, Source, TrialStatus};
use latentsweep_plot::Style;
use latentsweep_report::{
    CampaignReport, Chart, Choices, Format, MetricCurves, comparison_rows, fit_rows, report_files,
};
use latentsweep_statistics::{ComparisonChoice, Filter, Findings, FitChoice, Selection};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

fn findings(text: &str, mut status: impl FnMut(&Cell, u64) -> TrialStatus) -> Findings {
    findings_with_metrics(text, |cell, seed| (status(cell, seed), Metrics::default()))
}

fn findings_with_metrics(
    text: &str,
    mut trial: impl FnMut(&Cell, u64) -> (TrialStatus, Metrics),
) -> Findings {
    let datasets = [
        ("cells".to_owned(), DatasetId::new(b"", 500, &[1000, 1000])),
        ("[command] 1".to_owned(), DatasetId::of_archive(b"")),
    ]
    .into();
    let source =
        Source { default_name: Some("made-up".into()), text: text.into(), datasets, ..Source::default() };
    let campaign = Campaign::parse(&source).expect("the campaign is valid");
    let mut findings = Findings::new(source, Arc::new(campaign));
    for found in &mut findings.sweeps {
        for (position, cell) in found.sweep.cells() {
            for seed in 0..found.sweep.seed_count() {
                let (status, metrics) = trial(&cell, seed);
                found.push(position, status, metrics);
            }
        }
    }
    findings
}

fn completed(metrics: &str) -> (TrialStatus, Metrics) {
    (TrialStatus::Completed { samples: 100 }, metrics.parse().expect("they are metrics"))
}

fn sentences(findings: &Findings) -> Vec<String> {
    let report =
        CampaignReport::new(findings, &MetricCurves::new(), &Choices::default()).expect("there is no choice");
    report.sections.into_iter().flat_map(|section| section.sentences).collect()
}

/// The texts that the figure has, in the order of their drawing.
fn texts(chart: &Chart) -> Vec<String> {
    let image = chart.figure.draw(&Style::default()).svg();
    image
        .lines()
        .filter_map(|line| line.strip_suffix("</text>")?.rsplit('>').next())
        .map(str::to_owned)
        .collect()
}

fn file(findings: &Findings, name: &str) -> String {
    let style = Style { width: 20.0, height: 20.0, ..Style::default() };
    let files = report_files(findings, &MetricCurves::new(), &Choices::default(), &style)
        .expect("there is no choice");
    let (_, bytes) = files.into_iter().find(|(file, _)| file == name).expect("the report has it");
    String::from_utf8(bytes).expect("it is text")
}

fn reached(samples: u64) -> TrialStatus {
    TrialStatus::Reached { samples, before: None, loss: 0.01 }
}

fn charts(findings: &Findings, choices: &Choices) -> Vec<Chart> {
    let curve =
        [(64, 1.0), (128, 0.5), (2_000_000_000, 0.1)].map(|(samples, loss)| CurvePoint { samples, loss });
    let wanted = CampaignReport::curves_wanted(findings, choices).into_iter();
    let curves: MetricCurves = wanted
        .map(|(metric, keys)| (metric, keys.into_iter().map(|key| (key, curve.to_vec())).collect()))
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
    let plane = "d = [30, 60, 90]\ndelta = [0.1, 0.2]";
    for (text, choices, expected) in [
        ("d = 30", &default, &["samples", "curves"][..]),
        ("d = [30, 60]\nmodel = ['bsc', 'gaussian']", &default, &["samples-by-d", "curves-by-d-model-bsc"]),
        ("model = ['bsc', 'gaussian']", &default, &["samples-by-model", "curves-by-model"]),
        (
            plane,
            &default,
            &["samples-by-d", "samples-by-delta", "samples-by-d-and-delta", "curves-by-d-delta-0.1"],
        ),
        (
            "d = [30, 30]\ndelta = [0.1, 0.2]\nzip = ['d', 'delta']",
            &default,
            &["samples-by-delta", "curves-by-delta"],
        ),
        (
            "d = [30, 60]\nmodel = ['bsc', 'gaussian']",
            &along_model,
            &["samples-by-model", "samples-by-model-and-d", "curves-by-model-d-30"],
        ),
    ] {
        assert_eq!(names(&charts(&findings(text, |_, _| reached(64)), choices)), expected, "{text}");
    }
}

#[test]
fn one_trial_that_never_reached_turns_the_figure_to_medians() {
    let text = "d = [90, 30, 60]\nseeds = 3\nmax_samples = 5000\ndelta = 0";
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
    assert!(image.contains(">Median samples to threshold<") && image.contains(">out of budget<"));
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
fn a_failed_trial_is_left_out_and_the_figure_the_table_and_the_methods_say_so() {
    let status = |cell: &Cell, seed| match (cell.d, seed) {
        (30, 0) | (60, _) => TrialStatus::Failed,
        _ => reached(100 * seed),
    };
    let findings = findings("d = [30, 60]\nseeds = 10", status);
    let charts = charts(&findings, &Choices::default());
    let rows = cell_rows(&charts[0]);
    assert!(rows[0].starts_with(",30,,mean,500.0,") && rows[0].ends_with(",9,10"), "{rows:?}");
    assert_eq!(rows[1], ",60,,failed,,,,0,10");
    let caption = &charts[0].caption;
    assert!(caption.contains("left out: 11 trials in 2 of 2 cells") && !caption.contains("yet"), "{caption}");
    assert!(charts[1].caption.starts_with("Learning curves for seed 1"));
    assert!(
        file(&findings, "1-main-table.tex")
            .contains("{9 of 10} & {9} & {1} & {500 (289 to 711)} & {500 (100 to 900)}")
    );
    assert!(file(&findings, "index.html").contains("Of 20 trials that were planned, 11 failed."));
}

#[test]
fn a_param_keeps_its_name_even_where_its_column_has_another() {
    let text = "trainer = 'command'\nseeds = 2\n[command]\nrun = ['train']\n[params]\nn = [1, 2]";
    let findings = findings_with_metrics(text, |cell, seed| {
        completed(&format!("loss={}", (1 + seed) as f64 / cell.number("n").unwrap()))
    });
    let page = file(&findings, "index.html");
    assert!(page.contains("exponent of loss in n lies between -1.00") && !page.contains("n_"), "{page}");
    assert!(page.contains("(estimate -1.0000;"));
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
    let fitted = text(fit_rows(
        &findings.campaign,
        &FitChoice::default().along_each(&findings.sweeps[0]),
        Format::Csv,
    ));
    assert!(fitted.starts_with(
        "sweep,model,d,delta,along,from,to,cells,planned,n,never_reached,exponent,exponent_lo,exponent_hi,\
         constant,logarithmic,power,sentence,diverged,below_bayes,monotone,exponential,factor,factor_lo,factor_hi\n"
    ));
    assert!(
        fitted.contains(",bsc,,0.2,d,10.0,1000.0,2,2,2,2,,0.99") && fitted.contains(",inf,rejected,,,"),
        "{fitted}"
    );

    let compared = comparison_rows(
        &findings.campaign,
        &ComparisonChoice::default().across_each(&findings.sweeps[0]),
        Format::Json,
    );
    let rows: serde_json::Value = serde_json::from_slice(&compared).unwrap();
    assert!(rows[1]["ratio"].is_null() && rows[1]["ratio_lo"] == 0.0 && rows[1]["d"] == 1000);
    assert!((0.01..0.0102).contains(&rows[1]["ratio_hi"].as_f64().unwrap()));
    assert!(rows[2]["d"].is_null() && rows[2]["scope"] == "pooled" && rows[2]["baseline"] == "bsc");
}

#[test]
fn figures_and_tables_tell_the_three_shortfalls_apart() {
    let status = |cell: &Cell, seed| match (cell.d, seed) {
        (3 | 300, _) => TrialStatus::Exhausted { samples: 5000 },
        (600, _) | (900, 0) => TrialStatus::Diverged { samples: 64 },
        _ => reached(640),
    };
    let findings = findings("d = [3, 300, 600, 900]\nseeds = 3\nmax_samples = 5000", status);
    let chart = charts(&findings, &Choices::default()).remove(0);
    let expected = [
        ",3,,below_bayes,,,,3,3",
        ",300,,beyond_budget,5000.0,,,3,3",
        ",600,,diverged,,,,3,3",
        ",900,,median,640.0,640.0,inf,3,3",
    ];
    assert_eq!(cell_rows(&chart), expected);
    assert_eq!(texts(&chart)[..3], ["out of budget", "unreachable", "diverged"]);

    let table = file(&findings, "1-main-table.tex");
    let medians: Vec<_> =
        table.lines().filter_map(|line| line.strip_suffix("} \\\\")?.rsplit('{').next()).collect();
    assert_eq!(
        medians,
        ["median samples (75\\% interval)", "unreachable", "$>$ budget", "diverged", "640 (640 to diverged)"]
    );
}

#[test]
fn a_table_keeps_a_negative_limit_and_states_the_coverage() {
    let findings = findings("seeds = 2", |_, seed| reached(1000 + 2000 * seed));
    let table = file(&findings, "1-main-table.tex");
    assert!(
        table.contains("{2,000 (-10,706 to 14,706)}") && table.contains("{median samples (50\\% interval)}"),
        "{table}"
    );
}

#[test]
fn siblings_share_their_statistic_and_scale_and_are_named_by_their_settings() {
    let text = "model = ['bsc', 'gaussian']\nd = [300, 400, 500, 600]\nwidth = [1, 2, 3, 4]\nseeds = 3";
    let status = |cell: &Cell, seed| match (cell.model, seed) {
        (Model::Bsc, _) => reached(1000 + cell.d as u64),
        (_, 0) => TrialStatus::Exhausted { samples: cell.max_samples },
        _ => reached(1000 * cell.d as u64),
    };
    let findings = findings(text, status);
    let recipes: serde_json::Value = serde_json::from_str(&file(&findings, "figures.json")).unwrap();
    for (kind, axis) in [("by-d", "y"), ("by-d-and-width", "colour")] {
        let [bsc, gaussian] = ["bsc", "gaussian"]
            .map(|model| &recipes["figures"][format!("1-main-samples-{kind}-model-{model}")][axis]);
        assert!(
            bsc == gaussian && bsc["scale"] == "log" && bsc["label"] == "Median samples to threshold",
            "{bsc} {gaussian}"
        );
    }
    let charts = charts(&findings, &Choices::default());
    assert!(charts[..2].iter().all(|chart| texts(chart).contains(&"10⁷".to_owned())));
}

#[test]
fn the_cap_on_sentences_drops_withheld_fits_first() {
    let text = "d = [300, 600]\nwidth = { from = 1, to = 12, step = 1 }\nseeds = 2";
    let status = |cell: &Cell, seed| match cell.width {
        2 | 5 | 6 => reached(cell.d as u64 * (10 + seed)),
        _ => TrialStatus::Diverged { samples: 64 },
    };
    let sentences = sentences(&findings(text, status));
    assert_eq!(sentences.iter().filter(|sentence| sentence.contains("lies between")).count(), 3);
    assert!(sentences[8].starts_with("Those are 8 of 14 results"), "{sentences:?}");
}

#[test]
fn a_report_on_some_cells_counts_those_and_says_how_to_draw_them() {
    let mut findings = findings("d = [30, 60, 90]\nseeds = 2", |_, _| reached(64));
    let filters = vec![Filter { key: "d".into(), values: vec!["30".into(), "90".into()] }];
    findings.select(Selection { sweep: None, filters }).unwrap();
    let page = file(&findings, "index.html");
    assert!(page.contains("only the cells with d = 30 or 90. 4 trials: 4 reached"), "{page}");
    assert!(page.contains("<pre>latentsweep report made-up --out=report --where=d=30,90</pre>"));
}

#[test]
fn a_zipped_axis_shows_both_keys() {
    let text = "d = [30, 60]\nwidth = [8, 16]\nzip = ['d', 'width']\nseeds = 1";
    let chart = charts(&findings(text, |_, _| reached(64)), &Choices::default()).remove(0);
    assert_eq!(texts(&chart)[..3], ["30 (8)", "60 (16)", "Number of features d (with width)"]);
    assert!(
        chart.csv.starts_with("series,d,seed,kind,samples,lo,hi,n,planned,width\n,30,,mean,64.0,,,1,1,8\n")
    );
}

#[test]
fn a_figure_with_no_findings_has_no_scale() {
    let chart = charts(&findings("d = [30, 60]", |_, _| TrialStatus::Pending), &Choices::default()).remove(0);
    assert_eq!(
        texts(&chart),
        ["30", "60", "Number of features d", "Mean samples to threshold", "No trial has finished yet"]
    );
}

#[test]
fn the_training_size_needed_is_stated_and_marked() {
    let text = "trainer = 'adam'\ndataset = 'cells'\nd = [5, 9]\ntrain_size = [10, 1000]\ntarget_accuracy = 0.9\nseeds = 2";
    let findings = findings_with_metrics(text, |cell, seed| {
        let mean = if (cell.d, cell.train_size) == (9, Some(1000)) { 0.95 } else { 0.85 };
        completed(&format!("accuracy={} balanced_accuracy=0.5", mean + [0.001, -0.001][seed as usize]))
    });
    let needs = "the training size that a mean accuracy of 0.9 needs is";
    assert_eq!(
        sentences(&findings),
        [
            format!("At d = 5, {needs} more than the largest tried, 1,000 (95% interval: more than 1,000)."),
            format!("At d = 9, {needs} about 100 (95% interval: 10 to 1,000)."),
            "The mean accuracy is greatest at d = 9, training size = 1,000 (0.95), and least at d = 5, training size = 10 (0.85).".to_owned(),
        ]
    );
    assert!(charts(&findings, &Choices::default())[0].caption.contains("An upright line marks"));
}

#[test]
fn each_metric_of_a_program_is_drawn_against_its_own_keys() {
    let text = "trainer = 'command'\nseeds = 2\n[command]\nrun = ['true']\n[params]\ndelta = [-1, 2]";
    let findings = findings_with_metrics(text, |cell, seed| {
        match cell.params.get("delta").and_then(|delta| delta.number()) {
            Some(2.0) if seed == 1 => completed("kind=-5"),
            _ => completed(&format!("kind=-{} val/f1=7", 5 + seed)),
        }
    });
    let charts = charts(&findings, &Choices::default());
    assert_eq!(
        names(&charts),
        [
            "kind-by-delta",
            "val-f1-by-delta",
            "curves-by-delta",
            "curves-of-kind-by-delta",
            "curves-of-val-f1-by-delta"
        ]
    );
    assert!(
        charts[0].csv.starts_with("series,delta,seed,kind,kind_,lo,hi,n,planned\n,-1,,mean,-5.5,-11.85"),
        "{}",
        charts[0].csv
    );
    assert_eq!(cell_rows(&charts[1]), [",-1,,mean,7.0,7.0,7.0,2,2", ",2,,unreported,,,,2,2"]);
    assert!(
        ["delta", "Mean val/f1", "not reported"]
            .iter()
            .all(|&text| texts(&charts[1]).contains(&text.to_owned()))
    );
}

#[test]
fn a_sentence_names_the_settings_at_which_a_metric_is_greatest_and_least() {
    let text = "trainer = 'command'\nseeds = 1\n[command]\nrun = ['train']\n[params]\nsize = [1, 3, 2]";
    let findings =
        findings_with_metrics(text, |cell, _| completed(&format!("score={}", cell.params["size"].label())));
    assert_eq!(
        sentences(&findings),
        ["The mean score is greatest at size = 3 (3), and least at size = 1 (1)."]
    );
}
