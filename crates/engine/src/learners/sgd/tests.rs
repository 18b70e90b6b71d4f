//! Both ways to step against the plain reference, at sizes that are multiples of nothing.

use std::sync::Arc;

use latentsweep_common::{Fact, Frozen, Loss, Metric, Trial};
use ndarray::{Array1, Array2, Axis, concatenate};

use super::Sgd;
use crate::crew::Alone;
use crate::data::{SLICE_SAMPLES, Sampler};
use crate::kernels::{Cpu, Row, TILE};
use crate::learner::{Learner, Step};
use crate::network::reference::{Reference, arrays};
use crate::network::{Network, Pass, Rule};
use crate::objective::Objective;
use crate::stream::{Purpose, shuffle_for_epoch};
use crate::{Replica, Simd};

const ACTIVATIONS: [&str; 5] = ["relu", "tanh", "exp8", "{poly=[0.5,-1,0.25]}", "{hermite=3}"];
const MODELS: [&str; 4] = ["bsc", "gaussian", "uniform", "rademacher"];
const LOSSES: [&str; 3] = ["squared", "hinge", "logistic"];
const SKEWED: &str = "mean={spread=[-0.8,0.9]} sizes={per_cluster=[2,2,3]}";

/// Features, and labels as a column.
type Samples = (Array2<f64>, Array2<f64>);

fn trial(settings: &str) -> Trial {
    format!("seed=5 {settings}").parse().unwrap()
}

fn draw(sampler: &Arc<Sampler>, purpose: Purpose, index: u64, count: usize) -> Samples {
    let mut batch = sampler.empty_batch(count);
    batch.draw(purpose, index);
    (sampler.matrix(&batch), Array1::from(batch.labels).insert_axis(Axis(1)))
}

/// The `chosen` samples of a set that is drawn in slices.
fn from_set(sampler: &Arc<Sampler>, purpose: Purpose, chosen: &[usize]) -> Samples {
    let slices = 0..=(chosen.iter().max().unwrap() / SLICE_SAMPLES) as u64;
    let (x, y): (Vec<_>, Vec<_>) = slices.map(|index| draw(sampler, purpose, index, SLICE_SAMPLES)).unzip();
    let [x, y] = [x, y].map(|slices| {
        let views: Vec<_> = slices.iter().map(|slice: &Array2<f64>| slice.view()).collect();
        concatenate(Axis(0), &views).unwrap().select(Axis(0), chosen)
    });
    (x, y)
}

/// The training batches, in order.
fn batches<'a>(trial: &'a Trial, sampler: &'a Arc<Sampler>) -> impl Iterator<Item = Samples> + 'a {
    (0..).flat_map(move |index| {
        let Some(count) = trial.cell.fixed_samples else {
            return vec![draw(sampler, Purpose::Training, index, trial.cell.batch)];
        };
        let mut order = vec![0; count as usize];
        shuffle_for_epoch(&mut order, trial.seed, index);
        let order: Vec<_> = order.into_iter().map(|sample| sample as usize).collect();
        order.chunks(trial.cell.batch).map(|chosen| from_set(sampler, Purpose::FixedSet, chosen)).collect()
    })
}

fn mean_loss(loss: Loss, y: &Array2<f64>) -> impl Fn(&Array2<f64>) -> (f64, Array2<f64>) {
    move |outputs| {
        let margins = outputs * y;
        let (losses, slopes) = match loss {
            Loss::Squared => ((outputs - y).pow2(), (outputs - y) * 2.0),
            Loss::Hinge => (margins.mapv(|m| (1.0 - m).max(0.0)), -margins.mapv(|m| f64::from(m < 1.0)) * y),
            Loss::Logistic => (((-&margins).exp() + 1.0).ln(), -y / (margins.exp() + 1.0)),
        };
        (losses.mean().unwrap(), slopes / y.len() as f64)
    }
}

fn metric(trial: &Trial, reference: &Reference, (x, y): &Samples) -> f64 {
    match trial.cell.metric {
        Metric::Loss => mean_loss(trial.cell.loss, y)(&reference.outputs(x)).0,
        Metric::Error => (reference.outputs(x) * y).mapv(|margin| f64::from(margin <= 0.0)).mean().unwrap(),
    }
}

fn step(trial: &Trial, reference: &mut Reference, (x, y): &Samples) {
    let gradient = reference.loss_and_gradient(x, &mean_loss(trial.cell.loss, y)).1;
    reference.step(&gradient, Rule::of(&trial.cell), trial.cell.frozen);
}

