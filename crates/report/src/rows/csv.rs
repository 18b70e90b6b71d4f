//! Rows as CSV.

use std::mem;

use csv::Writer;

use super::Encoder;
use super::columns::Column;
use super::field::Field;
use crate::spreadsheet::{INFALLIBLE, as_text};

/// The columns of names that users choose.
const NAMES: [&str; 4] = ["sweep", "dataset", "host", "device"];

/// What pandas, polars or R reads as missing or as a truth value, besides what Rust reads as a number or as one.
const RESERVED: [&str; 14] = [
    "#N/A", "#N/A N/A", "#NA", "1.#IND", "1.#QNAN", "<NA>", "N/A", "n/a", "NA", "NULL", "null", "None", "T",
    "F",
];

/// pandas reads only so many digits of a number, and counts leading zeros among them.
const DIGITS_READ: usize = 17;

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
    fn header(&mut self, row: &[Column]) {
        if !mem::replace(&mut self.has_header, true) {
            self.writer.write_record(row.iter().map(|(name, _)| name)).expect(INFALLIBLE);
        }
    }

    fn row(&mut self, row: Vec<Column>) {
        self.header(&row);
        self.writer.write_record(row.into_iter().map(spell)).expect(INFALLIBLE);
    }

    fn take(&mut self) -> Vec<u8> {
        // The writer passes on its buffer when that fills. Replacing it sooner would cost more than a row.
        if self.writer.get_ref().is_empty() { Vec::new() } else { self.finish() }
    }

    fn finish(&mut self) -> Vec<u8> {
        mem::replace(&mut self.writer, Writer::from_writer(Vec::new())).into_inner().expect(INFALLIBLE)
    }
}

fn spell((name, field): Column) -> String {
    match field {
        Field::Text(text) if NAMES.contains(&name) && passes_for_a_value(&text) && as_text(&text) == text => {
            format!("'{text}")
        }
        // R takes `true` for a word.
        Field::Text(text) if text.parse::<bool>().is_ok() => text.to_ascii_uppercase(),
        Field::Text(text) => as_text(&text),
        number => without_lost_digits(number.into_plain()),
    }
}

fn passes_for_a_value(text: &str) -> bool {
    RESERVED.contains(&text)
        || text.parse::<f64>().is_ok()
        || text.to_ascii_lowercase().parse::<bool>().is_ok()
}

/// Gives a tiny number an exponent where its zeros would crowd out its digits.
fn without_lost_digits(plain: String) -> String {
    let is_crowded = plain.starts_with("0.0000") && plain.len() > DIGITS_READ + 1;
    let Some(real) = is_crowded.then(|| plain.parse::<f64>().ok()).flatten() else { return plain };
    let short = format!("{real:e}");
    if short.contains('.') { short } else { short.replace('e', ".0e") }
}
