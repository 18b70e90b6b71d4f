//! Single answers and their sentences.

use latentsweep_common::{Cell, Model, TrialStatus};
use latentsweep_statistics::{
    Answer, BadChoice, ComparisonChoice, Filter, Findings, Fit, FitChoice, Reason, Selection,
};

use crate::support::{campaign, comparisons, covers, fits, run};

const EXACT: &str = "batch=1 resolution=0 seeds=3";

/// What each seed multiplies a cost by, a little more so as d grows.
fn luck(cell: &Cell, seed: usize) -> f64 {
    [1.0, 1.3, 0.8][seed] * (cell.d as f64).powf([0.0, 0.01, -0.01][seed])
}

fn made(settings: &str, cost: impl Fn(&Cell) -> f64) -> Findings {
    run(&campaign(&format!("{EXACT} {settings}")), |cell, seed| cost(cell) * luck(cell, seed))
}

fn only_fit(findings: &Findings) -> Fit {
    let [fit] = fits(&findings.sweeps[0]).try_into().unwrap();
    fit
}

fn root(cell: &Cell) -> f64 {
    1e4 * (cell.d as f64).sqrt()
}

/// The slopes are 0.5, 0.51 and 0.49, so the margin is 4.3027 · 0.01 / √3.
#[test]
fn the_interval_is_that_of_the_seeds_slopes() {
    let fit = only_fit(&made("d=30,100,300,1000", root));
    let Answer::Within { value, low, high } = fit.exponent else { panic!("{fit:?}") };
    for (found, expected) in [(value, 0.5), (low, 0.475_159), (high, 0.524_841)] {
        assert!((found - expected).abs() < 2e-5, "{found}");
    }
    assert!(fit.sentence().starts_with(
        "From d = 30 to 1000, the exponent of the samples in d lies between 0.475 and 0.525 (estimate 0.500; \
         95% interval, 3 seeds); the data reject a constant cost"
    ));
}

#[test]
fn each_shape_gets_its_verdict() {
    let verdict = |settings: &str, cost: fn(f64) -> f64| {
        let campaign = campaign(&format!("seeds=5 {settings}"));
        let findings = run(&campaign, |cell, seed| 1e4 * cost(cell.d as f64) * (1.0 + 0.01 * seed as f64));
        only_fit(&findings).sentence().rsplit("; ").next().unwrap().to_owned()
    };
    let wide = "d=10,30,100,300,1000";
    assert_eq!(verdict(wide, |_| 1.0), "the data do not rule out a constant cost.");
    assert!(verdict(wide, f64::sqrt).ends_with("and logarithmic growth, but not a power law."));
    assert!(verdict(wide, |d| 100.0 / d.sqrt()).ends_with("and logarithmic decline, but not a power law."));
    assert!(verdict(wide, f64::ln).contains("and a power law, but not logarithmic growth"));
    assert!(verdict("d=100,110,120", f64::sqrt).contains("cannot tell"));
    assert!(verdict("d=10,1000", f64::sqrt).contains("allow no test"));
    let valley = verdict(wide, |d| 1.0 + (d / 100.0).ln().powi(2));
    assert!(valley.starts_with("the cost is not monotone, being lower at d = 100 than on either side, so"));
    let peak = verdict("d=300,10,1000,30", |d| 30.0 - (d / 30.0).ln().powi(2));
    assert!(peak.starts_with("the cost is not monotone, being higher at d = 30 than"), "{peak}");
    for cost in [|d: f64| 1.0 + 2000.0 / (d * d), |d: f64| 4.0 + (d / 100.0).ln().powi(3) / 4.0] {
        assert!(verdict(wide, cost).starts_with("neither a constant, a logarithm nor a power law fits"));
    }
}

#[test]
fn seeds_that_tie_leave_the_width_of_a_check() {
    for settings in ["resolution=0.2 batch=1", "resolution=0 batch=512", "batch=2048"] {
        let campaign = campaign(&format!("d=100,200 model=bsc,gaussian seeds=50 {settings}"));
        let cost = |cell: &Cell| 1100.0 * (cell.d as f64 / 100.0).powf(0.05);
        let findings =
            run(&campaign, |cell, _| cost(cell) * if cell.model == Model::Bsc { 1.0 } else { 1.03 });
        let fit = &fits(&findings.sweeps[0])[0];
        assert!(covers(fit.exponent, 0.05) && fit.rejected.constant == Some(false), "{}", fit.sentence());
        assert!(comparisons(&findings.sweeps[0]).iter().all(|comparison| covers(comparison.ratio, 1.03)));
    }
}

