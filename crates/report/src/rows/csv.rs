//! CSV that pandas, polars and R read rightly, and that is safe to open in a spreadsheet.

use std::mem;

use csv::Writer;
use latentsweep_common::printable;

use super::encoder::Encoder;
use super::field::{Column, Field};

const INFALLIBLE: &str = "rows of equal length can always be written to memory";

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
    start: Vec<String>,
}

/// A whole table at once, such as the numbers of a figure.
pub(crate) fn csv<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = Vec<Field>>,
) -> String {
    let mut csv = Csv::new();
    csv.write(header.into_iter().map(as_text));
    rows.into_iter().for_each(|row| csv.write(row.into_iter().map(spell)));
    String::from_utf8_lossy(&csv.finish()).into_owned()
}

impl Csv {
    pub(super) fn new() -> Self {
        Self { writer: Writer::from_writer(Vec::new()), has_header: false, start: Vec::new() }
    }

    fn write(&mut self, entries: impl Iterator<Item = String>) {
        self.writer.write_record(entries).expect(INFALLIBLE);
    }
}

impl Encoder for Csv {
    fn header(&mut self, row: &[Column]) {
        if !mem::replace(&mut self.has_header, true) {
            self.write(row.iter().map(|(name, _)| as_text(name)));
        }
    }

    fn row(&mut self, row: Vec<Column>) {
        self.header(&row);
        self.write(row.into_iter().map(|(_, field)| spell(field)));
    }

    fn row_from(&mut self, start: &[Column], repeats: bool, rest: Vec<Column>) {
        if !repeats {
            self.start = start.iter().map(|(_, field)| spell(field.clone())).collect();
        }
        self.start.iter().try_for_each(|entry| self.writer.write_field(entry)).expect(INFALLIBLE);
        self.write(rest.into_iter().map(|(_, field)| spell(field)));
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
    match field {
        Field::Name(text) if passes_for_a_value(&text) && as_text(&text) == text => format!("'{text}"),
        // R takes `true` for a word.
        Field::Truth(truth) => truth.to_string().to_ascii_uppercase(),
        Field::Text(text) if text.parse::<bool>().is_ok() => text.to_ascii_uppercase(),
        Field::Text(text) | Field::Name(text) => as_text(&text),
        number => without_lost_digits(number.into_plain()),
    }
}

fn as_text(text: &str) -> String {
    let text = printable(text);
    // A spreadsheet would run this as a formula, even in quotes.
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

fn passes_for_a_value(text: &str) -> bool {
    RESERVED.contains(&text)
        || text.parse::<f64>().is_ok()
        || text.to_ascii_lowercase().parse::<bool>().is_ok()
}

/// Gives a tiny number an exponent where its zeros would crowd out its digits.
fn without_lost_digits(plain: String) -> String {
    let is_crowded = plain.trim_start_matches('-').starts_with("0.0000") && plain.len() > DIGITS_READ + 1;
    let Some(real) = is_crowded.then(|| plain.parse::<f64>().ok()).flatten() else { return plain };
    let short = format!("{real:e}");
    if short.contains('.') { short } else { short.replace('e', ".0e") }
}