/// The tolerances are for each batch's metric, and for each parameter at the end.
fn assert_follows_the_reference(settings: &str, steps: u64, tolerances: [f64; 2]) {
    let trial = &trial(settings);
    let sampler = Sampler::new(Cpu::fastest(), trial);
    let mut learners: Vec<_> =
        Cpu::available().into_iter().map(|cpu| Sgd::new(cpu, trial, None).unwrap()).collect();
    let mut reference = Reference::new(trial, &learners[0].network.rows);
    for (done, batch) in (0..steps).zip(batches(trial, &sampler)) {
        let expected = metric(trial, &reference, &batch);
        step(trial, &mut reference, &batch);
        for learner in &mut learners {
            let Step::Done { loss } = learner.step(done, &Alone) else { panic!("{trial} diverged") };
            assert!((loss - expected).abs() < tolerances[0], "{trial} at {done}: {loss}, {expected}");
        }
    }
    for Sgd { network, .. } in learners {
        let distance = reference.distance(network.shape, &network.rows);
        assert!(distance < tolerances[1], "{trial}: {distance}");
    }
}

#[test]
fn the_gradient_agrees_with_finite_differences() {
    let cases = ACTIVATIONS.into_iter().flat_map(|activation| LOSSES.map(|loss| (activation, loss)));
    let sizes = ["depth=1 width=5", "depth=2 width=67", "depth=3 width=7", "depth=2 width=3"];
    for (case, (activation, loss)) in cases.enumerate() {
        let (model, sizes) = (MODELS[case / 2 % MODELS.len()], sizes[case % sizes.len()]);
        let settings = format!("d=11 batch=9 model={model} {sizes} activation={activation} loss={loss}");
        let trial = trial(&settings);
        let (cpu, sampler, mut network) =
            (Cpu::fastest(), Sampler::new(Cpu::fastest(), &trial), Network::initial(&trial));
        let (mut pass, mut batch) = (Pass::new(cpu, &network, 9), sampler.empty_batch(9));
        batch.draw(Purpose::Training, 0);
        let (x, y) = draw(&sampler, Purpose::Training, 0, 9);

        for (output, &label) in pass.forward(&network, &mut batch).iter_mut().zip(&y) {
            *output = (Objective::of(&trial.cell).slope(*output, label) / 9.0) as f32;
        }
        let mut gradient = vec![Row([f32::NAN; TILE]); network.rows.len()];
        pass.backward(&mut network, &mut batch, Frozen::None, |first, _, rows| {
            gradient[first..][..rows.len()].copy_from_slice(rows);
        });
        let (gradient, loss) = (arrays(network.shape, &gradient), mean_loss(trial.cell.loss, &y));
        Reference::new(&trial, &network.rows).assert_gradient(&gradient, &x, &loss, &settings);
    }
}

#[test]
fn plain_steps_follow_the_reference_at_any_size() {
    let sizes =
        [(3, 1, 1), (7, 5, 3), (192, 64, 64), (203, 67, 13), (31, 131, 139), (7, 257, 1), (203, 579, 14)];
    for model in ["delta=0", "delta=0.2", "delta=0.7", "model=gaussian"] {
        for (d, width, batch) in sizes {
            let settings = format!("{model} d={d} width={width} batch={batch} lr=0.01");
            assert_follows_the_reference(&settings, 4, [1e-6, 2e-7]);
        }
    }
}

#[test]
fn plain_steps_follow_the_reference_with_every_activation_start_and_model() {
    let starts = ["uniform", "gaussian", "constant"];
    // Both widths leave padding, and the second is enough for ReLU to use tables.
    for sizes in ["d=7 width=5 batch=3", "d=160 width=259 batch=7"] {
        for (index, activation) in ACTIVATIONS.into_iter().enumerate() {
            for (model, init) in MODELS.into_iter().zip(starts.into_iter().cycle().skip(index)) {
                let settings = format!("model={model} {SKEWED} {sizes} activation={activation} init={init}");
                // Constant weights all round the same way, and polynomials magnify that.
                assert_follows_the_reference(&format!("{settings} lr=0.0005"), 4, [5e-6, 2e-7]);
            }
        }
    }
}

#[test]
fn steps_follow_the_reference_under_other_latents_and_a_rate_for_the_input_weights() {
    for data in
        ["latent_law={levels=3}", "latent_law=gaussian reassign=0.4", "model=spiked v_sum=9 target=s1^2"]
    {
        for learner in ["width=67", "width=259", "width=67 depth=2 momentum=0.5 fixed_samples=90"] {
            assert_follows_the_reference(
                &format!("d=203 batch=71 lr=0.001 input_lr=0.004 {data} {learner}"),
                4,
                [2e-5, 2e-6],
            );
        }
    }
}

