//! Parquet files, read as text so that they follow the same rules as any other table.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use parquet::basic::{Compression, LogicalType};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, reader::RowIter};

use super::record::{Place, Record, Table};
use crate::error::{Result, refuse};
use crate::limits::MAX_ARRAY_BYTES;

/// How pandas starts the name of an index that has none.
const PANDAS_INDEX: &str = "__index_level_";

pub(super) fn open(path: &Path) -> Result<Table> {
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
    let is_time =
        |kind: &LogicalType| matches!(kind, LogicalType::Time { .. } | LogicalType::Timestamp { .. });
    let are_times: Vec<_> =
        fields.iter().map(|field| field.get_basic_info().logical_type_ref().is_some_and(is_time)).collect();
    let pandas = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "pandas");
    let pandas: Option<serde_json::Value> = pandas.and_then(|entry| entry.value.as_ref()?.parse().ok());
    let named = pandas.as_ref().and_then(|pandas| pandas["index_columns"].as_array());
    let is_unnamed = |index: usize| fields[index].name().starts_with(PANDAS_INDEX);
    let is_index = |&index: &usize| {
        is_unnamed(index) || named.is_some_and(|names| names.contains(&fields[index].name().into()))
    };
    // The index comes first, as it does in a CSV file.
    let (mut order, others): (Vec<_>, Vec<_>) = (0..fields.len()).partition(is_index);
    let index_columns = order.len();
    order.extend(others);
    let name = |&index: &usize| if is_unnamed(index) { "" } else { fields[index].name().trim() }.to_owned();
    let header: Vec<_> = order.iter().map(name).collect();
    if header.len() < 2 {
        refuse!("it has fewer than two columns");
    }
    let (promised, mut done) = (metadata.num_rows() as u64, 0);
    let mut rows = RowIter::from_file_into(Box::new(reader));
    let read = move |record: &mut Record| {
        let Some(row) = guarded(|| rows.next().transpose())? else {
            if done != promised {
                refuse!("it has {done} of the {promised} rows that it promises");
            }
            return Ok(false);
        };
        done += 1;
        record.place = Place("row", done);
        let fields: Vec<_> = row.get_column_iter().map(|(_, field)| field).collect();
        record.raw =
            guarded(|| Ok(order.iter().map(|&index| text(fields[index], are_times[index])).collect()))?;
        Ok(true)
    };
    Ok(Table { header, has_header: true, index_columns, has_semicolons: false, read: Box::new(read) })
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
