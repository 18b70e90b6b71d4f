//! `law`, on losses whose true law is known.

use latentsweep_common::{Cell, Metrics, TrialStatus};
use latentsweep_statistics::{Findings, Law, LawChoice, LawStatus, LawValue};
use rand::{SeedableRng, rngs::ChaCha8Rng};

use crate::support::{normal, program, reported};

const MANUAL: &str = include_str!("../../../../docs/reference/fits.md");
const SIZES: &str = "D = { from = 100, to = 12800, factor = 2 }";
const PLANE: &str = "N = [1e7, 3e7, 1e8, 3e8, 1e9]\nD = [1e9, 3e9, 1e10, 3e10, 1e11]";
const CHINCHILLA: &str = "E + A/N^a + B/D^b";

fn with_floor(size: f64) -> f64 {
    0.1 + 5.0 / size.sqrt()
}

fn chinchilla(cell: &Cell) -> f64 {
    1.8 + 480.0 / cell.number("N").unwrap().powf(0.35) + 2100.0 / cell.number("D").unwrap().powf(0.37)
}

fn size(cell: &Cell) -> f64 {
    cell.number("D").unwrap()
}

/// Log-normal, with half the variance shared by the cells of a seed if there are several seeds.
fn losses(
    campaign: &Findings,
    spread: f64,
    random: &mut ChaCha8Rng,
    truth: impl Fn(&Cell) -> f64,
) -> Findings {
    let seeds = campaign.sweeps[0].sweep.seed_count();
    let shared: Vec<f64> = (0..seeds).map(|_| normal(random)).collect();
    reported(campaign, |cell, seed| {
        let luck = if seeds > 1 { (shared[seed] + normal(random)) / 2_f64.sqrt() } else { normal(random) };
        (
            TrialStatus::Completed { samples: 1 },
            Metrics::new([("loss", truth(cell) * (spread * luck).exp())]).unwrap(),
        )
    })
}

fn ask(formula: &str, solve: Option<&str>, at: &[(&str, f64)]) -> LawChoice {
    let at = at.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    LawChoice { formula: formula.into(), metric: "loss".into(), solve: solve.map(str::to_owned), at }
}

fn law(findings: &Findings, choice: &LawChoice) -> Law {
    let mut laws = choice.laws(findings).unwrap();
    assert_eq!(laws.len(), 1);
    laws.remove(0)
}

fn holds(value: &LawValue, truth: f64) -> bool {
    value.interval.is_some_and(|[low, high]| low <= truth && truth <= high)
}

