//! The one encoding of a dataset, whose SHA-256 is the dataset's identity.
//!
//! Numbers are little-endian, and `u32` unless marked. In order:
//!
//! 1. [`MAGIC`], then [`PLAIN`] or [`STANDARDIZED`];
//! 2. the numbers of examples, features and classes;
//! 3. each feature's name, then each class's, as a length and UTF-8;
//! 4. each example's label (`u16`);
//! 5. for each example, its number of non-zero values, their ascending feature ranks, and the values (`f32`).

use std::io::{self, BufReader, BufWriter, Read, Write};

use crate::dataset::{Dataset, DatasetError, check_row, check_sizes, ensure};
use crate::limits::{MAX_ENTRIES, MAX_NAME_BYTES};
use crate::matrix::Rows;

const MAGIC: &[u8; 20] = b"latentsweep dataset\n";
const PLAIN: u32 = 1;
/// The same layout, for data that trials standardise. Their outcomes differ, so the hash must too.
const STANDARDIZED: u32 = 2;

impl Dataset {
    pub fn write_to(&self, writer: impl Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, writer);
        out.write_all(MAGIC)?;
        out.write_all(&if self.standardized { STANDARDIZED } else { PLAIN }.to_le_bytes())?;
        for count in [self.examples(), self.features(), self.classes().len()] {
            write_count(&mut out, count)?;
        }
        for name in self.feature_names().iter().chain(self.classes().iter().map(|class| &class.name)) {
            write_count(&mut out, name.len())?;
            out.write_all(name.as_bytes())?;
        }
        self.labels().iter().try_for_each(|label| out.write_all(&label.to_le_bytes()))?;
        for example in 0..self.examples() {
            let (ranks, values) = self.row(example);
            write_count(&mut out, ranks.len())?;
            ranks.iter().try_for_each(|rank| out.write_all(&rank.to_le_bytes()))?;
            values.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
        }
        out.flush()
    }

    /// Reads to the end and checks everything. Memory grows with the bytes that arrive, not with the sizes they claim.
    pub fn read_from(reader: impl Read) -> Result<Self, DatasetError> {
        Decoder(BufReader::new(reader)).dataset()
    }
}

fn write_count(out: &mut impl Write, count: usize) -> io::Result<()> {
    out.write_all(&u32::try_from(count).map_err(io::Error::other)?.to_le_bytes())
}

struct Decoder<R>(R);

impl<R: Read> Decoder<R> {
    fn dataset(mut self) -> Result<Dataset, DatasetError> {
        ensure(self.bytes(MAGIC.len())? == MAGIC, "it does not start as one")?;
        let version = self.number()?;
        if !matches!(version, PLAIN | STANDARDIZED) {
            return Err(DatasetError::Version(version));
        }
        let (examples, features, classes) = (self.count()?, self.count()?, self.count()?);
        check_sizes(examples, features, classes)?;
        let feature_names = self.names(features)?;
        let class_names = self.names(classes)?;
        let labels = self.array(examples, u16::from_le_bytes)?;

        let mut rows = Rows::default();
        let mut entries = 0;
        for _ in 0..examples {
            let length = self.count()?;
            ensure(length <= features && entries + length <= MAX_ENTRIES, "it has too many values")?;
            entries += length;
            let ranks = self.array(length, u32::from_le_bytes)?;
            let values = self.array(length, f32::from_le_bytes)?;
            check_row(&ranks, &values, features)?;
            rows.push(ranks.into_iter().zip(values));
        }
        let rest = self.0.take(1).read_to_end(&mut Vec::new()).map_err(DatasetError::Io)?;
        ensure(rest == 0, "bytes follow its end")?;
        Dataset::new(feature_names, class_names, labels, rows, version == STANDARDIZED)
    }

    fn bytes(&mut self, length: usize) -> Result<Vec<u8>, DatasetError> {
        let mut bytes = Vec::with_capacity(length.min(1 << 16));
        self.0.by_ref().take(length as u64).read_to_end(&mut bytes).map_err(DatasetError::Io)?;
        ensure(bytes.len() == length, "it is truncated")?;
        Ok(bytes)
    }

    fn array<T, const N: usize>(
        &mut self,
        length: usize,
        decode: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>, DatasetError> {
        Ok(self.bytes(length * N)?.as_chunks().0.iter().copied().map(decode).collect())
    }

    fn number(&mut self) -> Result<u32, DatasetError> {
        Ok(self.array(1, u32::from_le_bytes)?[0])
    }

    fn count(&mut self) -> Result<usize, DatasetError> {
        Ok(self.number()? as usize)
    }

    fn names(&mut self, count: usize) -> Result<Vec<String>, DatasetError> {
        (0..count)
            .map(|_| {
                let length = self.count()?;
                ensure(length <= MAX_NAME_BYTES, "a name is too long")?;
                String::from_utf8(self.bytes(length)?)
                    .map_err(|_| DatasetError::Invalid("a name is not UTF-8"))
            })
            .collect()
    }
}
