//! Rows as a narrow table, for a person at a terminal.
//!
//! Columns that never change go into a heading, and each estimate shares a column with its interval.

use std::{iter, mem};

use latentsweep_statistics::{Shortfall, four_digits, percent, three_digits};
use unicode_width::UnicodeWidthStr;

use super::encoder::Encoder;
use super::field::{Column, Field, interned};
use super::table::{self, Table};

/// Prose is wrapped to this many characters.
const WIDTH: usize = 100;
/// Longer results are printed as they come, so it is not known which of their columns never change.
const MAX_FOLDED_ROWS: usize = 2000;
const MAX_DECIMALS: usize = 8;
const LEGENDS: [(Shortfall, &str); 2] = [
    (
        Shortfall::BelowBayes,
        "\nunreachable: the threshold is below the Bayes loss, so no budget would reach it\n",
    ),
    (Shortfall::Ended, "\nended: the loop came to its own end before it reached the threshold\n"),
];

pub(super) struct Terminal {
    /// Off when the user has named the columns.
    may_fold: bool,
    held: Vec<Vec<Column>>,
    /// Decided when the held rows are released.
    shown: Option<Vec<Shown>>,
    table: Table,
    /// Whether each of the [`LEGENDS`] is needed.
    legends: [bool; 2],
}

/// A column of the table, by the indices of what it shows of a row.
struct Shown {
    title: &'static str,
    value: usize,
    limits: Option<[usize; 2]>,
}

impl Encoder for Terminal {
    fn header(&mut self, _: &[Column]) {}

    fn row(&mut self, row: Vec<Column>) {
        self.held.push(row);
        if self.shown.is_none() && self.held.len() > MAX_FOLDED_ROWS {
            self.shown = Some(columns(&self.held[0], None));
        }
        self.release();
    }

    fn take(&mut self) -> Vec<u8> {
        self.table.take()
    }

    fn finish(&mut self) -> Vec<u8> {
        let mut bytes = self.decide().into_bytes();
        self.release();
        bytes.extend(self.table.finish());
        bytes.extend(
            LEGENDS
                .iter()
                .zip(self.legends)
                .filter(|(_, is_needed)| *is_needed)
                .flat_map(|((_, legend), _)| legend.bytes()),
        );
        bytes
    }
}

impl Terminal {
    pub(super) fn new(may_fold: bool) -> Self {
        Self { may_fold, held: Vec::new(), shown: None, table: Table::default(), legends: [false; 2] }
    }

    /// Chooses the columns from all the rows, and returns the heading.
    fn decide(&mut self) -> String {
        let Some(first) = self.held.first() else { return String::new() };
        let is_constant =
            |index: usize| self.may_fold && self.held.iter().all(|row| row[index].1 == first[index].1);
        let coverage = position(first, "median_coverage").filter(|&index| is_constant(index));
        let mut shown = columns(first, coverage.map(|index| &first[index].1));
        let mut settings = Vec::new();
        shown.retain(|column| {
            let (name, field) = &first[column.value];
            if !column.limits.into_iter().flatten().chain([column.value]).all(is_constant) {
                return true;
            }
            if is_answer(name, field) || column.limits.is_some() {
                return entry(first, column) != Field::Withheld;
            }
            if *field != Field::Withheld && Some(column.value) != coverage {
                settings.push(format!("{name}={}", spell(field)));
            }
            false
        });
        self.shown = Some(shown);
        if settings.is_empty() { String::new() } else { wrapped(&settings, "  ") + "\n" }
    }

    fn release(&mut self) {
        let Some(shown) = self.shown.as_ref().filter(|shown| !shown.is_empty()) else { return };
        for row in mem::take(&mut self.held) {
            for (is_needed, (shortfall, _)) in self.legends.iter_mut().zip(LEGENDS) {
                *is_needed |= row.iter().any(|(_, field)| *field == Field::Never(shortfall));
            }
            self.table.row(shown.iter().map(|column| (column.title, entry(&row, column))).collect());
        }
    }
}

/// Whether it stays in the table even if every row has it.
fn is_answer(name: &str, field: &Field) -> bool {
    matches!(name, "status" | "samples" | "boundary")
        || matches!(field, Field::Samples(_) | Field::Never(_) | Field::PartialCount(_))
}

fn position(row: &[Column], name: &str) -> Option<usize> {
    row.iter().position(|(other, _)| *other == name)
}

/// Joins `x`, or `x_mean`, with `x_lo` and `x_hi`. `coverage` is that of the median's interval, if all rows share it.
fn columns(row: &[Column], coverage: Option<&Field>) -> Vec<Shown> {
    let column = |(value, (name, _)): (usize, &Column)| {
        let stem = name.strip_suffix("_mean").unwrap_or(name);
        let [low, high] = ["lo", "hi"].map(|end| position(row, &format!("{stem}_{end}")));
        let limits = low.zip(high).map(<[usize; 2]>::from);
        let title = match (limits, coverage) {
            (None, _) => name.to_string(),
            (Some(_), _) if *name != "median" => format!("{name} (95% interval)"),
            (Some(_), Some(&Field::Measure(share))) => format!("median ({} interval)", percent(share)),
            (Some(_), _) => "median (interval)".to_owned(),
        };
        Shown { title: interned(&title), value, limits }
    };
    let mut shown: Vec<_> = row.iter().enumerate().map(column).collect();
    let limits: Vec<_> = shown.iter().filter_map(|column| column.limits).flatten().collect();
    shown.retain(|column| !limits.contains(&column.value));
    shown
}

fn entry(row: &[Column], column: &Shown) -> Field {
    let value = &row[column.value].1;
    let limits = column.limits.map(|ends| ends.map(|end| &row[end].1));
    match (value, limits) {
        (_, Some([low, high])) if !matches!(low, Field::Withheld | Field::Never(_)) => {
            let [estimate, low, high] = spell_estimate([value, low, high]);
            let range = format!("{low} to {high}");
            Field::Text(if *value == Field::Withheld { range } else { format!("{estimate} ({range})") })
        }
        (Field::Samples(_) | Field::Never(_) | Field::Measure(_), _) => Field::Text(spell(value)),
        _ => value.clone(),
    }
}

/// A value and its limits, with more decimals where the limits would look equal, as those of a factor near 1 do.
fn spell_estimate(fields: [&Field; 3]) -> [String; 3] {
    let with_decimals = |decimals: usize| {
        fields.map(|field| match field {
            Field::Measure(real) | Field::Metric(real) => format!("{real:.decimals$}"),
            _ => spell(field),
        })
    };
    let usual = fields.map(spell);
    let mut spellings = iter::once(usual.clone()).chain((4..=MAX_DECIMALS).map(with_decimals));
    spellings.find(|[_, low, high]| low != high).unwrap_or(usual)
}

fn spell(field: &Field) -> String {
    match *field {
        Field::Samples(samples) => three_digits(samples),
        Field::Measure(measure) => four_digits(measure),
        _ => table::spell(field.clone()),
    }
}

/// Lines of at most [`WIDTH`] characters, unless a single piece is longer.
pub(super) fn wrapped(pieces: &[impl AsRef<str>], separator: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces.iter().map(AsRef::as_ref) {
        match lines.last_mut().filter(|line| line.width() + separator.len() + piece.width() <= WIDTH) {
            Some(line) => line.extend([separator, piece]),
            None => lines.push(piece.to_owned()),
        }
    }
    lines.join("\n") + "\n"
}