#[test]
fn laws_of_many_forms_and_scales_are_recovered_without_a_start() {
    let wide = "D = { from = 1000000, to = 100000000000, factor = 3 }";
    type Case = (&'static str, &'static str, fn(&Cell) -> f64, &'static [f64]);
    let cases: [Case; 10] = [
        (PLANE, CHINCHILLA, chinchilla, &[1.8, 480.0, 0.35, 2100.0, 0.37]),
        (SIZES, "E + A/D^a", |cell| with_floor(size(cell)), &[0.1, 5.0, 0.5]),
        (SIZES, "A*D^b", |cell| 3.0 / size(cell).powf(0.7), &[3.0, -0.7]),
        (SIZES, "E + A*D^b", |cell| 1e-6 + 2e-3 / size(cell), &[1e-6, 2e-3, -1.0]),
        (SIZES, "a + b*log(D)", |cell| 5.0 - 0.4 * size(cell).ln(), &[5.0, -0.4]),
        (SIZES, "E + A*exp(-D/t)", |cell| 0.2 + 2.0 * (-size(cell) / 1500.0).exp(), &[0.2, 2.0, 1500.0]),
        (SIZES, "top - A/D^a", |cell| 0.95 - 3.0 / size(cell).sqrt(), &[0.95, 3.0, 0.5]),
        (
            SIZES,
            "E + A/(D + D0)^a",
            |cell| 0.1 + 9.0 / (size(cell) + 300.0).powf(0.6),
            &[0.1, 9.0, 300.0, 0.6],
        ),
        (wide, "(Dc/D)^a", |cell| (5.4e13 / size(cell)).powf(0.095), &[5.4e13, 0.095]),
        (wide, "t + c*D^p", |cell| 40.0 + 1e-9 * size(cell).powf(1.2), &[40.0, 1e-9, 1.2]),
    ];
    for (params, formula, truth, unknowns) in cases {
        let findings = losses(&program("seeds = 1", params), 0.0, &mut ChaCha8Rng::seed_from_u64(0), truth);
        let law = law(&findings, &ask(formula, None, &[]));
        for (found, truth) in law.unknowns().iter().zip(unknowns) {
            assert!(
                found.estimate.is_some_and(|value| (value / truth - 1.0).abs() < 1e-4),
                "{}",
                law.sentence()
            );
        }
    }
}

/// The percentages of `rounds` in which the form was rejected and, of the others, in which the intervals held the
/// floor, the exponent, and the size that gives the loss of ten times the largest.
fn coverage(rounds: usize, params: &str, seeds: usize, spread: f64) -> [f64; 4] {
    let (campaign, mut random) = (program(&format!("seeds = {seeds}"), params), ChaCha8Rng::seed_from_u64(1));
    let is_plane = params == PLANE;
    let (choice, truths) = match is_plane {
        true => (
            ask(
                CHINCHILLA,
                Some("D"),
                &[("N", 1e9), ("loss", 1.8 + 480.0 / 1e9_f64.powf(0.35) + 2100.0 / 1e12_f64.powf(0.37))],
            ),
            [1.8, 0.35, 1e12],
        ),
        false => (ask("E + A/D^a", Some("D"), &[("loss", with_floor(128_000.0))]), [0.1, 0.5, 128_000.0]),
    };
    let mut counts = [0; 4];
    for _ in 0..rounds {
        let law = law(
            &losses(&campaign, spread, &mut random, |cell| {
                if is_plane { chinchilla(cell) } else { with_floor(size(cell)) }
            }),
            &choice,
        );
        let (unknowns, answer) = (law.unknowns(), law.answer().unwrap());
        let hits = [
            answer.status == LawStatus::FormRejected,
            holds(&unknowns[0], truths[0]),
            holds(&unknowns[2], truths[1]),
            holds(&answer, truths[2]),
        ];
        counts.iter_mut().zip(hits).for_each(|(count, hit)| *count += usize::from(hit));
    }
    [0, 1, 2, 3].map(|at| 100.0 * counts[at] as f64 / (rounds - if at == 0 { 0 } else { counts[0] }) as f64)
}

#[test]
fn intervals_cover_at_ten_times_the_largest_size() {
    for seeds in [1, 4] {
        let [rejected, covered @ ..] = coverage(60, SIZES, seeds, 0.02);
        assert!(
            rejected < 5.0 && covered.iter().all(|&share| share >= 90.0),
            "{seeds}: {rejected} {covered:?}"
        );
    }
}

#[test]
#[ignore = "slow"]
fn the_manual_has_the_coverage_of_laws() {
    let mut table = String::new();
    for (params, cells, seeds, spread) in [
        (SIZES, 8, 1, 0.02),
        (SIZES, 8, 3, 0.02),
        (SIZES, 8, 10, 0.05),
        (PLANE, 25, 1, 0.005),
        (PLANE, 25, 5, 0.01),
    ] {
        let [rejected, floor, exponent, size] = coverage(400, params, seeds, spread);
        table += &format!(
            "| {cells} | {seeds} | {}% | {floor:.1}% | {exponent:.1}% | {size:.1}% | {rejected:.1}% |\n",
            100.0 * spread
        );
        assert!([floor, exponent, size].iter().all(|&share| share >= 92.0), "{table}");
    }
    assert!(MANUAL.contains(&table), "docs/reference/fits.md should hold:\n{table}");
}

#[test]
fn a_wrong_form_is_rejected_and_gives_no_number() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (seeds, spread) in [(1, 0.005), (3, 0.01), (10, 0.05)] {
        let campaign = program(&format!("seeds = {seeds}"), SIZES);
        let is_rejected = |_: &usize| {
            let findings = losses(&campaign, spread, &mut random, |cell| with_floor(size(cell)));
            let law = law(&findings, &ask("A/D^a", Some("D"), &[("loss", 0.11)]));
            let rejected = LawValue {
                name: "D".into(),
                status: LawStatus::FormRejected,
                estimate: None,
                interval: None,
                outside: None,
            };
            law.answer() == Some(rejected) && law.unknowns().iter().all(|unknown| unknown.estimate.is_none())
        };
        let rejected = (0..20).filter(is_rejected).count();
        assert!(rejected >= 18, "{rejected} with {seeds} seeds");
    }
}

