//! Arrays that are compressed with zstd. The HDF5 library finds their chunks but cannot unpack them.

use std::collections::{HashMap, hash_map::Entry};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use hdf5_pure::{Chunk, Dataset};

use crate::error::{ImportError, Result, refuse};
use crate::limits::MAX_ARRAY_BYTES;

pub(super) const FILTER: u16 = 32015;
const SHUFFLE_FILTER: u16 = 2;

/// The chunks of a list or a matrix. A list is taken as a matrix of one column.
pub(super) struct Chunks {
    chunks: Vec<Chunk>,
    filters: Vec<u16>,
    element_bytes: usize,
    chunk_bytes: usize,
    chunk_rows: u64,
    chunk_columns: usize,
    columns: usize,
}

impl Chunks {
    /// None unless zstd is the array's only filter, or follows a shuffle.
    pub(super) fn of(
        dataset: &Dataset,
        shape: &[u64],
        chunk_shape: &[u64],
        element_bytes: usize,
        chunk_bytes: usize,
    ) -> Result<Option<Self>> {
        let filters = dataset.filters();
        let (columns, chunk_rows, chunk_columns) = match (&filters[..], shape, chunk_shape) {
            ([FILTER] | [SHUFFLE_FILTER, FILTER], [_], &[rows @ 1..=u64::MAX]) => (1, rows, 1),
            ([FILTER] | [SHUFFLE_FILTER, FILTER], &[_, columns], &[rows, width]) if chunk_bytes > 0 => {
                (columns as usize, rows, width as usize)
            }
            _ => return Ok(None),
        };
        let chunks = dataset.chunks()?;
        Ok(Some(Self { chunks, filters, element_bytes, chunk_bytes, chunk_rows, chunk_columns, columns }))
    }

    /// The elements of `rows`. A chunk that was never written holds zeros.
    pub(super) fn read(&self, path: &Path, rows: Range<u64>) -> Result<Vec<u8>> {
        let mut file = File::open(path)?;
        let row_bytes = self.columns * self.element_bytes;
        let mut window = vec![0; (rows.end - rows.start) as usize * row_bytes];
        for chunk in &self.chunks {
            let [top, left] = [0, 1].map(|axis| chunk.offset.get(axis).copied().unwrap_or(0));
            if top >= rows.end || top + self.chunk_rows <= rows.start || left >= self.columns as u64 {
                continue;
            }
            let bytes = self.unpack(&mut file, chunk)?;
            // A chunk at the edge is stored whole, and overhangs the array.
            let width = self.chunk_columns.min(self.columns - left as usize) * self.element_bytes;
            let lines = (top..).zip(bytes.chunks(self.chunk_columns * self.element_bytes));
            for (row, line) in lines.filter(|(row, _)| rows.contains(row)) {
                let start = (row - rows.start) as usize * row_bytes + left as usize * self.element_bytes;
                window[start..start + width].copy_from_slice(&line[..width]);
            }
        }
        Ok(window)
    }

    fn unpack(&self, file: &mut File, chunk: &Chunk) -> Result<Vec<u8>> {
        let mut bytes = read_at(file, chunk.address, chunk.storage_size)?;
        let applied =
            self.filters.iter().enumerate().filter(|(index, _)| chunk.filter_mask & 1 << index == 0);
        for (_, &filter) in applied.rev() {
            bytes = match filter {
                FILTER => zstd::bulk::decompress(&bytes, self.chunk_bytes).map_err(|_| damaged())?,
                _ => unshuffled(&bytes, self.element_bytes),
            };
        }
        if bytes.len() != self.chunk_bytes {
            return Err(damaged());
        }
        Ok(bytes)
    }
}

/// A shuffle stores the first byte of every element, then the second, and so on.
fn unshuffled(bytes: &[u8], element_bytes: usize) -> Vec<u8> {
    let count = bytes.len() / element_bytes;
    (0..count * element_bytes).map(|at| bytes[at % element_bytes * count + at / element_bytes]).collect()
}

/// The strings that an array of variable length refers to. Each reference is a length, the address of a heap, and an
/// index into that heap.
pub(super) fn strings(path: &Path, references: &[u8], element_bytes: usize) -> Result<Vec<String>> {
    if element_bytes != 16 {
        refuse!("it has strings with short addresses, which cannot be read from zstd; {}", super::SAVE_AGAIN);
    }
    let (mut file, mut heaps, mut total) = (File::open(path)?, HashMap::new(), 0);
    let string = |reference: &[u8]| {
        let [length, address, index] = [0..4, 4..12, 12..16].map(|part| little_endian(&reference[part]));
        total += length;
        if total > MAX_ARRAY_BYTES {
            refuse!("it has a list of more than the limit of {MAX_ARRAY_BYTES} bytes");
        } else if length == 0 {
            return Ok(String::new());
        }
        let heap = match heaps.entry(address) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(read_heap(&mut file, address)?),
        };
        let bytes = heap.get(&index).and_then(|object: &Vec<u8>| object.get(..length as usize));
        Ok(String::from_utf8_lossy(bytes.ok_or_else(damaged)?).into_owned())
    };
    references.chunks_exact(element_bytes).map(string).collect()
}

/// The objects of a global heap, by index. The heap and each object start with 16 bytes, which end in its size.
fn read_heap(file: &mut File, address: u64) -> Result<HashMap<u64, Vec<u8>>> {
    let header = read_at(file, address, 16)?;
    if !header.starts_with(b"GCOL") {
        return Err(damaged());
    }
    let heap = read_at(file, address, little_endian(&header[8..]))?;
    let (mut objects, mut rest) = (HashMap::new(), heap.get(16..).unwrap_or_default());
    // The index 0 marks the free space at the end.
    while let Some((header, body)) = rest.split_at_checked(16).filter(|(header, _)| header[..2] != [0, 0]) {
        let object = body.get(..little_endian(&header[8..]) as usize).ok_or_else(damaged)?;
        objects.insert(little_endian(&header[..2]), object.to_vec());
        rest = body.get(object.len().next_multiple_of(8)..).unwrap_or_default();
    }
    Ok(objects)
}

fn read_at(file: &mut File, address: u64, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(address))?;
    file.take(length.min(2 * MAX_ARRAY_BYTES)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == length { Ok(bytes) } else { Err(damaged()) }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn damaged() -> ImportError {
    ImportError::new("the HDF5 file is truncated or damaged in an array that is compressed with zstd")
}
