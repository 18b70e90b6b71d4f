use ndarray::Array2;

use super::reference::{self, Adam, Parameters};
use super::*;
use crate::checkpoint;
use crate::data::ToyDataset;
use crate::kernels::bands::BAND;

/// Two bands, three blocks of genes and two batches an epoch, the last of each being short.
const SETTINGS: &str = "seed=3 d=150 width=140 train_size=27 batch=16 epochs=4 lr=0.002";

fn data() -> ToyDataset {
    ToyDataset::new(&[20, 35, 70], 170)
}

fn trial_on(data: &ToyDataset, settings: &str) -> Trial {
    data.trial(&format!("trainer=adam {settings}"))
}

fn start(settings: &str, data: &ToyDataset) -> Classifier {
    Classifier::new(&trial_on(data, settings), Cpu::fastest(), data)
}

fn run_once(classifier: &mut Classifier) -> Option<Fact> {
    let mut allowed = true;
    classifier.run(&mut || std::mem::take(&mut allowed))
}

fn plain(layout: Layout, lines: &[Band]) -> Parameters {
    let Layout { d, width, classes } = layout;
    let at = |line: usize, index: usize| f64::from(lines[line].0[index % BAND]);
    [
        Array2::from_shape_fn((d, width), |(gene, h)| at(layout.input_weights(h / BAND).start + gene, h)),
        Array2::from_shape_fn((1, width), |(_, h)| at(layout.hidden_biases(h / BAND), h)),
        Array2::from_shape_fn((width, classes), |(h, class)| {
            at(layout.output_weights(h / BAND).start + class, h)
        }),
        Array2::from_shape_fn((1, classes), |(_, class)| {
            at(layout.output_biases().start + class / BAND, class)
        }),
    ]
}