#[test]
fn along_delta_it_is_a_power_of_the_inverse_signal() {
    let cost = |cell: &Cell| 1e4 / (1.0 - 2.0 * cell.delta).powi(2);
    let fit = only_fit(&made("delta=0,0.1,0.2,0.5,0.8,0.7", cost));
    assert!((fit.exponent.value().unwrap() - 2.0).abs() < 1e-3 && fit.rejected.power == Some(false));
    assert!(fit.sentence().starts_with(
        "From delta = 0 to 0.8, without 1 cell that a log axis cannot hold, the exponent of the samples in 1/|1-2δ|"
    ));
    assert_eq!(only_fit(&made("delta=0.2,0.8", cost)).exponent, Answer::Withheld(Reason::TooFewValues));
    assert_eq!(only_fit(&made("delta=0.1,0.2", cost)).sentence().matches(" in 1/(1-2δ) ").count(), 1);
}

#[test]
fn trials_that_never_reached_give_a_bound_or_a_reason() {
    let beyond = |never: &[usize]| {
        let cost = |cell: &Cell| if never.contains(&cell.d) { f64::INFINITY } else { 1e5 };
        only_fit(&made("d=10,100,1000 delta=0", cost))
    };
    // From 100,000 to the budget of 10,000,000 is an exponent of 1.
    assert!(matches!(beyond(&[1000]).exponent, Answer::AtLeast(low) if (0.8..1.0).contains(&low)));
    assert!(matches!(beyond(&[10]).exponent, Answer::AtMost(high) if (-1.0..-0.8).contains(&high)));
    for never in [&[100][..], &[10, 1000], &[10, 100, 1000]] {
        assert_eq!(beyond(never).exponent, Answer::Withheld(Reason::Unbounded));
    }
    assert!(beyond(&[1000]).sentence().contains("(a bound, since 3 of 9 trials ran out of budget;"));
}

#[test]
fn a_diverged_cell_gives_no_bound_under_any_budget_and_the_rest_is_named() {
    for budget in ["400000", "1e9"] {
        let mut findings =
            made(&format!("lr=0.3,0.01,0.03,0.1 max_samples={budget}"), |cell| 6400.0 / cell.lr.sqrt());
        findings.sweeps[0].cells[0].trials.fill(TrialStatus::Diverged { samples: 7 });
        let fit = only_fit(&findings);
        assert_eq!((fit.exponent, fit.rejected.constant), (Answer::Withheld(Reason::NoFiniteCost), None));
        assert_eq!(
            fit.sentence(),
            "From lr = 0.01 to 0.3, the exponent of the samples in lr is withheld, since 3 of 12 trials diverged, which \
             no budget would change (3 seeds); the cost is not monotone, being lower at lr = 0.1 than on either side. \
             The range from 0.01 to 0.1 can be fitted, with --along lr --from 0.01 --to 0.1."
        );
        let rest = FitChoice { along: Some("lr".to_owned()), from: Some(0.01), to: Some(0.1), metric: None };
        assert!(covers(rest.fits(&findings).unwrap()[0].exponent, -0.5));

        let against_first = ComparisonChoice { key: Some("lr".to_owned()), values: Vec::new(), metric: None };
        let ratios = against_first.comparisons(&findings).unwrap();
        assert!(ratios.iter().all(|each| each.ratio == Answer::Withheld(Reason::NoFiniteCost)));
    }
}

#[test]
fn a_threshold_below_the_bayes_loss_gives_no_bound() {
    let fit = only_fit(&made("d=3,300,600", |cell| if cell.d == 3 { f64::INFINITY } else { 1e5 }));
    assert_eq!((fit.evidence.below_bayes, fit.exponent), (3, Answer::Withheld(Reason::NoFiniteCost)));
    let sentence = fit.sentence();
    assert!(
        sentence.contains("below the Bayes loss") && sentence.ends_with("--from 300 --to 600."),
        "{sentence}"
    );
}

