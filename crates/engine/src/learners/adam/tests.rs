use latentsweep_common::{Fact, Footprint};
use ndarray::{Array2, Axis};

use super::*;
use crate::checkpoint::CheckpointError;
use crate::crew::Alone;
use crate::data::ToyDataset;
use crate::kernels::{Row, TILE};
use crate::logbook::Logbook;
use crate::network::reference::{Reference, arrays, largest};
use crate::stream::{Purpose, shuffle, stream};
use crate::{Replica, Simd};

/// Three tiles, two blocks of features and two batches an epoch, the last of each being short.
const SETTINGS: &str = "seed=3 d=150 width=140 train_size=27 batch=16 epochs=4 lr=0.002";

/// A [`Replica`] whose classifier can be looked into.
struct Training {
    logbook: Logbook,
    learner: Box<Classifier>,
}

impl Training {
    fn run(&mut self, keep_going: &mut dyn FnMut() -> bool) -> Option<Fact> {
        crate::replica::train(&mut self.logbook, &mut *self.learner, &Alone, keep_going)
    }

    fn checkpoint(&self) -> Vec<u8> {
        self.logbook.encode(&self.learner.counts(), |put| self.learner.save(put))
    }
}

fn data() -> ToyDataset {
    ToyDataset::new(&[20, 35, 70], 170)
}

fn trial_on(data: &ToyDataset, settings: &str) -> Trial {
    data.trial(&format!("trainer=adam {settings}"))
}

fn resume(
    trial: &Trial,
    cpu: Cpu,
    data: &ToyDataset,
    bytes: Option<&[u8]>,
) -> Result<Training, CheckpointError> {
    let mut logbook = Logbook::new(trial);
    let saved = bytes.map(|bytes| logbook.restore(bytes)).transpose()?;
    Ok(Training { logbook, learner: Box::new(Classifier::new(trial, cpu, data).restored(saved)?) })
}

fn start(settings: &str, data: &ToyDataset) -> Training {
    resume(&trial_on(data, settings), Cpu::fastest(), data, None).unwrap()
}

fn run_once(classifier: &mut Training) -> Option<Fact> {
    let mut allowed = true;
    classifier.run(&mut || std::mem::take(&mut allowed))
}

/// The same with a value in all places but a few.
fn dense_data() -> ToyDataset {
    let mut data = data();
    for (example, (features, values)) in data.rows.iter_mut().enumerate() {
        let value = |feature| features.binary_search(&feature).map_or(-0.3, |index| values[index]);
        let kept = (0..170).filter(|feature| !(example as u32 + feature).is_multiple_of(11));
        (*features, *values) = kept.map(|feature| (feature, value(feature))).unzip();
    }
    data
}

/// The values and the one-hot labels of the `chosen` examples.
fn matrices(data: &ToyDataset, shape: Architecture, chosen: &[usize]) -> (Array2<f64>, Array2<f64>) {
    let value = |(row, feature): (usize, usize)| {
        let (features, values) = data.row(chosen[row]);
        features.binary_search(&(feature as u32)).map_or(0.0, |index| values[index].into())
    };
    let is_label = |(row, class): (usize, usize)| f64::from(usize::from(data.labels()[chosen[row]]) == class);
    let rows = chosen.len();
    (Array2::from_shape_fn((rows, shape.d), value), Array2::from_shape_fn((rows, shape.outputs), is_label))
}

fn mean_cross_entropy(y: &Array2<f64>) -> impl Fn(&Array2<f64>) -> (f64, Array2<f64>) {
    move |logits| {
        let probabilities = logits.exp() / logits.exp().sum_axis(Axis(1)).insert_axis(Axis(1));
        (-(probabilities.ln() * y).sum() / y.nrows() as f64, (probabilities - y) / y.nrows() as f64)
    }
}

