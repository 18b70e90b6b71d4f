//! Standardising features by a trial's own training examples, so that nothing leaks from its test examples.

use latentsweep_common::{Cell, LabelledRows};

/// A value further than this many standard deviations from the mean would drown out the rest of its row.
const MAX_DEVIATIONS: f64 = 5.0;

/// What the training rows show of one feature of an ordinary table.
#[derive(Clone, Copy, Default)]
struct Spread {
    mean: f64,
    variance: f64,
    /// The rows with a gap, and those with a number other than 0.
    gaps: u32,
    non_zero: u32,
    /// Whether it has values other than 0 and 1.
    is_measurement: bool,
    rank: u32,
}

impl Spread {
    fn of_each(data: &dyn LabelledRows, features: usize, training: &[usize]) -> Vec<Self> {
        let entries =
            || training.iter().map(|&row| data.row(row)).flat_map(|(at, values)| at.iter().zip(values));
        let (mut spreads, rows) = (vec![Self::default(); features], training.len() as u32);
        for (&feature, &value) in entries() {
            let spread = &mut spreads[feature as usize];
            if value.is_nan() {
                spread.gaps += 1;
            } else {
                spread.non_zero += 1;
                spread.mean += f64::from(value);
                spread.is_measurement |= value != 1.0;
            }
        }
        let known = |spread: &Self| f64::from((rows - spread.gaps).max(1));
        for spread in &mut spreads {
            spread.mean /= known(spread);
            spread.variance = f64::from(rows - spread.gaps - spread.non_zero) * spread.mean * spread.mean;
        }
        for (&feature, &value) in entries().filter(|(_, value)| !value.is_nan()) {
            let spread = &mut spreads[feature as usize];
            let deviation = f64::from(value) - spread.mean;
            spread.variance += deviation * deviation;
        }
        spreads.iter_mut().for_each(|spread| spread.variance /= known(spread));
        spreads
    }

    /// A gap becomes the mean. So does any value of a feature that never varied, since nothing was learned of it.
    fn scaled(&self, value: f32) -> f32 {
        if value.is_nan() || self.variance == 0.0 {
            return 0.0;
        }
        // Scaling would turn the one row that has a rare value of some text into an outlier.
        let unit = if self.is_measurement { self.variance.sqrt() } else { 1.0 };
        ((f64::from(value) - self.mean) / unit).clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS) as f32
    }
}

/// How many of an ordinary table's `features` vary among its `training` rows.
pub(super) fn varying_features(data: &dyn LabelledRows, features: usize, training: &[usize]) -> usize {
    Spread::of_each(data, features, training).iter().filter(|spread| spread.variance > 0.0).count()
}

/// The `used` rows of an ordinary table by the `d` of its `features` that vary most. The training rows come first.
pub(super) fn prepared_table(
    data: &dyn LabelledRows,
    features: usize,
    used: &[usize],
    cell: &Cell,
) -> Vec<f32> {
    let mut spreads = Spread::of_each(data, features, &used[..cell.train_cells()]);
    let mut ranked: Vec<_> = (0..features).collect();
    ranked.sort_by(|&a, &b| spreads[b].variance.total_cmp(&spreads[a].variance));
    (0..).zip(&ranked).for_each(|(rank, &feature)| spreads[feature].rank = rank);
    let zeros: Vec<_> = ranked[..cell.d].iter().map(|&feature| spreads[feature].scaled(0.0)).collect();
    let mut table = zeros.repeat(used.len());
    for (line, &row) in table.chunks_exact_mut(cell.d).zip(used) {
        let (features, values) = data.row(row);
        for (spread, &value) in features.iter().map(|&feature| &spreads[feature as usize]).zip(values) {
            if let Some(place) = line.get_mut(spread.rank as usize) {
                *place = spread.scaled(value);
            }
        }
    }
    table
}

/// The mean and the inverse standard deviation of each feature.
pub(super) struct Scaling(Vec<[f64; 2]>);

impl Scaling {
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
    use crate::data::ToyDataset;

    /// Four training rows and a test row. The features are a flag, a measurement with a gap, and a constant.
    fn prepared(test_row: [f32; 3], d: usize) -> Vec<f32> {
        let rows = [[1.0, 10.0, 7.0], [0.0, f32::NAN, 7.0], [0.0, 30.0, 7.0], [0.0, f32::NAN, 7.0], test_row];
        let mut data = ToyDataset::new(&[2, 3], 3);
        data.rows = rows.map(|row| (0..).zip(row).filter(|&(_, value)| value != 0.0).unzip()).into();
        prepared_table(&data, 3, &[0, 1, 2, 3, 4], &Cell { d, train_size: Some(4), ..Cell::default() })
    }

    #[test]
    fn a_table_is_filled_ranked_and_scaled_by_its_training_rows_alone() {
        let training = [-1.0, 0.75, 0.0, 0.0, -0.25, 0.0, 1.0, -0.25, 0.0, 0.0, -0.25, 0.0];
        for (test_row, expected) in
            [([1.0, 0.0, 7.0], [-2.0, 0.75, 0.0]), ([1e9, f32::NAN, 1e30], [0.0, 5.0, 0.0])]
        {
            assert_eq!(prepared(test_row, 3), [&training[..], &expected].concat());
            assert_eq!(prepared(test_row, 1), [-1.0, 0.0, 1.0, 0.0, expected[0]]);
        }
    }

    #[test]
    fn test_examples_are_scaled_as_the_training_examples_are() {
        let mut table = [10.0, 7.0, 30.0, 7.0, 1020.0, 9.0];
        Scaling::of(&table[..4], 2).apply(&mut table);
        assert_eq!(table, [-1.0, 0.0, 1.0, 0.0, 100.0, 2.0]);
    }
}