#[test]
fn a_selection_takes_any_spelling_and_names_what_it_cannot_find() {
    let whole = made("model=bsc,gaussian d=20,80,500 activation=relu,{poly=[0,1]}", root);
    let cells = |sweep: Option<&str>, filters: &[(&str, &str)]| {
        let filter = |&(key, values): &(&str, &str)| Filter {
            key: key.into(),
            values: values.split(';').map(String::from).collect(),
        };
        let selection =
            Selection { sweep: sweep.map(String::from), filters: filters.iter().map(filter).collect() };
        let mut findings = whole.clone();
        findings.select(selection).map(|()| findings.sweeps[0].cells.len()).map_err(|error| error.to_string())
    };
    assert_eq!(cells(Some("main"), &[("D", "5e2; 20.0"), ("model", "Gaussian")]), Ok(4));
    assert_eq!(cells(None, &[("activation", "{ poly = [0, 1.0] }"), ("delta", "2e-1")]), Ok(6));
    assert_eq!(cells(Some("other"), &[]).unwrap_err(), "the campaign has no sweep `other`; it has `main`");
    assert_eq!(
        cells(None, &[("d", "20"), ("d", "80")]).unwrap_err(),
        "--where leaves no cell with d = 20 and d = 80"
    );
    assert!(cells(None, &[("lr", "1")]).unwrap_err().contains("not `lr`; those are `model`, `d`"));
}

#[test]
fn only_the_seeds_that_lead_in_every_cell_count() {
    let whole = made("d=10,100", root);
    let with_gap = |seed: usize| {
        let mut findings = whole.clone();
        findings.sweeps[0].cells[1].trials[seed] = TrialStatus::Running;
        only_fit(&findings)
    };
    assert_eq!(with_gap(0).exponent, Answer::Withheld(Reason::NoCommonSeed));
    assert!(with_gap(1).sentence().ends_with("is 0.50 with no interval (partial: 1 of 3 seeds)."));
    assert!((with_gap(2).exponent.value().unwrap() - 0.505).abs() < 1e-4);

    let mut adaptive = whole.clone();
    adaptive.sweeps[0].cells[1].trials.pop();
    let fit = only_fit(&adaptive);
    assert!(fit.exponent == with_gap(2).exponent && !fit.evidence.is_partial());
}

#[test]
fn a_failed_seed_is_left_out_of_every_cell_and_a_failed_cell_of_the_line() {
    let mut findings = made("d=10,100,1000", root);
    findings.sweeps[0].cells[1].trials[0] = TrialStatus::Failed;
    findings.sweeps[0].cells[2].trials.fill(TrialStatus::Failed);
    let fit = only_fit(&findings);
    // The slopes of the other two seeds are 0.51 and 0.49.
    assert!((fit.exponent.value().unwrap() - 0.5).abs() < 1e-4);
    for part in ["without 1 cell whose trials all failed", "2 of 3 seeds", "1 seed with a failed trial"] {
        assert!(fit.sentence().contains(part), "{}", fit.sentence());
    }
}

#[test]
fn a_budget_is_no_axis_and_zipped_keys_are_named() {
    let findings = made("d=10,100 width=8,80 zip=d,width max_samples=1e6,1e7", root);
    let found = fits(&findings.sweeps[0]);
    assert_eq!(found.iter().map(Fit::axis).collect::<Vec<_>>(), ["d", "d"]);
    assert!(
        found[0]
            .sentence()
            .starts_with("From d = 10 to 100, with width changing in step, at max_samples = 1000000,")
    );
    assert!(comparisons(&findings.sweeps[0]).is_empty());
    let along = |key: &str| FitChoice { along: Some(key.to_owned()), ..FitChoice::default() }.fits(&findings);
    assert_eq!(along("width").unwrap()[0].axis(), "width");
    assert_eq!(along("max_samples").unwrap_err(), BadChoice::Budget);
    assert_eq!(
        along("lr").unwrap_err().to_string(),
        "`lr` does not vary; the axes are `d`, `max_samples`, `width`"
    );
}

#[test]
fn a_range_leaves_out_the_other_cells() {
    let findings =
        made("d=10,100,300,1000,3000", |cell| if (100..=1000).contains(&cell.d) { root(cell) } else { 1e9 });
    let choice = FitChoice { along: Some("d".to_owned()), from: Some(100.0), to: Some(1000.0), metric: None };
    let [fit] = choice.fits(&findings).unwrap().try_into().unwrap();
    assert!(covers(fit.exponent, 0.5) && fit.sentence().starts_with("From d = 100 to 1000,"));
}