/// Trains beside the reference, and returns the largest slope that it met before clipping.
fn assert_agrees_with_the_reference(settings: &str, data: &ToyDataset) -> f64 {
    let mut ours = start(settings, data);
    let (Trial { cell, seed }, shape, train_size) =
        (ours.learner.trial.clone(), ours.learner.network.shape, ours.learner.train_size);
    let (mut theirs, mut steepest) =
        (Reference::new(&ours.learner.trial, &ours.learner.network.rows), 0.0_f64);
    let fact = ours.run(&mut || true);

    let Split { train, test } = Split::new(data.labels(), shape.outputs, seed);
    for epoch in 0..cell.epochs {
        let (mut order, mut mean_loss) = (train[..train_size].to_vec(), 0.0);
        shuffle(&mut order, &mut stream(seed, Purpose::Epoch, epoch as u64));
        for batch in order.chunks(cell.batch) {
            let (x, y) = matrices(data, shape, batch);
            let (loss, gradient) = theirs.loss_and_gradient(&x, &mean_cross_entropy(&y));
            theirs.step(&gradient, rule(&cell), Frozen::None);
            mean_loss += loss * batch.len() as f64 / train_size as f64;
            steepest = steepest.max(largest(gradient.into_iter().flatten()));
        }
        let point = ours.logbook.curve()[epoch];
        assert_eq!(point.samples, ((epoch + 1) * train_size) as u64);
        assert!((f64::from(point.loss) / mean_loss - 1.0).abs() < 1e-4, "{point:?} is not {mean_loss}");
    }
    let distance = theirs.distance(shape, &ours.learner.network.rows);
    assert!(distance < cell.lr / 100.0, "{distance} with {settings}");

    let (x, y) = matrices(data, shape, &test);
    let mut hits = theirs.outputs(&x);
    for mut logits in hits.rows_mut() {
        let best = logits.fold(f64::MIN, |best, &logit| best.max(logit));
        logits.mapv_inplace(|logit| f64::from(logit == best));
    }
    hits *= &y;
    let recalls = hits.columns().into_iter().zip(y.columns()).map(|(hits, size)| hits.sum() / size.sum());
    let (accuracy, balanced_accuracy) = (hits.sum() / y.sum(), recalls.sum::<f64>() / shape.outputs as f64);
    assert_eq!(fact, Some(Fact::Completed { samples: train_size as u64 }));
    let metrics = Metrics::new([("accuracy", accuracy), ("balanced_accuracy", balanced_accuracy)]);
    assert_eq!(ours.learner.metrics(), metrics.unwrap());
    steepest
}

#[test]
fn a_trial_agrees_with_the_reference() {
    for data in [data(), dense_data()] {
        assert_agrees_with_the_reference(SETTINGS, &data);
        let deep = "seed=3 d=150 width=67 train_size=71 batch=67 epochs=10 depth=3 weight_decay=0.1";
        assert_agrees_with_the_reference(deep, &data);
    }
}

#[test]
fn a_table_gives_the_bits_of_lists() {
    let data = dense_data();
    for settings in [SETTINGS, "seed=1 d=170 width=67 batch=71 epochs=3 depth=2"] {
        let [mut table, mut lists] = [(); 2].map(|()| start(settings, &data));
        let Trial { cell, seed } = &lists.learner.trial;
        let Split { train, test } = Split::new(data.labels(), 3, *seed);
        let used = [&train[..lists.learner.train_size], &test].concat();
        lists.learner.examples =
            Examples::new(&data, &used, &Cell { lr: f64::MAX, ..cell.clone() }, cell.batch);
        let is_table =
            |classifier: &Classifier| matches!(classifier.examples.form, examples::Form::Table { .. });
        assert!(is_table(&table.learner) && !is_table(&lists.learner));
        assert_eq!(table.run(&mut || true), lists.run(&mut || true));
        assert!(table.checkpoint() == lists.checkpoint(), "{settings}");
    }
}

#[test]
fn so_do_the_smallest_network_and_one_with_more_classes_than_two_tiles() {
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
    let (data, batch) = (data(), [0, 1, 2, 3, 4, 5, 6]);
    for settings in ["seed=3 d=66 width=6 epochs=4", "seed=3 d=131 width=67 epochs=4 depth=2"] {
        let mut classifier = start(settings, &data);
        // After some training the biases are no longer zero.
        classifier.run(&mut || true);
        let Classifier { trial, mut pass, mut network, mut examples, .. } = *classifier.learner;
        examples.choose(&batch);
        for (logits, &label) in pass.forward(&network, &mut examples).chunks_mut(3).zip(&examples.labels) {
            cross_entropy(logits, label.into(), 1.0 / batch.len() as f32);
        }
        let (shape, mut gradient) = (network.shape, vec![Row([f32::NAN; TILE]); network.rows.len()]);
        pass.backward(&mut network, &mut examples, Frozen::None, |first, _, rows| {
            gradient[first..][..rows.len()].copy_from_slice(rows);
        });

        let (x, y) = matrices(&data, shape, &Split::new(data.labels(), 3, trial.seed).train[..batch.len()]);
        let reference = Reference::new(&trial, &network.rows);
        reference.assert_gradient(&arrays(shape, &gradient), &x, &mean_cross_entropy(&y), settings);
    }
}

#[test]
fn weights_start_with_variance_one_over_fan_in_and_biases_at_zero() {
    let shape = Architecture { d: 40, width: 1000, depth: 2, outputs: 30 };
    let parameters = arrays(shape, &lines::initial_parameters(Cpu::fastest(), shape, 0));
    for [weights, biases] in parameters.as_chunks().0 {
        let moment = |power| (weights * (weights.nrows() as f64).sqrt()).powi(power).mean().unwrap();
        assert!(moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.03 && (moment(4) - 3.0).abs() < 0.2);
        assert!(biases.iter().all(|&bias| bias == 0.0));
    }
}

