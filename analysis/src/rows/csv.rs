//! Rows as CSV.

use std::mem;

use csv::Writer;

use super::Encoder;
use super::columns::Column;
use super::field::Field;
use crate::spreadsheet::{INFALLIBLE, as_text};

pub(super) struct Csv {
    writer: Writer<Vec<u8>>,
    has_header: bool,
}

impl Csv {
    pub(super) fn new() -> Self {
        Self { writer: Writer::from_writer(Vec::new()), has_header: false }
    }
}

impl Encoder for Csv {
    fn row(&mut self, row: Vec<Column>) {
        if !mem::replace(&mut self.has_header, true) {
            self.writer.write_record(row.iter().map(|(name, _)| name)).expect(INFALLIBLE);
        }
        self.writer.write_record(row.into_iter().map(|(_, field)| spell(field))).expect(INFALLIBLE);
    }

    fn take(&mut self) -> Vec<u8> {
        // The writer passes on its buffer when that fills. Replacing it sooner would cost more than a row.
        if self.writer.get_ref().is_empty() { Vec::new() } else { self.finish() }
    }

    fn finish(&mut self) -> Vec<u8> {
        mem::replace(&mut self.writer, Writer::from_writer(Vec::new())).into_inner().expect(INFALLIBLE)
    }
}

fn spell(field: Field) -> String {
    let Field::Text(text) = field else { return field.into_plain() };
    as_text(&text)
}
