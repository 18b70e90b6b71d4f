//! The one encoding of a dataset, whose SHA-256 is the dataset's identity.
//!
//! Numbers are little-endian, and `u32` unless marked. In order:
//!
//! 1. [`MAGIC`] and [`VERSION`];
//! 2. the numbers of cells, genes and classes;
//! 3. each gene's name, then each class's, as a length and UTF-8;
//! 4. each cell's label (`u16`);
//! 5. for each cell, its number of non-zero values, their ascending gene ranks, and the values (`f32`).

use std::io::{self, BufReader, BufWriter, Read, Write};

use crate::dataset::{Dataset, DatasetError, check_names, check_row, check_sizes, ensure};
use crate::limits::{MAX_ENTRIES, MAX_NAME_BYTES};
use crate::matrix::Rows;

const MAGIC: &[u8; 20] = b"latentsweep dataset\n";
const VERSION: u32 = 1;

impl Dataset {
    pub fn write_to(&self, writer: impl Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, writer);
        out.write_all(MAGIC)?;
        out.write_all(&VERSION.to_le_bytes())?;
        for count in [self.cells(), self.genes(), self.classes().len()] {
            write_count(&mut out, count)?;
        }
        for name in self.gene_names().iter().chain(self.classes().iter().map(|class| &class.name)) {
            write_count(&mut out, name.len())?;
            out.write_all(name.as_bytes())?;
        }
        self.labels().iter().try_for_each(|label| out.write_all(&label.to_le_bytes()))?;
        for cell in 0..self.cells() {
            let (ranks, values) = self.row(cell);
            write_count(&mut out, ranks.len())?;
            ranks.iter().try_for_each(|rank| out.write_all(&rank.to_le_bytes()))?;
            values.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
        }
        out.flush()
    }

    /// Reads to the end and checks everything. Memory grows with the bytes that arrive, not with the sizes they claim.
    pub fn read_from(reader: impl Read) -> Result<Self, DatasetError> {
        Decoder(BufReader::new(reader)).dataset(None)
    }

    /// As [`read_from`](Self::read_from), but keeps only the top `d` genes.
    pub fn read_top(reader: impl Read, d: usize) -> Result<Self, DatasetError> {
        Decoder(BufReader::new(reader)).dataset(Some(d))
    }
}

fn write_count(out: &mut impl Write, count: usize) -> io::Result<()> {
    out.write_all(&u32::try_from(count).map_err(io::Error::other)?.to_le_bytes())
}

struct Decoder<R>(R);

impl<R: Read> Decoder<R> {
    fn dataset(mut self, top: Option<usize>) -> Result<Dataset, DatasetError> {
        ensure(self.bytes(MAGIC.len())? == MAGIC, "it does not start as one")?;
        let version = self.number()?;
        if version != VERSION {
            return Err(DatasetError::Version(version));
        }
        let (cells, genes, classes) = (self.count()?, self.count()?, self.count()?);
        check_sizes(cells, genes, classes)?;
        let top = top.unwrap_or(genes);
        if top > genes {
            return Err(DatasetError::TooFewGenes { wanted: top, genes });
        }
        let mut gene_names = self.names(genes)?;
        check_names(&gene_names)?;
        gene_names.truncate(top);
        let class_names = self.names(classes)?;
        let labels = self.array(cells, u16::from_le_bytes)?;

        let mut rows = Rows::default();
        let mut entries = 0;
        for _ in 0..cells {
            let length = self.count()?;
            ensure(length <= genes && entries + length <= MAX_ENTRIES, "it has too many values")?;
            entries += length;
            let ranks = self.array(length, u32::from_le_bytes)?;
            let values = self.array(length, f32::from_le_bytes)?;
            check_row(&ranks, &values, genes)?;
            rows.push(ranks.into_iter().take_while(|&rank| (rank as usize) < top).zip(values));
        }
        let rest = self.0.take(1).read_to_end(&mut Vec::new()).map_err(DatasetError::Io)?;
        ensure(rest == 0, "bytes follow its end")?;
        Dataset::new(gene_names, class_names, labels, rows)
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
