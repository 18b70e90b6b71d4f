//! Parquet files, read as text so that they follow the same rules as any other table.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use parquet::basic::{Compression, LogicalType};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, reader::RowIter};

use super::record::Record;
use crate::error::{Result, refuse};
use crate::limits::MAX_ARRAY_BYTES;

/// Where pandas keeps an index that has no name.
const PANDAS_INDEX: &str = "__index_level_0__";

pub(super) struct Parquet {
    pub(super) header: Vec<String>,
    /// The file's columns in the order of `header`, which has the index first, as a CSV would.
    order: Vec<usize>,
    /// For each of the file's columns, whether it holds times.
    is_time: Vec<bool>,
    rows: RowIter<'static>,
    promised: u64,
    done: u64,
}

impl Parquet {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let reader = guarded(|| SerializedFileReader::new(file))?;
        for column in reader.metadata().row_groups().iter().flat_map(|group| group.columns()) {
            use Compression::{GZIP, SNAPPY, UNCOMPRESSED, ZSTD};
            if !matches!(column.compression(), UNCOMPRESSED | SNAPPY | GZIP(_) | ZSTD(_)) {
                refuse!(
                    "it is Parquet compressed with LZ4, LZO or Brotli, which cannot be read; save it again with \
                     snappy, zstd or gzip"
                );
            }
            if column.uncompressed_size() as u64 > MAX_ARRAY_BYTES {
                refuse!("it has a column chunk of more than the limit of {MAX_ARRAY_BYTES} bytes");
            }
        }
        let metadata = reader.metadata().file_metadata();
        let fields = metadata.schema().get_fields();
        let is_time = fields.iter().map(|field| {
            matches!(
                field.get_basic_info().logical_type_ref(),
                Some(LogicalType::Time { .. } | LogicalType::Timestamp { .. })
            )
        });
        let is_time = is_time.collect();
        let mut order: Vec<_> = (0..fields.len()).collect();
        order.sort_by_key(|&index| fields[index].name() != PANDAS_INDEX);
        let header: Vec<_> = order
            .iter()
            .map(|&index| fields[index].name().replace(PANDAS_INDEX, "").trim().to_owned())
            .collect();
        if header.len() < 2 {
            refuse!("it has fewer than two columns");
        }
        let promised = metadata.num_rows() as u64;
        Ok(Self {
            header,
            order,
            is_time,
            rows: RowIter::from_file_into(Box::new(reader)),
            promised,
            done: 0,
        })
    }

    pub(super) fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some(row) = guarded(|| self.rows.next().transpose())? else {
            if self.done != self.promised {
                refuse!("it has {} of the {} rows that it promises", self.done, self.promised);
            }
            return Ok(false);
        };
        self.done += 1;
        record.row = Some(self.done);
        record.raw.clear();
        let fields: Vec<_> = row.get_column_iter().map(|(_, field)| field).collect();
        guarded(|| {
            self.order
                .iter()
                .for_each(|&index| record.raw.push_field(&text(fields[index], self.is_time[index])));
            Ok(true)
        })
    }
}

fn text(field: &Field, is_time: bool) -> String {
    match field {
        Field::Null => String::new(),
        // The library gives a time in nanoseconds as a bare number, which would become a feature.
        Field::Long(time) if is_time => format!("{time} ns"),
        Field::Str(text) => text.clone(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into_owned(),
        Field::Float16(number) => number.to_f64().to_string(),
        Field::Float(number) => number.to_string(),
        Field::Double(number) => number.to_string(),
        other => other.to_string(),
    }
}

/// The library panics on some damaged files, and on a few rare types.
fn guarded<T>(read: impl FnOnce() -> std::result::Result<T, ParquetError>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => refuse!("the Parquet file is truncated or damaged ({error})"),
        Err(_) => refuse!("the Parquet file has a type that cannot be read, or is damaged; save it as CSV"),
    }
}
