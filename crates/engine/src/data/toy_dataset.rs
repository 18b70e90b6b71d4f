//! A small sparse dataset, the same on every machine, for the self-test and the tests.

use latentsweep_common::{DatasetId, LabelledRows, Trial};
use rand::Rng;

use crate::stream::{Purpose, stream, symmetric_uniform};

pub(crate) struct ToyDataset {
    id: DatasetId,
    labels: Vec<u16>,
    pub(crate) rows: Vec<(Vec<u32>, Vec<f32>)>,
}

impl ToyDataset {
    /// Classes of these `sizes`. The features take turns to mark a class, in which they are detected more often.
    pub(crate) fn new(sizes: &[u64], features: u32) -> Self {
        let labels: Vec<u16> =
            (0..).zip(sizes).flat_map(|(class, &size)| vec![class; size as usize]).collect();
        let mut stream = stream(0, Purpose::Training, 0);
        let mut row = |label: u16| {
            let entries = (0..features).filter_map(|feature| {
                let is_marker = feature as usize % sizes.len() == usize::from(label);
                let value = symmetric_uniform(stream.next_u32()) - if is_marker { 0.25 } else { 0.6 };
                (value > 0.0).then_some((feature, 3.0 * value))
            });
            entries.unzip()
        };
        let rows: Vec<(Vec<_>, _)> = labels.iter().map(|&label| row(label)).collect();
        Self { id: DatasetId::new(&[], features.into(), sizes), labels, rows }
    }

    /// The trial on this dataset that has these `settings`.
    pub(crate) fn trial(&self, settings: &str) -> Trial {
        let bytes =
            self.rows.iter().map(|(features, _)| (features.len() * size_of::<(u32, f32)>() + 1) as u64).sum();
        format!("dataset={} {settings}", DatasetId { bytes, ..self.id })
            .parse()
            .expect("the settings are valid")
    }
}

impl LabelledRows for ToyDataset {
    fn labels(&self) -> &[u16] {
        &self.labels
    }

    fn row(&self, example: usize) -> (&[u32], &[f32]) {
        let (features, values) = &self.rows[example];
        (features, values)
    }
}
