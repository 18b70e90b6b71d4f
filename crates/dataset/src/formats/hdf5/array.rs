//! Bounded reads of an HDF5 array, which give all that its shape promises or else an error.

use std::path::Path;

use hdf5_pure::{Dataset, Datatype};
use latentsweep_common::quoted;

use super::element;
use super::zstd::{self, Chunks};
use crate::error::{ImportError, Result, refuse};
use crate::limits::MAX_ARRAY_BYTES;

pub(super) struct Array<'a> {
    dataset: Dataset,
    name: String,
    file: &'a Path,
    pub(super) datatype: Datatype,
    pub(super) element_bytes: usize,
    shape: Vec<u64>,
    chunk_shape: Vec<u64>,
    /// Only for an array that is compressed with zstd, which the library cannot read.
    chunks: Option<Chunks>,
}

impl<'a> Array<'a> {
    pub(super) fn new(dataset: Dataset, name: &str, file: &'a Path, max_length: usize) -> Result<Self> {
        let (shape, chunk_shape) = (dataset.shape()?, dataset.chunk_shape()?.unwrap_or_default());
        let (length, element_bytes) = (product(&shape), dataset.element_size()?.max(1) as usize);
        if length > max_length as u64 {
            refuse!("the array {} claims {length} values, and the limit is {max_length}", quoted(name));
        }
        let chunk_bytes = bounded_bytes(product(&chunk_shape), element_bytes)?;
        let chunks = Chunks::of(&dataset, &shape, &chunk_shape, element_bytes, chunk_bytes)?;
        let datatype = dataset.datatype()?;
        Ok(Self { dataset, name: name.to_owned(), file, datatype, element_bytes, shape, chunk_shape, chunks })
    }

    pub(super) fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub(super) fn len(&self) -> u64 {
        product(&self.shape)
    }

    pub(super) fn chunk_rows(&self) -> u64 {
        self.chunk_shape.first().copied().unwrap_or(1).max(1)
    }

    /// The elements of up to `count` rows, from row `first` on.
    pub(super) fn bytes(&self, first: u64, count: u64) -> Result<Vec<u8>> {
        let (&rows, row_shape) = self.shape.split_first().unwrap_or((&1, &[]));
        let count = count.min(rows.saturating_sub(first));
        let promised = bounded_bytes(count.saturating_mul(product(row_shape)), self.element_bytes)?;
        let bytes = match &self.chunks {
            // An empty array has no storage to read.
            _ if promised == 0 => Vec::new(),
            Some(chunks) => chunks.read(self.file, first..first + count)?,
            None => self.dataset.read_raw_rows(first, count)?,
        };
        self.complete(bytes, promised)
    }

    pub(super) fn numbers(&self, first: u64, count: u64) -> Result<Vec<f64>> {
        self.decode(first, count, element::number)
    }

    /// A negative one becomes too large for any index.
    pub(super) fn whole_numbers(&self, first: u64, count: u64) -> Result<Vec<u64>> {
        Ok(self.numbers(first, count)?.into_iter().map(|number| number as i64 as u64).collect())
    }

    /// All of an array of any plain type, as text.
    pub(super) fn texts(&self) -> Result<Vec<String>> {
        if self.len() == 0 || !matches!(self.datatype, Datatype::VariableLength { .. }) {
            return self.decode(0, u64::MAX, element::text);
        }
        let texts = match self.chunks {
            Some(_) => zstd::strings(self.file, &self.bytes(0, u64::MAX)?, self.element_bytes)?,
            None => self.dataset.read_string()?,
        };
        self.complete(texts, self.len() as usize)
    }

    fn decode<T>(
        &self,
        first: u64,
        count: u64,
        decode: impl Fn(&[u8], &Datatype) -> Option<T>,
    ) -> Result<Vec<T>> {
        let bytes = self.bytes(first, count)?;
        let values = bytes.chunks_exact(self.element_bytes).map(|bytes| decode(bytes, &self.datatype));
        values.collect::<Option<_>>().ok_or_else(|| match self.datatype {
            Datatype::Compound { .. } => ImportError::new("it holds complex values"),
            _ => ImportError::new(format_args!(
                "the array {} has a type that cannot be read; save it as float32",
                quoted(&self.name)
            )),
        })
    }

    fn complete<T>(&self, values: Vec<T>, promised: usize) -> Result<Vec<T>> {
        if values.len() != promised {
            refuse!("the array {} holds less or more than its shape promises", quoted(&self.name));
        }
        Ok(values)
    }
}

fn bounded_bytes(values: u64, element_bytes: usize) -> Result<usize> {
    match values.saturating_mul(element_bytes as u64) {
        bytes @ ..=MAX_ARRAY_BYTES => Ok(bytes as usize),
        _ => refuse!("it has a list or a chunk of more than the limit of {MAX_ARRAY_BYTES} bytes"),
    }
}

fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size))
}
