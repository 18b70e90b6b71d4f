//! Sparse matrices: as a file gives them, and by rows.

use crate::error::{Result, refuse};
use crate::limits::{MAX_ENTRIES, MAX_EXAMPLES, MAX_FEATURES};

/// A missing value. Its bits are hashed, and Rust does not promise those of `f32::NAN`.
pub(crate) const GAP: f32 = f32::from_bits(0x7fc0_0000);

/// Non-zero values, in any order.
#[derive(Debug)]
pub(crate) struct Entries {
    shape: (usize, usize),
    rows: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
    sum: f64,
}

impl Entries {
    /// Which side holds the examples may not be known yet, so the shape need only fit one way round.
    pub(crate) fn new(rows: u64, columns: u64) -> Result<Self> {
        if rows.max(columns) > MAX_EXAMPLES as u64 || rows.min(columns) > MAX_FEATURES as u64 {
            refuse!("it claims to be {rows} × {columns}; the limit is {MAX_EXAMPLES} × {MAX_FEATURES}");
        }
        let shape = (rows as usize, columns as usize);
        Ok(Self { shape, rows: Vec::new(), columns: Vec::new(), values: Vec::new(), sum: 0.0 })
    }

    /// Adds a value at a position counted from 0.
    pub(crate) fn push(&mut self, row: u64, column: u64, value: f64) -> Result<()> {
        let (rows, columns) = self.shape;
        let position = || format!("row {}, column {}", row.wrapping_add(1), column.wrapping_add(1));
        if row >= rows as u64 || column >= columns as u64 {
            refuse!("{} is outside the {rows} × {columns} matrix", position());
        }
        let narrow = value as f32;
        if !narrow.is_finite() {
            refuse!("{} of the matrix holds {value:e}, which is not a finite 32-bit number", position());
        }
        self.sum += value;
        if narrow == 0.0 { Ok(()) } else { self.store(row, column, narrow) }
    }

    /// Adds a non-zero value or a [`GAP`], at a position that is known to be inside.
    pub(crate) fn store(&mut self, row: u64, column: u64, value: f32) -> Result<()> {
        if self.values.len() == MAX_ENTRIES {
            refuse!("it has more than the limit of {MAX_ENTRIES} non-zero values");
        }
        self.rows.push(row as u32);
        self.columns.push(column as u32);
        self.values.push(value);
        Ok(())
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        self.shape
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// Of the values as the file has them, before they are narrowed to 32 bits.
    pub(crate) fn sum(&self) -> f64 {
        self.sum
    }

    pub(crate) fn transposed(self) -> Self {
        Self { shape: (self.shape.1, self.shape.0), rows: self.columns, columns: self.rows, ..self }
    }

    /// Sorts by row and column, so that nothing later depends on the file's order.
    pub(crate) fn into_rows(self) -> Result<Rows> {
        let mut starts = vec![0; self.shape.0 + 1];
        for &row in &self.rows {
            starts[row as usize + 1] += 1;
        }
        for row in 0..self.shape.0 {
            starts[row + 1] += starts[row];
        }
        let columns = group_by_row(self.columns, &self.rows, &starts);
        let values = group_by_row(self.values, &self.rows, &starts);
        let mut rows = Rows { starts, columns, values };
        // Values at one position add up, as they do in SciPy and R.
        rows.edit(|_, row| {
            row.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            row.dedup_by(|next, first| {
                let repeated = next.0 == first.0;
                if repeated {
                    first.1 += next.1;
                }
                repeated
            });
            true
        });
        if rows.values.iter().any(|value| value.is_infinite()) {
            refuse!("values at one position add up to more than a 32-bit number holds");
        }
        Ok(rows)
    }
}

/// Takes one array at a time, so that only one is ever held twice.
fn group_by_row<T: Copy + Default>(items: Vec<T>, rows: &[u32], starts: &[usize]) -> Vec<T> {
    if rows.is_sorted() {
        return items;
    }
    let mut next = starts.to_vec();
    let mut grouped = vec![T::default(); items.len()];
    for (item, &row) in items.into_iter().zip(rows) {
        grouped[next[row as usize]] = item;
        next[row as usize] += 1;
    }
    grouped
}

/// Compressed sparse rows, with no stored zeros.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rows {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

impl Default for Rows {
    fn default() -> Self {
        Self { starts: vec![0], columns: Vec::new(), values: Vec::new() }
    }
}

impl Rows {
    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let range = self.starts[row]..self.starts[row + 1];
        (&self.columns[range.clone()], &self.values[range])
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    /// The column and value of every entry, row after row.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, f32)> {
        self.columns.iter().zip(&self.values).map(|(&column, &value)| (column as usize, value))
    }

    pub(crate) fn push(&mut self, row: impl Iterator<Item = (u32, f32)>) {
        for (column, value) in row {
            self.columns.push(column);
            self.values.push(value);
        }
        self.starts.push(self.values.len());
    }

    /// Rewrites the matrix in place. `edit` may change or shorten each row, and says whether to keep it.
    pub(crate) fn edit(&mut self, mut edit: impl FnMut(usize, &mut Vec<(u32, f32)>) -> bool) {
        let mut starts = vec![0];
        let mut entries = Vec::new();
        let mut end = 0;
        for row in 0..self.len() {
            let (columns, values) = self.row(row);
            entries.clear();
            entries.extend(columns.iter().copied().zip(values.iter().copied()));
            if edit(row, &mut entries) {
                for &(column, value) in entries.iter().filter(|entry| entry.1 != 0.0) {
                    (self.columns[end], self.values[end]) = (column, value);
                    end += 1;
                }
                starts.push(end);
            }
        }
        self.starts = starts;
        self.columns.truncate(end);
        self.values.truncate(end);
    }
}
