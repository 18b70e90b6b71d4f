//! What the two HDF5 formats share: bounded reads of arrays, and compressed sparse matrices.

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use hdf5_pure::{DType, Dataset, File, Group};

use super::{OnProgress, Source, h5ad, tenx_h5};
use crate::error::{ImportError, Result, quoted, refuse};
use crate::limits::{MAX_ARRAY_BYTES, MAX_CELLS, MAX_DENSE_VALUES, MAX_ENTRIES};
use crate::matrix::Entries;
use crate::recipe::Recipe;
use crate::text;

/// How many values are read at a time.
const WINDOW: u64 = 1 << 20;

impl From<hdf5_pure::Error> for ImportError {
    fn from(error: hdf5_pure::Error) -> Self {
        Self::new(format_args!(
            "the HDF5 file is truncated, damaged or of a kind that cannot be read ({error})"
        ))
    }
}

pub(super) fn read(recipe: &Recipe, progress: OnProgress) -> Result<Source> {
    let unzipped = unzip(&recipe.matrix)?;
    let path = unzipped.as_ref().map_or(recipe.matrix.as_path(), |copy| copy.path());
    let read = || {
        let file = File::open_streaming(path)?;
        let root = file.root();
        if members(&root)?.iter().any(|name| name == "obs") {
            h5ad::read(&root, recipe, progress)
        } else {
            tenx_h5::read(&root, recipe, progress)
        }
    };
    // HDF5 is a web of unchecked offsets, and the library is not proof against every damaged one.
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| refuse!("the HDF5 file is damaged"))
}

/// A plain copy of a gzipped file, since HDF5 is not read in order.
fn unzip(path: &Path) -> Result<Option<tempfile::NamedTempFile>> {
    let mut first = [0];
    std::fs::File::open(path)?.read_exact(&mut first)?;
    if first == [0x89] {
        return Ok(None);
    }
    let mut copy = tempfile::NamedTempFile::new()?;
    let limit = 16 * MAX_ENTRIES as u64;
    if io::copy(&mut text::unzipped(path)?.take(limit), &mut copy)? == limit {
        refuse!("it unzips to more than the limit of {limit} bytes; unzip it first");
    }
    Ok(Some(copy))
}

/// The names of a group's groups and arrays, in order.
pub(super) fn members(group: &Group) -> Result<Vec<String>> {
    let mut names = [group.groups()?, group.datasets()?].concat();
    names.sort();
    Ok(names)
}

/// A group's array, if its length and its chunks are within bounds.
pub(super) fn array(group: &Group, name: &str, max_length: usize) -> Result<(Dataset, u64)> {
    if !group.datasets()?.iter().any(|other| other == name) {
        refuse!("it lacks the array {}", quoted(name));
    }
    let array = group.dataset(name)?;
    let length = product(&array.shape()?);
    if length > max_length as u64 {
        refuse!("the array {} claims {length} values, and the limit is {max_length}", quoted(name));
    }
    check_bytes(&array, product(&array.chunk_shape()?.unwrap_or_default()))?;
    Ok((array, length))
}

/// An array that is small enough to read at once.
pub(super) fn small_array(group: &Group, name: &str) -> Result<Dataset> {
    let (array, length) = array(group, name, MAX_CELLS + 1)?;
    check_bytes(&array, length)?;
    Ok(array)
}

fn check_bytes(array: &Dataset, values: u64) -> Result<()> {
    if values.saturating_mul(array.element_size()?) > MAX_ARRAY_BYTES {
        refuse!("it has a list or a chunk of more than the limit of {MAX_ARRAY_BYTES} bytes");
    }
    Ok(())
}

fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size))
}

/// An array of any plain type, as text.
pub(super) fn texts(group: &Group, name: &str) -> Result<Vec<String>> {
    fn spelt(values: Vec<impl ToString>) -> Vec<String> {
        values.iter().map(ToString::to_string).collect()
    }
    let array = small_array(group, name)?;
    Ok(match array.dtype()? {
        // An empty array has no storage to read.
        _ if array.shape()?.contains(&0) => Vec::new(),
        DType::String | DType::VariableLengthString => array.read_string()?,
        DType::F32 => spelt(array.read_f32()?),
        DType::F64 => spelt(array.read_f64()?),
        DType::Enum(names) if names == ["FALSE", "TRUE"] => {
            array.read_raw()?.iter().map(|&byte| (byte != 0).to_string()).collect()
        }
        _ => spelt(array.read_i64()?),
    })
}

fn refuse_complex(values: &Dataset) -> Result<()> {
    if matches!(values.dtype()?, DType::Compound(_)) {
        refuse!("it holds complex values");
    }
    Ok(())
}

/// Reads `data`, `indices` and `indptr` as compressed rows.
pub(super) fn sparse(group: &Group, rows: u64, columns: u64, progress: OnProgress) -> Result<Entries> {
    let mut entries = Entries::new(rows, columns)?;
    let (values, total) = array(group, "data", MAX_ENTRIES)?;
    let (indices, index_count) = array(group, "indices", MAX_ENTRIES)?;
    refuse_complex(&values)?;
    let starts = small_array(group, "indptr")?.read_u64()?;
    let spans_all = starts.first() == Some(&0) && starts.last() == Some(&total) && starts.is_sorted();
    if !spans_all || starts.len() as u64 != rows + 1 || index_count != total {
        refuse!("its `indptr`, `indices` and `data` do not make a {rows} × {columns} matrix");
    }
    let mut row = 0;
    for first in (0..total).step_by(WINDOW as usize) {
        progress(first, total);
        let (indices, values) = (indices.read_i64_rows(first, WINDOW)?, values.read_f64_rows(first, WINDOW)?);
        if indices.len() != values.len() || values.len() as u64 != WINDOW.min(total - first) {
            refuse!("its `indices` and `data` are not plain lists");
        }
        for (position, (column, value)) in (first..).zip(indices.into_iter().zip(values)) {
            while starts[row + 1] <= position {
                row += 1;
            }
            entries.push(row as u64, column as u64, value)?;
        }
    }
    progress(total, total);
    Ok(entries)
}

pub(super) fn dense(group: &Group, name: &str, progress: OnProgress) -> Result<Entries> {
    let (values, _) = array(group, name, MAX_DENSE_VALUES)?;
    refuse_complex(&values)?;
    let [rows, columns @ 1..=u64::MAX] = values.shape()?[..] else {
        refuse!("{} is not a matrix", quoted(name))
    };
    let mut entries = Entries::new(rows, columns)?;
    // Whole chunks where memory allows, so that none is unzipped twice.
    let chunk_rows = values.chunk_shape()?.and_then(|shape| shape.first().copied()).unwrap_or(1).max(1);
    let window = WINDOW.div_ceil(columns).next_multiple_of(chunk_rows).min((16 * WINDOW).div_ceil(columns));
    for first in (0..rows).step_by(window as usize) {
        progress(first, rows);
        for (row, values) in (first..).zip(values.read_f64_rows(first, window)?.chunks(columns as usize)) {
            (0..).zip(values).try_for_each(|(column, &value)| entries.push(row, column, value))?;
        }
    }
    progress(rows, rows);
    Ok(entries)
}
