//! The Bayes loss and the paper's other quantities, against references, enumeration and simulation.

use latentsweep_common::{Campaign, Cell, FeatureRun, Model, Parameter, Source, Trial};
use latentsweep_statistics::{BayesLosses, Explanation, threshold_warning};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

fn campaign(settings: &str) -> Campaign {
    let overrides = settings.split_whitespace().map(str::to_owned).collect();
    let source = Source { default_name: Some("test".to_owned()), overrides, ..Source::default() };
    Campaign::parse(&source).unwrap_or_else(|error| panic!("{error}"))
}

fn trial(settings: &str) -> Trial {
    campaign(settings).sweeps()[0].trials().next().expect("a trial")
}

fn explain(settings: &str) -> Explanation {
    Explanation::of(&trial(settings))
}

fn bayes_loss(settings: &str) -> f64 {
    explain(settings).bayes_loss.expect("a trainer with labels")
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

/// Each parameter away from its default, each model, and which of the fused step, the GPU and the Bayes loss have been
/// shown to implement it. Whoever adds a parameter or a model must add its line.
const IMPLEMENTED: &[(&str, &[&str])] = &[
    (
        "fused gpu bayes",
        &[
            "model=bsc",
            "model=gaussian",
            "model=uniform",
            "model=rademacher",
            "d=90",
            "delta=0.1",
            "v_sum=3",
            "mean=0.5",
            "variance=2 model=uniform",
            "sizes={per_cluster=[1,2,3]}",
            "informative=2",
            "latents=2",
            "target=majority",
            "normalise=true",
            "width=9",
            "init=constant",
            "activation=tanh",
            "lr=0.1",
            "batch=3",
            "threshold=0.3",
            "test_size=9",
            "resolution=0.5",
            "max_samples=9",
            "simulation=direct",
            "input_lr=0.001",
        ],
    ),
    ("fused", &["metric=error", "latent_law=gaussian", "latent_law={levels=3}", "reassign=0.1"]),
    ("fused bayes", &["input_lr=0.1", "model=spiked"]),
    (
        "bayes",
        &[
            "simulation=reduced model=gaussian width=9",
            "depth=2",
            "optimizer=adam",
            "momentum=0.5",
            "weight_decay=0.1",
            "frozen=hidden",
            "fixed_samples=9",
            "trainer=layerwise",
            "tau=1 trainer=layerwise",
            "gamma1=1 trainer=layerwise",
            "gamma2=1 trainer=layerwise",
            "bias_range=1 trainer=layerwise",
            "first_batch=9 trainer=layerwise",
        ],
    ),
    ("", &["loss=hinge", "trainer=spectral"]),
];

#[test]
fn no_fast_path_or_formula_takes_a_value_that_it_does_not_implement() {
    for (takers, settings) in
        IMPLEMENTED.iter().flat_map(|(takers, all)| all.iter().map(move |one| (takers, one)))
    {
        let cell = trial(settings).cell;
        let found = [
            cell.takes_fused_step(),
            cell.unknown_to_gpus().is_none(),
            BayesLosses::default().of(&cell).is_some(),
        ];
        assert_eq!(found, ["fused", "gpu", "bayes"].map(|taker| takers.contains(taker)), "{settings}");
    }
    let listed = || IMPLEMENTED.iter().flat_map(|(_, all)| *all);
    let is_of_other_trainers =
        |key: &&Parameter| ["command", "dataset", "epochs", "train_size"].contains(&key.name());
    for key in Parameter::all().iter().filter(|key| !is_of_other_trainers(key)) {
        assert!(
            listed().filter_map(|it| it.split_once('=')).any(|(name, _)| key.is_called(name)),
            "{}",
            key.name()
        );
    }
    for model in Model::ALL {
        assert!(listed().any(|settings| trial(settings).cell.model == *model), "{model:?}");
    }
}

/// The values come from a separate program, by binomial sums and Gauss-Hermite quadrature.
#[test]
fn the_bayes_loss_matches_binomial_sums_and_quadrature() {
    for (settings, expected) in [
        ("d=30", 0.144232),
        ("d=90", 0.00113474),
        ("delta=0.3", 0.000136364),
        ("delta=0.45", 0.831471),
        ("target=majority d=45", 0.0210806),
        ("target=majority delta=0.4", 0.0946012),
        ("model=gaussian d=30", 0.0786919),
        ("model=gaussian delta=0.4", 0.17532),
        ("model=gaussian target=majority delta=0.45", 0.5424),
    ] {
        assert_near(bayes_loss(settings), expected, 5e-6 * expected);
    }
    // From quadrature in 30 digits.
    assert_near(bayes_loss("model=gaussian d=45"), 0.016838648328024, 1e-14);
    assert_near(bayes_loss("model=gaussian delta=0.3"), 5.9419642242566e-5, 1e-16);
}

/// E[2 / (1 + e^L)] as a sum over the number of flipped features.
fn binomial_bit_error(d: u32, delta: f64) -> f64 {
    let ratio = ((1.0 - delta) / delta).ln();
    let mut log_chance = f64::from(d) * (-delta).ln_1p();
    let term = |flips: u32| {
        let (flips, kept) = (f64::from(flips), f64::from(d - flips));
        let term = log_chance.exp() * 2.0 / (1.0 + (ratio * (kept - flips)).exp());
        log_chance += (kept / (flips + 1.0)).ln() - ratio;
        term
    };
    (0..=d).map(term).sum()
}

#[test]
fn one_bit_matches_the_binomial_sum_at_every_size_and_noise() {
    for d in [1, 2, 3, 10, 101, 1000] {
        for delta in [1e-6, 0.01, 0.2, 0.4, 0.474, 0.476, 0.499, 0.5, 0.7] {
            let loss = bayes_loss(&format!("latents=1 d={d} delta={delta}"));
            assert_near(loss, binomial_bit_error(d, delta), 1e-11);
        }
    }
    let loss = bayes_loss("latents=1 d=1e6 width=1 delta=0.499");
    assert_near(loss, binomial_bit_error(1_000_000, 0.499), 1e-7);
}

fn draw(model: Model, run: &FeatureRun, rng: &mut ChaCha8Rng) -> f64 {
    let (uniform, deviation) = (rng.random::<f64>(), run.variance.sqrt());
    match model {
        Model::Bsc => (1.0_f64).copysign((1.0 + run.mean) / 2.0 - uniform),
        Model::Rademacher => run.mean + deviation.copysign(uniform - 0.5),
        Model::Uniform => run.mean + deviation * 3.0_f64.sqrt() * (2.0 * uniform - 1.0),
        Model::Gaussian => {
            let angle = std::f64::consts::TAU * rng.random::<f64>();
            run.mean + deviation * (-2.0 * (1.0 - uniform).ln()).sqrt() * angle.cos()
        }
        _ => unreachable!("{model:?} is no product"),
    }
}

/// Up to a constant factor.
fn density(model: Model, run: &FeatureRun, noise: f64) -> f64 {
    let squared = (noise - run.mean).powi(2) / run.variance;
    match model {
        Model::Bsc => 1.0 + run.mean * noise,
        Model::Rademacher => f64::from((squared - 1.0).abs() < 1e-9),
        Model::Uniform => f64::from(squared <= 3.0),
        Model::Gaussian => (-squared / 2.0).exp(),
        _ => unreachable!("{model:?} is no product"),
    }
}

/// The squared error of the posterior mean on one sample, by Bayes' rule over every input.
fn simulated_loss(cell: &Cell, runs: &[FeatureRun], labels: &[f64], rng: &mut ChaCha8Rng) -> f64 {
    let mut odds_of_wrong_sign = vec![1.0; cell.latents];
    for run in runs {
        for _ in run.features.clone() {
            let noise = draw(cell.model, run, rng);
            odds_of_wrong_sign[run.cluster] *=
                density(cell.model, run, -noise) / density(cell.model, run, noise);
        }
    }
    let truth = rng.random_range(0..labels.len());
    let chance = |input: usize| -> f64 {
        let is_wrong = |bit: usize| (input ^ truth) >> bit & 1 == 1;
        let bits = odds_of_wrong_sign.iter().enumerate();
        bits.map(|(bit, &odds)| if is_wrong(bit) { odds } else { 1.0 } / (1.0 + odds)).product()
    };
    let guess: f64 = labels.iter().enumerate().map(|(input, label)| label * chance(input)).sum();
    (guess - labels[truth]).powi(2)
}

#[test]
fn the_bayes_loss_matches_a_simulation_of_every_model() {
    const SAMPLES: usize = 20_000;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for settings in [
        "d=30",
        "d=14 sizes={per_cluster=[1,2,4]} target=staircase normalise=true",
        "d=24 mean={spread=[-0.6,0.3]} target={random=1}",
        "d=20 informative=2 latents=4 target=majority",
        "model=gaussian d=12 mean={per_cluster=[0.2,0.5,1]} variance={spread=[0.5,2]} target=2+s1*s2+0.5*s3",
        "model=uniform d=10 delta=0.3 target=majority",
        "model=uniform d=12 mean={spread=[0,0.5]} variance=1",
        "model=rademacher d=6 mean=0.3 variance=0.09",
    ] {
        let cell = trial(settings).cell;
        let (runs, labels) = (cell.feature_runs(), cell.labels());
        let losses: Vec<_> = (0..SAMPLES).map(|_| simulated_loss(&cell, &runs, &labels, &mut rng)).collect();
        let mean = losses.iter().sum::<f64>() / SAMPLES as f64;
        let error = losses.iter().map(|loss| (loss - mean).powi(2)).sum::<f64>().sqrt() / SAMPLES as f64;
        assert!(error < 0.05 * mean, "{settings} is too easy to test anything");
        assert_near(bayes_loss(settings), mean, 4.0 * error);
    }
}

#[test]
fn no_noise_loses_nothing_and_no_signal_loses_the_variance() {
    for model in ["bsc", "gaussian", "uniform", "rademacher"] {
        assert_eq!(bayes_loss(&format!("model={model} d=3 delta=0")), 0.0);
        assert_eq!(bayes_loss(&format!("model={model} d=3 delta=1")), 0.0);
        assert_eq!(bayes_loss(&format!("model={model} delta=0.5 target=majority latents=2")), 0.75);
    }
    assert_eq!(bayes_loss("model=rademacher d=3 delta=0.49"), 0.0);
}

#[test]
fn a_bayes_loss_never_depends_on_the_cells_before_it() {
    let campaign = campaign(
        "seeds=1 model=bsc,uniform d=12,13 v_sum=1,2 latents=2,3 informative=2,3 target=parity,staircase normalise=false,true lr=0.1,0.2 trainer=sgd,covariance",
    );
    let mut losses = BayesLosses::default();
    for trial in campaign.sweeps()[0].trials() {
        assert_eq!(losses.of(&trial.cell), Explanation::of(&trial).bayes_loss);
    }
}

#[test]
fn majoritys_coefficients_match_enumeration() {
    for latents in 1..=7 {
        let facts = explain(&format!("target=majority latents={latents}"));
        let sign = |input: u32, bit: usize| if input >> (bit - 1) & 1 == 0 { 1.0 } else { -1.0 };
        let majority = |input| (0.5 + (1..=latents).map(|bit| sign(input, bit)).sum::<f64>()).signum();
        for term in &facts.fourier {
            let product = |input| term.bits.iter().map(|&bit| sign(input, bit)).product::<f64>();
            let sum: f64 = (0..1 << latents).map(|input| majority(input) * product(input)).sum();
            assert_eq!(term.coefficient, sum / f64::from(1 << latents));
        }
        // By Parseval's identity, no term is missing.
        assert_eq!(facts.fourier.iter().map(|term| term.coefficient.powi(2)).sum::<f64>(), 1.0);
    }
    let five = explain("target=majority latents=5").fourier;
    let of_degree = |degree| five.iter().find(|term| term.bits.len() == degree).unwrap().coefficient;
    assert_eq!([1, 3, 5].map(of_degree), [0.375, -0.125, 0.375]);
}

#[test]
fn margins_match_values_worked_by_hand() {
    // The directions are (½, ½, ½), 0, (1, 0, 0), (½, ½, -½) and (1, ½, 0).
    for (target, margin) in
        [("majority", 1.0), ("parity", 0.0), ("s1", 2.0), ("s1*s2", 0.0), ("s1+0.5*s2", 1.0)]
    {
        let facts = explain(&format!("target={target}"));
        assert_eq!((facts.majority_margin, facts.assumption_3), (margin, margin > 0.0), "{target}");
    }
    assert_eq!(explain("target=0.1*s1+0.2*s2+0.3*s3+0.7*s1*s2*s3").majority_margin, 0.0);
}

#[test]
fn assumption_2_needs_the_degree_and_every_derivative() {
    // σ = z + z² + z³ + z⁴, and G has variance 1.
    let facts = explain("latents=2 activation={poly=[0,1,1,1,1]}");
    assert!(facts.assumption_2);
    for (actual, expected) in facts.smoothing.unwrap().derivatives.into_iter().zip([4.0, 14.0, 6.0]) {
        assert_near(actual, expected, 1e-12);
    }
    assert!(explain("activation=exp8").assumption_2);
    for failing in
        ["activation=relu", "activation=exp8 latents=4", "latents=2 activation={poly=[0,-3,1,1,1]}"]
    {
        assert!(!explain(failing).assumption_2, "{failing}");
    }
}

#[test]
fn each_bound_applies_to_its_own_setting_alone() {
    for (settings, expected) in [
        ("trainer=sgd", &[][..]),
        ("trainer=layerwise", &["theorem_1"]),
        ("trainer=layerwise delta=0.5", &[]),
        ("trainer=layerwise init=constant target=majority", &["theorem_2"]),
        ("trainer=layerwise init=constant target=majority d=301", &[]),
        ("trainer=layerwise init=constant target=parity", &[]),
        ("trainer=covariance", &["covariance"]),
        ("trainer=spectral", &["spectral"]),
    ] {
        let bounds = explain(settings).bounds;
        let applying: Vec<_> = bounds.iter().filter(|it| it.unmet.is_empty()).map(|it| it.key).collect();
        assert_eq!(applying, expected, "{settings}");
    }
}

#[test]
fn a_cell_outside_the_papers_setting_says_so_and_gets_no_bound() {
    for (settings, departures, variance, bayes_loss) in [
        ("latent_law={levels=3} target=s1^2", 1, 0.5, None),
        ("latent_law={levels=3} target=majority latents=2", 1, 8.0 / 9.0, None),
        ("reassign=0.2", 1, 1.0, None),
        ("model=spiked v_sum=0 target=s1^3-3*s1", 2, 6.0, Some(0.0)),
        ("model=spiked target=s1^2*s2^2+s2 normalise=true", 2, 1.0, Some(0.0)),
    ] {
        let facts = explain(&format!("trainer=layerwise {settings}"));
        assert_eq!((facts.departures.len(), facts.bayes_loss), (departures, bayes_loss), "{settings}");
        assert_near(facts.target_variance, variance, 1e-12);
        assert!(facts.bounds.iter().all(|bound| !bound.unmet.is_empty() && bound.scales.is_empty()));
    }
}

#[test]
fn at_one_total_signal_the_bayes_loss_settles_as_d_grows() {
    let loss = |d| bayes_loss(&format!("model=gaussian v_sum=12 d={d}"));
    assert_near(loss("1e12"), loss("1e8"), 1e-6);
}

#[test]
fn the_warning_lists_a_few_cells_and_admits_when_it_stops() {
    let warning = |settings| threshold_warning(&campaign(settings));
    assert_eq!(warning("d=45,300"), None);
    assert_eq!(warning("d=30 trainer=spectral"), None);
    let one = warning("d=30,300").unwrap();
    assert!(one.contains("in 1 cell,") && one.ends_with("d=30 delta=0.2: Bayes loss 0.1442, threshold 0.05"));
    let many = warning("d={from=3,to=30,step=1}").unwrap();
    assert!(many.contains("in 28 cells") && many.ends_with("and 23 more"), "{many}");
    let endless = warning("seeds=1 delta={from=0,to=0.01,step=1e-8}").unwrap();
    assert!(endless.starts_with("note:"), "{endless}");
}
