//! Which examples are held out, and the order in which the others join a training set.

use latentsweep_common::test_cells;

use crate::stream::{Purpose, shuffle, stream};

/// Depends on the labels and the seed alone, so all trials of a seed are tested on the same examples.
pub(super) struct Split {
    /// It starts with one example of each class, and every prefix is a stratified sample.
    pub(super) train: Vec<usize>,
    /// Class by class.
    pub(super) test: Vec<usize>,
}

impl Split {
    pub(super) fn new(labels: &[u16], classes: usize, seed: u64) -> Self {
        let mut members = vec![Vec::new(); classes];
        for (example, &label) in labels.iter().enumerate() {
            members[usize::from(label)].push(example);
        }
        let (mut queue, mut test) = (Vec::with_capacity(labels.len()), Vec::new());
        for (class, examples) in members.iter_mut().enumerate() {
            shuffle(examples, &mut stream(seed, Purpose::Split, class as u64));
            let (held_out, rest) = examples.split_at(test_cells(examples.len() as u64) as usize);
            test.extend(held_out);
            queue.extend(rest.iter().enumerate().map(|(rank, &example)| (turn(rank, rest.len()), example)));
        }
        queue.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        Self { train: queue.into_iter().map(|(_, example)| example).collect(), test }
    }
}

/// The share of the training split at which a class of `size` is due its example number `rank`, from 0.
///
/// This is Webster's apportionment, under which a larger total never takes an example away from a class.
fn turn(rank: usize, size: usize) -> f64 {
    if rank == 0 { 0.0 } else { (rank as f64 + 0.5) / size as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(sizes: [usize; 3]) -> Vec<u16> {
        (0..3).flat_map(|class| vec![class; sizes[usize::from(class)]]).collect()
    }

    fn counts(labels: &[u16], examples: &[usize]) -> [usize; 3] {
        [0, 1, 2].map(|class| examples.iter().filter(|&&example| labels[example] == class).count())
    }

    #[test]
    fn a_fifth_of_each_class_is_held_out_and_the_rest_train() {
        let labels = labels([2, 33, 100]);
        let Split { train, test } = Split::new(&labels, 3, 0);
        assert_eq!(counts(&labels, &test), [1, 7, 20]);
        assert_ne!(test, Split::new(&labels, 3, 1).test);
        let mut all = [train, test].concat();
        all.sort_unstable();
        assert!(all.into_iter().eq(0..135));
    }

    #[test]
    fn every_prefix_has_each_class_within_a_cell_of_its_share() {
        let labels = labels([130, 350, 715]);
        let train = Split::new(&labels, 3, 5).train;
        let whole = counts(&labels, &train);
        assert_eq!(counts(&labels, &train[..30]), [3, 9, 18]);
        for size in 3..=train.len() {
            for (found, of_whole) in counts(&labels, &train[..size]).into_iter().zip(whole) {
                let share = (size * of_whole) as f64 / train.len() as f64;
                assert!(found >= 1 && (found as f64 - share).abs() < 1.0, "{found} of {size}");
            }
        }
    }
}
