//! The one encoding of a dataset, whose SHA-256 is the dataset's identity.
//!
//! Numbers are little-endian, and `u32` unless marked. In order:
//!
//! 1. [`MAGIC`], then the number of its [`Treatment`];
//! 2. the numbers of examples, features and classes;
//! 3. each feature's name, then each class's, as a length and UTF-8;
//! 4. each example's label (`u16`);
//! 5. for each example, its number of non-zero values, their ascending feature ranks, and the values (`f32`).

use latentsweep_common::{DatasetId, LabelledRows, Preparation};

use crate::dataset::{Dataset, DatasetError, Treatment, check_row, check_sizes, ensure};
use crate::limits::MAX_ENTRIES;
use crate::matrix::Rows;

const MAGIC: &[u8; 20] = b"latentsweep dataset\n";

impl Dataset {
    pub fn encode(&self, preparation: Preparation) -> (DatasetId, Vec<u8>) {
        let encoded = self.to_bytes();
        (self.id(&encoded, Some(preparation)), encoded)
    }

    /// Refuses bytes that are not those of `id`, whether the disk or the network changed them.
    pub fn decode(encoded: &[u8], id: DatasetId) -> Result<Self, DatasetError> {
        let dataset = Self::from_bytes(encoded)?;
        let matches =
            dataset.id(encoded, id.preparation) == id && dataset.treatment == Treatment::of(id.preparation);
        ensure(matches, "it does not match its hash; importing it again repairs it")?;
        Ok(dataset)
    }

    fn id(&self, encoded: &[u8], preparation: Option<Preparation>) -> DatasetId {
        let class_sizes: Vec<_> = self.classes().iter().map(|class| class.examples as u64).collect();
        DatasetId { preparation, ..DatasetId::new(encoded, self.features() as u64, &class_sizes) }
    }

    /// The limits keep every count within 32 bits.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut out, count) = (MAGIC.to_vec(), |count: usize| (count as u32).to_le_bytes());
        out.extend(
            [self.treatment as usize, self.examples(), self.features(), self.classes().len()]
                .into_iter()
                .flat_map(count),
        );
        for name in self.feature_names().iter().chain(self.classes().iter().map(|class| &class.name)) {
            out.extend(count(name.len()).into_iter().chain(name.bytes()));
        }
        out.extend(self.labels().iter().flat_map(|label| label.to_le_bytes()));
        for (ranks, values) in (0..self.examples()).map(|example| self.row(example)) {
            out.extend(count(ranks.len()));
            out.extend(ranks.iter().flat_map(|rank| rank.to_le_bytes()));
            out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        }
        out
    }

    /// Checks everything but the hash. Memory grows with the bytes that there are, not with the sizes they claim.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, DatasetError> {
        let bytes = &mut bytes;
        ensure(take(bytes, MAGIC.len(), u8::from_le_bytes)? == MAGIC, "it does not start as one")?;
        let version = count(bytes)?;
        let treatments = [Treatment::Plain, Treatment::Standardized, Treatment::Ordinary];
        let treatment = *treatments.get(version.wrapping_sub(1)).ok_or(DatasetError::Version(version))?;
        let (examples, features, classes) = (count(bytes)?, count(bytes)?, count(bytes)?);
        check_sizes(examples, features, classes)?;
        let name = |_| {
            let name = count(bytes).and_then(|length| take(bytes, length, u8::from_le_bytes))?;
            String::from_utf8(name).map_err(|_| DatasetError::Invalid("a name is not UTF-8"))
        };
        let mut names = (0..features + classes).map(name).collect::<Result<Vec<_>, _>>()?;
        let (labels, mut rows) = (take(bytes, examples, u16::from_le_bytes)?, Rows::default());
        for _ in 0..examples {
            let length = count(bytes)?;
            ensure(
                length <= features && rows.values().len() + length <= MAX_ENTRIES,
                "it has too many values",
            )?;
            let ranks = take(bytes, length, u32::from_le_bytes)?;
            let values = take(bytes, length, f32::from_le_bytes)?;
            check_row(&ranks, &values, features, treatment)?;
            rows.push(ranks.into_iter().zip(values));
        }
        ensure(bytes.is_empty(), "bytes follow its end")?;
        let class_names = names.split_off(features);
        Self::new(names, class_names, labels, rows, treatment)
    }
}

fn take<T, const N: usize>(
    bytes: &mut &[u8],
    length: usize,
    decode: impl Fn([u8; N]) -> T,
) -> Result<Vec<T>, DatasetError> {
    let taken = bytes.split_off(..length * N).ok_or(DatasetError::Invalid("it is truncated"))?;
    Ok(taken.as_chunks().0.iter().copied().map(decode).collect())
}

fn count(bytes: &mut &[u8]) -> Result<usize, DatasetError> {
    Ok(take(bytes, 1, u32::from_le_bytes)?[0] as usize)
}