#[test]
fn what_the_cells_do_not_determine_gets_no_estimate() {
    let determined = |params: &str, formula, truth: fn(&Cell) -> f64| {
        let findings = losses(&program("seeds = 4", params), 0.02, &mut ChaCha8Rng::seed_from_u64(3), truth);
        let unknowns = law(&findings, &ask(formula, None, &[])).unknowns().into_iter();
        unknowns.filter_map(|unknown| unknown.estimate.map(|_| unknown.name)).collect::<Vec<_>>().join(" ")
    };
    let one_model = "N = 1e8\nD = { from = 100000000, to = 1000000000000, factor = 3 }";
    assert_eq!(determined(one_model, CHINCHILLA, chinchilla), "B b");
    assert_eq!(determined(SIZES, "E + A*B/D^a", |cell| with_floor(size(cell))), "E a");
    assert_eq!(
        determined("D = [1000, 1050, 1100, 1150, 1200]", "E + A/D^a", |cell| with_floor(size(cell))),
        ""
    );
    assert_eq!(determined("D = [100, 200, 400]", "E + A/D^a", |cell| with_floor(size(cell))), "");
}

#[test]
fn a_target_below_the_floor_has_no_size_and_a_bad_question_is_refused() {
    let findings = losses(&program("seeds = 4", SIZES), 0.01, &mut ChaCha8Rng::seed_from_u64(4), |cell| {
        with_floor(size(cell))
    });
    let below = law(&findings, &ask("E + A/D^a", Some("D"), &[("loss", 0.05)]));
    assert_eq!(below.answer().unwrap().interval, Some([f64::INFINITY; 2]));
    let far = law(&findings, &ask("E + A/D^a", None, &[("D", 128_000.0)])).answer().unwrap();
    assert!(holds(&far, with_floor(128_000.0)) && far.outside == Some(10.0), "{far:?}");
    for (choice, cause) in [
        (ask("E + A/d^a", None, &[]), "would fit `d`; write `D`"),
        (ask("E + A/size^a", None, &[]), "reads no key that varies; the axes are `D`"),
        (ask("2/D", None, &[]), "must have 1 to 8 names"),
        (ask("loss = A/D", None, &[]), "is not a formula"),
        (ask("A/D", Some("A"), &[("loss", 1.0)]), "`A` is no variable"),
        (ask("A/D", Some("D"), &[("D", 1.0)]), "given twice"),
    ] {
        let error = choice.laws(&findings).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn each_other_setting_gets_its_own_law() {
    let campaign = program("seeds = 2", &format!("{SIZES}\nnet = ['plain', 'wide']"));
    let findings = losses(&campaign, 0.0, &mut ChaCha8Rng::seed_from_u64(5), |cell| with_floor(size(cell)));
    let laws = ask("E + A/D^a", None, &[]).laws(&findings).unwrap();
    let described: Vec<_> =
        laws.iter().map(|law| (law.place.as_str(), law.cells().len(), law.data.seeds())).collect();
    assert_eq!(described, [("net = plain", 8, 1), ("net = wide", 8, 1)]);
}
