//! A dataset as stores, keys and trainers know it.

use latentsweep_common::{DatasetId, LabelledRows, Preparation};

use crate::dataset::{Dataset, DatasetError, ensure};

impl Dataset {
    pub fn encode(&self, preparation: Preparation) -> Result<(DatasetId, Vec<u8>), DatasetError> {
        let mut encoded = Vec::new();
        self.write_to(&mut encoded).map_err(DatasetError::Io)?;
        Ok((self.id(&encoded, Some(preparation)), encoded))
    }

    /// Refuses bytes that are not those of `id`, whether the disk or the network changed them.
    pub fn decode(encoded: &[u8], id: DatasetId) -> Result<Self, DatasetError> {
        let dataset = Self::read_from(encoded)?;
        let matches =
            dataset.id(encoded, id.preparation) == id && dataset.standardized == id.is_standardized();
        ensure(matches, "it does not match its hash; importing it again repairs it")?;
        Ok(dataset)
    }

    fn id(&self, encoded: &[u8], preparation: Option<Preparation>) -> DatasetId {
        let class_sizes: Vec<_> = self.classes().iter().map(|class| class.examples as u64).collect();
        DatasetId { preparation, ..DatasetId::new(encoded, self.features() as u64, &class_sizes) }
    }
}

impl LabelledRows for Dataset {
    fn labels(&self) -> &[u16] {
        self.labels()
    }

    fn row(&self, example: usize) -> (&[u32], &[f32]) {
        self.row(example)
    }
}
