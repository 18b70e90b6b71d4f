//! Standardising features by a trial's own training examples, so that nothing leaks from its test examples.

/// The mean and the inverse standard deviation of each feature.
pub(super) struct Scaling(Vec<[f64; 2]>);

impl Scaling {
    pub(super) const BYTES_PER_FEATURE: usize = size_of::<[f64; 2]>();

    /// Of `training`, which is examples by `d` features. A feature that is constant there is only centred.
    pub(super) fn of(training: &[f32], d: usize) -> Self {
        let (lines, count) = (training.chunks_exact(d), (training.len() / d) as f64);
        let mut moments = vec![[0.0; 2]; d];
        for line in lines.clone() {
            moments.iter_mut().zip(line).for_each(|([sum, _], &value)| *sum += f64::from(value));
        }
        moments.iter_mut().for_each(|[sum, _]| *sum /= count);
        for line in lines {
            for ([mean, squares], &value) in moments.iter_mut().zip(line) {
                let deviation = f64::from(value) - *mean;
                *squares += deviation * deviation;
            }
        }
        for [_, squares] in &mut moments {
            *squares = if *squares > 0.0 { (count / *squares).sqrt() } else { 1.0 };
        }
        Self(moments)
    }

    pub(super) fn apply(&self, table: &mut [f32]) {
        for (value, [mean, factor]) in table.iter_mut().zip(self.0.iter().cycle()) {
            *value = ((f64::from(*value) - mean) * factor) as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_examples_are_scaled_as_the_training_examples_are() {
        let mut table = [10.0, 7.0, 30.0, 7.0, 1020.0, 9.0];
        Scaling::of(&table[..4], 2).apply(&mut table);
        assert_eq!(table, [-1.0, 0.0, 1.0, 0.0, 100.0, 2.0]);
    }
}