/// The values and the one-hot labels of the `chosen` cells.
fn dense(data: &ToyDataset, layout: Layout, chosen: &[usize]) -> (Array2<f64>, Array2<f64>) {
    let value = |(row, gene): (usize, usize)| {
        let (genes, values) = data.row(chosen[row]);
        genes.binary_search(&(gene as u32)).map_or(0.0, |index| values[index].into())
    };
    let is_label = |(row, class): (usize, usize)| f64::from(usize::from(data.labels()[chosen[row]]) == class);
    let cells = chosen.len();
    (
        Array2::from_shape_fn((cells, layout.d), value),
        Array2::from_shape_fn((cells, layout.classes), is_label),
    )
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// Trains beside the reference, and returns the largest slope that it met before clipping.
fn assert_agrees_with_the_reference(settings: &str, data: &ToyDataset) -> f64 {
    let mut ours = start(settings, data);
    let Settings { layout, train_cells, batch, epochs, lr, seed } = ours.settings;
    let mut theirs = plain(layout, &ours.parameters);
    let (mut adam, mut steepest) = (Adam::new(&theirs, lr), 0.0f64);
    let fact = ours.run(&mut || true);

    let Split { train, test } = Split::new(data.labels(), layout.classes, seed);
    for epoch in 0..epochs {
        let (mut order, mut mean_loss) = (train[..train_cells].to_vec(), 0.0);
        shuffle(&mut order, &mut stream(seed, Purpose::Epoch, epoch));
        for batch in order.chunks(batch) {
            let (x, y) = dense(data, layout, batch);
            let (loss, gradient) = reference::loss_and_gradient(&theirs, &x, &y);
            adam.step(&mut theirs, &gradient);
            mean_loss += loss * batch.len() as f64 / train_cells as f64;
            steepest = steepest.max(largest(gradient.into_iter().flatten()));
        }
        let point = ours.curve()[epoch as usize];
        assert_eq!(point.samples, (epoch + 1) * train_cells as u64);
        assert!((f64::from(point.loss) / mean_loss - 1.0).abs() < 1e-4, "{point:?} is not {mean_loss}");
    }
    for (ours, theirs) in plain(layout, &ours.parameters).iter().zip(&theirs) {
        let error = largest(ours - theirs);
        assert!(error < lr / 100.0, "{error} with {settings}");
    }

    let (x, y) = dense(data, layout, &test);
    let mut hits = reference::forward(&theirs, &x).1;
    for mut logits in hits.rows_mut() {
        let best = logits.fold(f64::MIN, |best, &logit| best.max(logit));
        logits.mapv_inplace(|logit| f64::from(logit == best));
    }
    hits *= &y;
    let recalls = hits.columns().into_iter().zip(y.columns()).map(|(hits, cells)| hits.sum() / cells.sum());
    let (accuracy, balanced_accuracy) = (hits.sum() / y.sum(), recalls.sum::<f64>() / layout.classes as f64);
    assert_eq!(fact, Some(Fact::Completed { samples: train_cells as u64 }));
    let metrics: Vec<_> = ours.metrics().iter().collect();
    assert_eq!(metrics, [("accuracy", accuracy), ("balanced_accuracy", balanced_accuracy)]);
    steepest
}

#[test]
fn a_trial_agrees_with_the_reference() {
    assert_agrees_with_the_reference(SETTINGS, &data());
}

#[test]
fn so_do_the_smallest_network_and_one_with_more_classes_than_a_band() {
    assert_agrees_with_the_reference("seed=3 d=1 width=1 batch=1 epochs=4", &ToyDataset::new(&[2, 2], 1));
    assert_agrees_with_the_reference(
        "seed=3 d=64 batch=1000 epochs=4 lr=0.002",
        &ToyDataset::new(&[3; 130], 64),
    );
}

#[test]
fn steep_gradients_are_clipped_as_in_the_reference() {
    let mut data = data();
    data.rows.iter_mut().flat_map(|(_, values)| values).for_each(|value| *value *= 25.0);
    let steepest = assert_agrees_with_the_reference("seed=3 d=150 train_size=27 batch=9 epochs=2", &data);
    assert!(steepest > 10.0, "{steepest} is not well beyond the clip");
}

#[test]
fn the_gradient_agrees_with_finite_differences() {
    const NUDGE: f64 = 1e-6;
    let (data, batch) = (data(), [0, 1, 2, 3, 4, 5, 6]);
    let mut classifier = start("seed=3 d=66 width=6 epochs=4", &data);
    // After some training the biases are no longer zero.
    classifier.run(&mut || true);
    let Classifier { mut pass, mut parameters, cells, settings: Settings { layout, seed, .. }, .. } =
        classifier;
    let mut gradient = vec![Band([f32::NAN; BAND]); layout.lines()];
    pass.forward(&parameters, &cells, &batch);
    pass.loss(&cells, &batch);
    pass.backward(&mut parameters, &cells, &batch, |first, _, lines| {
        gradient[first..][..lines.len()].copy_from_slice(lines);
    });

    let (x, y) = dense(&data, layout, &Split::new(data.labels(), 3, seed).train[..batch.len()]);
    for (layer, slopes) in plain(layout, &gradient).iter().enumerate() {
        for (index, slope) in slopes.indexed_iter() {
            let [below, above] = [-NUDGE, NUDGE].map(|nudge| {
                let mut nudged = plain(layout, &parameters);
                nudged[layer][index] += nudge;
                reference::loss_and_gradient(&nudged, &x, &y).0
            });
            let estimate = (above - below) / (2.0 * NUDGE);
            assert!((estimate - slope).abs() < 1e-6, "layer {layer} at {index:?}: {slope}, {estimate}");
        }
    }
}

#[test]
fn weights_start_with_variance_one_over_fan_in_and_biases_at_zero() {
    let layout = Layout { d: 40, width: 1000, classes: 30 };
    let [w1, b1, w2, b2] = plain(layout, &layout.initial_parameters(Cpu::fastest(), 0));
    for (weights, fan_in) in [(w1, 40.0), (w2, 1000.0)] {
        let moment = |power| (&weights * f64::sqrt(fan_in)).powi(power).mean().unwrap();
        assert!(moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.03 && (moment(4) - 3.0).abs() < 0.2);
    }
    assert_eq!(largest(b1.into_iter().chain(b2)), 0.0);
}

#[test]
fn moving_between_instruction_sets_after_every_batch_changes_no_bit() {
    let data = data();
    let trial = trial_on(&data, SETTINGS);
    let mut unbroken = Classifier::new(&trial, Cpu::all()[0], &data);
    let expected = unbroken.run(&mut || true);
    for cpus in Cpu::all().chunks(1).chain([&Cpu::all()[..]]) {
        let (mut bytes, mut batches) = (Classifier::new(&trial, cpus[0], &data).checkpoint(), 0);
        let fact = cpus.iter().cycle().find_map(|&cpu| {
            let mut classifier = Classifier::restore(&trial, cpu, &data, &bytes).unwrap();
            let fact = run_once(&mut classifier);
            (bytes, batches) = (classifier.checkpoint(), batches + 1);
            fact
        });
        assert_eq!((fact, batches), (expected, 4 * 2 + 2), "{cpus:?}");
        assert!(bytes == unbroken.checkpoint(), "{cpus:?}");
    }
}

#[test]
fn a_loss_or_a_test_logit_that_is_not_finite_is_divergence() {
    // One step leaves the overflow for the test to find.
    for (epochs, batch) in [(4, 16), (1, 27)] {
        let mut classifier =
            start(&format!("seed=0 d=150 train_size=27 lr=1e30 epochs={epochs} batch={batch}"), &data());
        for _ in 0..2 {
            assert_eq!(classifier.run(&mut || true), Some(Fact::Diverged { samples: 27 }));
            assert_eq!((classifier.steps(), classifier.samples()), (1, batch as u64));
        }
    }
}

#[test]
fn a_state_that_no_run_gives_is_refused() {
    let data = data();
    let mut classifier = start(SETTINGS, &data);
    let fresh = classifier.checkpoint();
    classifier.run(&mut || true);
    let finished = classifier.checkpoint();
    let with_count = |bytes: &[u8], index: usize, count: u64| {
        let at = checkpoint::opening(&classifier.trial).len() + 8 * index;
        [&bytes[..at], &count.to_le_bytes(), &bytes[at + 8..]].concat()
    };
    let damaged = [
        finished[..finished.len() - 1].to_vec(),
        [&finished[..], &[0]].concat(),
        with_count(&finished, 0, 9),
        with_count(&finished, 0, u64::MAX),
        with_count(&finished, 1, 26),
        with_count(&finished, 4, 5),
        with_count(&fresh, 1, 1),
        with_count(&fresh, 4, 1),
    ];
    for (case, bytes) in damaged.iter().enumerate() {
        let refusal = Classifier::restore(&classifier.trial, Cpu::fastest(), &data, bytes).err();
        assert_eq!(refusal, Some(CheckpointError::Malformed), "case {case}");
    }
    let other = Classifier::restore(&trial_on(&data, "seed=3 d=150"), Cpu::fastest(), &data, &finished);
    assert_eq!(other.err(), Some(CheckpointError::OtherTrial));
}

#[test]
fn the_estimates_are_upper_bounds_and_running_allocates_nothing() {
    let cases: [(&[u64], _); 4] = [
        (&[20, 35, 70], SETTINGS),
        (&[2, 2], "seed=0 d=170 width=3000 epochs=1"),
        (&[3000, 9000], "seed=0 d=1 width=1 batch=65536 epochs=1"),
        (&[2; 250], "seed=0 d=170 width=1 epochs=1"),
    ];
    for (sizes, settings) in cases {
        let data = ToyDataset::new(sizes, 170);
        let (trial, mut saved) = (trial_on(&data, settings), 0);
        let whole = allocation_counter::measure(|| {
            let mut classifier = Classifier::new(&trial, Cpu::fastest(), &data);
            let running = allocation_counter::measure(|| assert!(classifier.run(&mut || true).is_some()));
            assert_eq!(running.count_total, 0, "{settings}");
            saved = classifier.checkpoint().len() as u64;
        });
        // The estimate also counts the dataset twice, which here was made beforehand.
        let bound = trial.cell.memory_bytes() - 2 * trial.cell.dataset.as_ref().unwrap().id.bytes;
        for (used, bound) in [(whole.bytes_max, bound), (saved, trial.cell.checkpoint_bytes())] {
            assert!((used..used + used / 4 + 200_000).contains(&bound), "{settings}: {used} of {bound}");
        }
    }
}