#[test]
fn twenty_steps_of_each_optimiser_follow_the_reference() {
    let optimisers = [
        "lr=0.01 frozen=output",
        "lr=0.01 weight_decay=0.3",
        "lr=0.003 momentum=0.8",
        "lr=0.003 momentum=0.8 weight_decay=0.3",
        "lr=0.001 optimizer=adam",
        "lr=0.001 optimizer=adam weight_decay=0.3",
        "lr=0.001 optimizer=adamw weight_decay=3",
    ];
    let learners = [
        "d=203 width=67 batch=13 metric=error",
        // The largest has no kink, at which two precisions could take different slopes.
        "d=23 width=131 batch=71 depth=2 model=gaussian activation=tanh",
        "d=23 width=67 batch=7 depth=2 loss=hinge model=gaussian",
        "d=71 width=13 batch=5 depth=3 loss=logistic activation=tanh delta=0.7",
        "d=7 width=5 batch=3 depth=2 activation=exp8 model=uniform target=s1+s2*s3",
        "d=71 width=67 batch=67 fixed_samples=149",
        "d=23 width=5 batch=11 fixed_samples=7 depth=2 model=rademacher activation=tanh",
    ];
    for optimiser in optimisers {
        for learner in learners {
            // Adam's step has one size however small the gradient, which magnifies the rounding of small ones.
            let tolerance = if optimiser.contains("adam") { 1e-4 } else { 2e-6 };
            assert_follows_the_reference(&format!("{optimiser} {learner}"), 20, [2e-5, tolerance]);
        }
    }
}

#[test]
fn frozen_layers_keep_their_bits_under_decay_and_the_others_move() {
    for (frozen, kept) in [("hidden", 0..4), ("output", 4..6)] {
        let settings = format!("d=23 width=67 depth=2 optimizer=adamw weight_decay=1 frozen={frozen}");
        assert_follows_the_reference(&settings, 3, [2e-5, 2e-5]);
        let (trial, cpu) = (trial(&settings), Cpu::fastest());
        let start = Network::initial(&trial);
        let mut learner = Sgd::new(cpu, &trial, None).unwrap();
        learner.step(0, &Alone);
        let [before, after] = [&start, &learner.network].map(|network| arrays(network.shape, &network.rows));
        assert!((0..6).all(|array| (before[array] == after[array]) == kept.contains(&array)), "{frozen}");
    }
}

#[test]
fn abandoning_checks_gives_the_outcome_of_finishing_them_all() {
    for settings in ["model=bsc", "model=gaussian", "depth=2 metric=error", "fixed_samples=261 loss=hinge"] {
        let shared = "delta=0.05 d=15 width=24 batch=8 lr=0.05 threshold=0.3 test_size=150 resolution=0.25 max_samples=8000";
        let trial = &trial(&format!("{shared} {settings}"));
        let sampler = Sampler::new(Cpu::fastest(), trial);
        let test_set = from_set(&sampler, Purpose::Test, &Vec::from_iter(0..150));
        let mut reference = Reference::new(trial, &Network::initial(trial).rows);
        let (mut used, mut last_check) = (0, 0);
        let expected = batches(trial, &sampler).take(1000).find_map(|batch| {
            step(trial, &mut reference, &batch);
            used += batch.1.len() as u64;
            (4 * used >= 5 * last_check).then(|| last_check = used)?;
            Some(metric(trial, &reference, &test_set)).filter(|&loss| loss < trial.cell.threshold)
        });

        let fact = Replica::new(trial, Simd::SCALAR, None).run(&mut || true);
        let Some(Fact::Reached { samples, loss }) = fact else { panic!("{trial}: {fact:?}") };
        assert!(
            samples == used && (loss - expected.unwrap()).abs() < 1e-5,
            "{trial}: {fact:?}, {expected:?}"
        );
    }
}

fn start(settings: &str) -> Vec<Array2<f64>> {
    let network = Network::initial(&trial(settings));
    arrays(network.shape, &network.rows)
}

#[test]
fn each_layer_starts_uniform_within_one_over_the_root_of_its_fan_in() {
    let (wide, deep) = (start("d=25 width=10000"), start("d=25 width=400 depth=2"));
    for (values, bound) in [(&wide[0], 0.2), (&wide[1], 0.2), (&wide[2], 0.01), (&deep[2], 0.05)] {
        let scaled = values / bound;
        assert!(scaled.iter().all(|value| value.abs() <= 1.0));
        assert!(scaled.mean().unwrap().abs() < 0.02 && (scaled.var(0.0) - 1.0 / 3.0).abs() < 0.01);
    }
    for (biases, bound) in [(&wide[3], 0.01), (&deep[3], 0.05)] {
        assert!(biases.iter().all(|&bias| bias != 0.0 && bias.abs() < bound));
    }
}

#[test]
fn init_decides_the_input_weights_alone() {
    let [gaussian, constant] =
        ["gaussian", "constant"].map(|init| start(&format!("d=625 width=400 depth=2 init={init}")));
    assert!(constant[0].iter().all(|&weight| weight == f64::from(0.04_f32)));
    let standard = &gaussian[0] * 25.0;
    for (power, moment, tolerance) in [(1, 0.0, 0.01), (2, 1.0, 0.015), (4, 3.0, 0.1)] {
        assert!((standard.powi(power).mean().unwrap() - moment).abs() < tolerance, "moment {power}");
    }
    assert!((constant[2].var(0.0) * 400.0 - 1.0 / 3.0).abs() < 0.01);
    assert_eq!(gaussian[1..], constant[1..]);
}