#[test]
fn moving_between_instruction_sets_after_every_batch_changes_no_bit() {
    assert_moving_changes_no_bit(SETTINGS, data());
    assert_moving_changes_no_bit(&format!("{SETTINGS} depth=2 weight_decay=0.1"), dense_data());
}

fn assert_moving_changes_no_bit(settings: &str, data: ToyDataset) {
    let trial = trial_on(&data, settings);
    let mut unbroken = resume(&trial, Cpu::available()[0], &data, None).unwrap();
    let expected = unbroken.run(&mut || true);
    for cpus in Cpu::available().chunks(1).chain([&Cpu::available()[..]]) {
        let (mut bytes, mut batches) = (resume(&trial, cpus[0], &data, None).unwrap().checkpoint(), 0);
        let fact = cpus.iter().cycle().find_map(|&cpu| {
            let mut classifier = resume(&trial, cpu, &data, Some(&bytes)).unwrap();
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
            assert_eq!((classifier.logbook.steps(), classifier.logbook.samples()), (1, batch as u64));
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
    // The steps are in the header. The counts follow it and the curve, which has a point for each epoch.
    let (steps, [tested, hits], [none_tested, no_hits]) = (40, [96, 112], [80, 96]);
    let with_count =
        |bytes: &[u8], at: usize, count: u64| [&bytes[..at], &count.to_le_bytes(), &bytes[at + 8..]].concat();
    let damaged = [
        finished[..finished.len() - 1].to_vec(),
        [&finished[..], &[0]].concat(),
        with_count(&finished, steps, 9),
        with_count(&finished, steps, u64::MAX),
        with_count(&finished, tested, 26),
        with_count(&finished, hits, 5),
        with_count(&fresh, none_tested, 1),
        with_count(&fresh, no_hits, 1),
    ];
    for (case, bytes) in damaged.iter().enumerate() {
        let refusal = resume(&classifier.learner.trial, Cpu::fastest(), &data, Some(bytes)).err();
        assert_eq!(refusal, Some(CheckpointError::Malformed), "case {case}");
    }
    let other = resume(&trial_on(&data, "seed=3 d=150"), Cpu::fastest(), &data, Some(&finished));
    assert_eq!(other.err(), Some(CheckpointError::OtherTrial));
}

#[test]
fn a_checkpoint_in_the_order_of_store_format_2_resumes() {
    let data = ToyDataset::new(&[5, 8, 12], 70);
    let mut classifier = start("seed=0 d=70 width=130 train_size=12 batch=8 epochs=2 lr=0.01", &data);
    let mut checksum = 0;
    for _ in 0..5 {
        run_once(&mut classifier);
        let new = classifier.checkpoint();
        let (curve, own) = new[80..].split_at(4 * classifier.logbook.curve().len());
        let old = [&new[..48], &own[..16], &new[72..80], &own[16..40], curve, &own[40..]].concat();
        let resumed = Replica::restore(&classifier.learner.trial, Simd::SCALAR, Some(&data), &old).unwrap();
        assert!(resumed.checkpoint() == new);
        checksum = old.iter().fold(0_u64, |sum, &byte| sum.wrapping_mul(257).wrapping_add(byte.into()));
    }
    // That of the last checkpoint which the release of that format wrote for this trial.
    assert_eq!(checksum, 0xb64e_e901_0c15_4861);
}

#[test]
fn the_estimates_are_upper_bounds_and_running_allocates_nothing() {
    for (data, settings) in [
        (data(), SETTINGS),
        (dense_data(), "seed=0 d=170 width=700 depth=3 epochs=1"),
        (ToyDataset::new(&[2, 2], 170), "seed=0 d=170 width=3000 epochs=1"),
        (ToyDataset::new(&[3000, 9000], 170), "seed=0 d=1 width=1 epochs=1"),
        (ToyDataset::new(&[300, 900], 170), "seed=0 d=170 width=1 batch=65536 epochs=1"),
        (ToyDataset::new(&[2; 250], 170), "seed=0 d=170 width=1 epochs=1"),
    ] {
        let (trial, mut saved) = (trial_on(&data, settings), 0);
        let whole = allocation_counter::measure(|| {
            let mut classifier = resume(&trial, Cpu::fastest(), &data, None).unwrap();
            let running = allocation_counter::measure(|| assert!(classifier.run(&mut || true).is_some()));
            assert_eq!(running.count_total, 0, "{settings}");
            saved = classifier.checkpoint().len() as u64;
        });
        let Footprint { memory, checkpoint } = Footprint::of(&trial.cell);
        for (used, bound) in [(whole.bytes_max, memory), (saved, checkpoint)] {
            assert!((used..used + used / 4 + 200_000).contains(&bound), "{settings}: {used} of {bound}");
        }
    }
}