#[test]
fn real_data_have_no_samples_to_fit() {
    let findings = run(&campaign("trainer=adam dataset=cells d=10,20"), |_, _| 1.0);
    assert!(fits(&findings.sweeps[0]).is_empty());
    assert_eq!(FitChoice::default().fits(&findings).unwrap_err(), BadChoice::NoThreshold("none".into()));
    assert_eq!(
        ComparisonChoice::default().comparisons(&findings).unwrap_err(),
        BadChoice::NoThreshold("none".into())
    );
}

#[test]
fn ratios_are_given_by_pair_and_pooled() {
    let cost = |cell: &Cell| if cell.model == Model::Bsc { 1e5 } else { 1e4 * cell.d as f64 };
    let findings = made("model=bsc,gaussian d=20,80,500 exclude={d=500,model=bsc}", cost);
    let found = comparisons(&findings.sweeps[0]);
    assert_eq!(found.iter().map(|each| each.is_pooled).collect::<Vec<_>>(), [false, false, true]);
    for (comparison, ratio) in found.iter().zip([2.0, 8.0, 4.0]) {
        assert!((comparison.ratio.value().unwrap() / ratio - 1.0).abs() < 1e-4);
    }
    let words = "the ratio of the samples with model = gaussian to those with model = bsc lies between";
    assert!(found[0].sentence().starts_with(&format!("At d = 20, {words} 1.99")));
    assert!(found[2].sentence().starts_with(&format!("Averaged over 2 pairs of cells, {words} 3.99")));

    let chosen = |values: &[&str]| {
        let values = values.iter().map(|&value| value.to_owned()).collect();
        ComparisonChoice { key: Some("d".to_owned()), values, metric: None }.comparisons(&findings)
    };
    let [backwards] = chosen(&["5e2", "20.0"]).unwrap().try_into().unwrap();
    assert!(backwards.is_pooled && (backwards.ratio.value().unwrap() - 0.04).abs() < 1e-4);
    assert_eq!(chosen(&["80"]).unwrap().len(), 4);
    assert_eq!(chosen(&["20", "20"]).unwrap_err(), BadChoice::NoPair("d"));
    assert_eq!(chosen(&["21"]).unwrap_err().to_string(), "`d` is never 21 where it varies");
}

/// Figure 2's noise panel, in thousands. Its last cell is too noisy to show a bend in the samples themselves.
#[test]
fn growth_faster_than_any_power_is_not_left_as_possibly_logarithmic() {
    let samples = [
        [432.0, 432.0, 441.0, 441.0, 428.0],
        [572.0, 577.0, 589.0, 589.0, 566.0],
        [727.0, 741.0, 749.0, 756.0, 712.0],
        [951.0, 980.0, 970.0, 990.0, 905.0],
        [1475.0, 1475.0, 1461.0, 1461.0, 1349.0],
        [3996.0, 4733.0, 3115.0, 8431.0, 3996.0],
    ];
    let planned = campaign("batch=1 resolution=0 seeds=5 delta={from=0.05,to=0.3,step=0.05}");
    let findings = run(&planned, |cell, seed| 1e3 * samples[(cell.delta * 20.0).round() as usize - 1][seed]);
    let rejected = only_fit(&findings).rejected;
    assert_eq!([rejected.constant, rejected.logarithmic, rejected.power], [Some(true); 3]);
}

#[test]
fn a_known_factor_for_each_bit_is_recovered() {
    let fit = only_fit(&made("delta=0 latents=2,3,4,5,6", |cell| 1e3 * 3_f64.powi(cell.latents as i32)));
    let Answer::Within { value, .. } = fit.factor else { panic!("{fit:?}") };
    assert!((value - 3.0).abs() < 1e-3 && covers(fit.factor, 3.0), "{fit:?}");
    assert_eq!((fit.rejected.exponential, fit.rejected.power), (Some(false), Some(true)));
    assert!(fit.sentence().contains("for each further bit"), "{}", fit.sentence());

    let cubic = only_fit(&made("delta=0 latents=2,3,4,5,6", |cell| 1e3 * (cell.latents as f64).powi(3)));
    assert_eq!((cubic.rejected.exponential, cubic.rejected.power), (Some(true), Some(false)));
}
