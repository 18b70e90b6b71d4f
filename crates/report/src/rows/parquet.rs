//! Rows as Parquet, a row group at a time.

use std::{mem, sync::Arc};

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::encoder::Encoder;
use super::field::{Column, Field, rounded};
use super::kind::{Kind, Kinds};

/// A row group ends when its entries take about this much memory.
const GROUP_BYTES: usize = 16 << 20;
const INFALLIBLE: &str = "flat columns of equal length can always be written to memory";

pub(super) struct Parquet {
    /// Those that the columns' names do not tell.
    given: Kinds,
    kinds: Vec<Kind>,
    writer: Option<SerializedFileWriter<Vec<u8>>>,
    group: Vec<Entries>,
    group_bytes: usize,
}

/// One column of a row group.
struct Entries {
    /// 1 for each row that has a value, and 0 for a null.
    levels: Vec<i16>,
    values: Values,
}

enum Values {
    Booleans(Vec<bool>),
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Texts(Vec<ByteArray>),
}

impl Parquet {
    pub(super) fn new(given: Kinds) -> Self {
        Self { given, kinds: Vec::new(), writer: None, group: Vec::new(), group_bytes: 0 }
    }

    fn open(&mut self, row: &[Column]) -> Result<()> {
        let kind =
            |(name, _): &Column| self.given.get(name).copied().unwrap_or_else(|| Kind::of_result(name));
        self.kinds = row.iter().map(kind).collect();
        let fields =
            row.iter().zip(&self.kinds).map(|((name, _), &kind)| field_type(name, kind).map(Arc::new));
        let schema = Type::group_type_builder("rows").with_fields(fields.collect::<Result<_>>()?).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        self.writer = Some(SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())?);
        Ok(())
    }

    fn end_group(&mut self) -> Result<()> {
        let Some(writer) = self.writer.as_mut().filter(|_| !self.group.is_empty()) else { return Ok(()) };
        let mut group = writer.next_row_group()?;
        for entries in self.group.drain(..) {
            entries.write(group.next_column()?.expect(INFALLIBLE))?;
        }
        self.group_bytes = 0;
        group.close().map(drop)
    }
}

impl Encoder for Parquet {
    fn header(&mut self, row: &[Column]) {
        if self.writer.is_none() {
            self.open(row).expect(INFALLIBLE);
        }
    }

    fn row(&mut self, row: Vec<Column>) {
        self.header(&row);
        self.row_from(&[], false, row);
    }

    fn row_from(&mut self, start: &[Column], repeats: bool, rest: Vec<Column>) {
        let repeats = repeats && !self.group.is_empty();
        if self.group.is_empty() {
            self.group.extend(self.kinds.iter().copied().map(Entries::new));
        }
        let (starting, others) = self.group.split_at_mut(start.len());
        for (entries, (_, field)) in starting.iter_mut().zip(start) {
            self.group_bytes += if repeats { entries.repeat() } else { entries.push(field.clone()) };
        }
        for (entries, (_, field)) in others.iter_mut().zip(rest) {
            self.group_bytes += entries.push(field);
        }
        if self.group_bytes >= GROUP_BYTES {
            self.end_group().expect(INFALLIBLE);
        }
    }

    fn take(&mut self) -> Vec<u8> {
        // The writer counts its offsets itself, so it does not miss what it has written.
        self.writer.as_mut().map(|writer| mem::take(writer.inner_mut())).unwrap_or_default()
    }

    fn finish(&mut self) -> Vec<u8> {
        self.end_group().expect(INFALLIBLE);
        self.writer.take().map(|writer| writer.into_inner().expect(INFALLIBLE)).unwrap_or_default()
    }
}

impl Entries {
    fn new(kind: Kind) -> Self {
        let values = match kind {
            Kind::Boolean => Values::Booleans(Vec::new()),
            Kind::Integer => Values::Integers(Vec::new()),
            Kind::Real => Values::Reals(Vec::new()),
            Kind::Text => Values::Texts(Vec::new()),
        };
        Self { levels: Vec::new(), values }
    }

    /// Returns about how many bytes it holds for `field`.
    fn push(&mut self, field: Field) -> usize {
        self.levels.push(i16::from(!matches!(field, Field::Withheld)));
        match (&mut self.values, field) {
            (_, Field::Withheld) => {}
            (Values::Booleans(values), field) => values.push(field.into_plain() == "true"),
            // No count or seed exceeds `i64::MAX`.
            (
                Values::Integers(values),
                Field::Count(count) | Field::PartialCount(count) | Field::Seed(count),
            ) => {
                values.push(count as i64);
            }
            (Values::Integers(values), Field::Negative(integer)) => values.push(integer),
            (Values::Reals(values), Field::Count(count)) => values.push(count as f64),
            (Values::Reals(values), Field::Negative(integer)) => values.push(integer as f64),
            (Values::Reals(values), Field::Never(_)) => values.push(f64::INFINITY),
            (Values::Reals(values), Field::Exact(real)) => values.push(real),
            (Values::Reals(values), Field::Samples(real) | Field::Measure(real) | Field::Metric(real)) => {
                values.push(rounded(real))
            }
            (Values::Texts(values), field) => {
                let text = field.into_plain().into_bytes();
                let bytes = size_of::<ByteArray>() + text.len();
                values.push(text.into());
                return bytes;
            }
            (_, field) => unreachable!("{field:?} is not of its column's kind"),
        }
        size_of::<i16>() + size_of::<f64>()
    }

    /// The same for the last entry once more. Text is shared, and not copied.
    fn repeat(&mut self) -> usize {
        fn last_again<T: Clone>(values: &mut Vec<T>) -> usize {
            values.extend(values.last().cloned());
            size_of::<T>()
        }
        let level = last_again(&mut self.levels);
        level
            + match &mut self.values {
                _ if self.levels.last() == Some(&0) => 0,
                Values::Booleans(values) => last_again(values),
                Values::Integers(values) => last_again(values),
                Values::Reals(values) => last_again(values),
                Values::Texts(values) => last_again(values),
            }
    }

    fn write(self, mut column: SerializedColumnWriter<'_>) -> Result<()> {
        let levels = Some(self.levels.as_slice());
        match &self.values {
            Values::Booleans(values) => column.typed::<BoolType>().write_batch(values, levels, None),
            Values::Integers(values) => column.typed::<Int64Type>().write_batch(values, levels, None),
            Values::Reals(values) => column.typed::<DoubleType>().write_batch(values, levels, None),
            Values::Texts(values) => column.typed::<ByteArrayType>().write_batch(values, levels, None),
        }?;
        column.close()
    }
}

fn field_type(name: &str, kind: Kind) -> Result<Type> {
    let (physical, logical) = match kind {
        Kind::Boolean => (Physical::BOOLEAN, None),
        Kind::Integer => (Physical::INT64, None),
        Kind::Real => (Physical::DOUBLE, None),
        Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let builder = Type::primitive_type_builder(name, physical);
    builder.with_logical_type(logical).with_repetition(Repetition::OPTIONAL).build()
}
