//! What campaigns, keys and trainers need to know of real data.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::values::preparation::{Nouns, Preparation};

const MAX_BYTES: u64 = 16 << 30;
pub const MAX_ARCHIVE_BYTES: u64 = 128 << 20;
const MAX_COUNT: u64 = u32::MAX as u64;

/// A dataset's content hash, with the sizes that campaigns are checked and placed by.
///
/// As text it is the hash, the sizes and any preparation, with dots between them. The archive of a command's files is
/// stored and sent as a dataset is, under an id whose counts are all zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct DatasetId {
    pub sha256: [u8; 32],
    pub bytes: u64,
    pub cells: u64,
    pub train_cells: u64,
    pub genes: u64,
    pub classes: u64,
    /// Unknown for what the first release imported. A key holds only the hash, which covers `standardized`.
    pub preparation: Option<Preparation>,
}

/// The dataset of a cell. Two names for the same data are equal.
#[derive(Clone, Debug)]
pub struct DatasetRef(Arc<NamedDataset>);

#[derive(Debug)]
pub struct NamedDataset {
    /// What the campaign calls it. A trial's text has only the id, and then this is the hash.
    pub name: String,
    pub id: DatasetId,
}

/// Datasets by name.
pub type Catalog = BTreeMap<String, DatasetId>;

/// A sparse table of cells by genes, with a class for each cell.
pub trait LabelledRows: Sync {
    fn labels(&self) -> &[u16];

    /// The ranks of a cell's nonzero genes, ascending, and their values.
    fn row(&self, cell: usize) -> (&[u32], &[f32]);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a dataset's id is its SHA-256 and five sizes, for a dataset of at most 16 GiB")]
pub struct ParseDatasetIdError;

/// How many cells of a class the stratified split holds out: a fifth, rounded, and at least one.
pub fn test_cells(class_size: u64) -> u64 {
    ((class_size + 2) / 5).max(1)
}

impl DatasetId {
    /// The id of the dataset that `encoded` holds.
    pub fn new(encoded: &[u8], genes: u64, class_sizes: &[u64]) -> Self {
        Self {
            sha256: Sha256::digest(encoded).into(),
            bytes: encoded.len() as u64,
            cells: class_sizes.iter().sum(),
            train_cells: class_sizes.iter().map(|&size| size.saturating_sub(test_cells(size))).sum(),
            genes,
            classes: class_sizes.len() as u64,
            preparation: None,
        }
    }

    pub fn of_archive(archive: &[u8]) -> Self {
        Self::new(archive, 0, &[])
    }

    pub fn is_archive(&self) -> bool {
        self.classes == 0
    }

    /// Whether each trial must centre and scale the features by its own training examples.
    pub fn is_standardized(&self) -> bool {
        self.preparation.is_some_and(|preparation| preparation.standardized)
    }

    pub fn nouns(&self) -> Nouns {
        self.preparation.map_or(Nouns::CELLS, |preparation| preparation.nouns())
    }

    pub fn hash(&self) -> String {
        hex::encode(self.sha256)
    }
}

impl DatasetRef {
    pub fn new(name: String, id: DatasetId) -> Self {
        Self(Arc::new(NamedDataset { name, id }))
    }
}

impl Deref for DatasetRef {
    type Target = NamedDataset;

    fn deref(&self) -> &NamedDataset {
        &self.0
    }
}

impl PartialEq for DatasetRef {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for DatasetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bytes, cells, train_cells, genes, classes, .. } = self;
        write!(f, "{}.{bytes}.{cells}.{train_cells}.{genes}.{classes}", self.hash())?;
        self.preparation.map_or(Ok(()), |preparation| write!(f, ".{preparation}"))
    }
}

impl FromStr for DatasetId {
    type Err = ParseDatasetIdError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (hash, sizes) = text.split_once('.').ok_or(ParseDatasetIdError)?;
        let mut sha256 = [0; 32];
        hex::decode_to_slice(hash, &mut sha256).map_err(|_| ParseDatasetIdError)?;
        let mut parts = sizes.splitn(6, '.');
        let sizes: Option<Vec<u64>> = parts.by_ref().take(5).map(|size| size.parse().ok()).collect();
        let preparation = parts.next().map(str::parse).transpose().map_err(|()| ParseDatasetIdError)?;
        match sizes.as_deref() {
            Some(
                &[bytes @ 1..=MAX_BYTES, cells @ ..=MAX_COUNT, train_cells, genes @ 1..=MAX_COUNT, classes],
            ) if 1 <= classes && classes <= train_cells && train_cells < cells => {
                Ok(Self { sha256, bytes, cells, train_cells, genes, classes, preparation })
            }
            Some(&[bytes @ 1..=MAX_ARCHIVE_BYTES, 0, 0, 0, 0]) if preparation.is_none() => {
                Ok(Self { sha256, bytes, ..Self::of_archive(&[]) })
            }
            _ => Err(ParseDatasetIdError),
        }
    }
}

impl From<DatasetId> for String {
    fn from(id: DatasetId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for DatasetId {
    type Error = ParseDatasetIdError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_holds_the_split_and_survives_as_text() {
        let id = DatasetId::new(b"abc", 7, &[1306, 3506, 7151, 2]);
        let text = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad.3.11965.9572.7.4";
        assert_eq!((id.to_string().as_str(), text.parse()), (text, Ok(id)));
        let prepared = format!("{text}.table-variance-standardized-0-1");
        let parsed: DatasetId = prepared.parse().unwrap();
        assert!(parsed.to_string() == prepared && parsed.is_standardized() && parsed.nouns() == Nouns::ROWS);
        for sizes in
            ["", "3.9.8.7", "3.9.8.7.2.1", "3.9.9.7.2", "3.9.1.7.2", "99999999999.9.8.7.2", "3.9.8.0.2"]
        {
            assert!(format!("{}.{sizes}", id.hash()).parse::<DatasetId>().is_err(), "{sizes}");
        }
    }
}
