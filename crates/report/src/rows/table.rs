//! Rows as an aligned table, for people.

use std::{iter, mem};

use latentsweep_common::{printable, with_separators};
use latentsweep_statistics::four_digits;
use unicode_width::UnicodeWidthStr;

use super::encoder::Encoder;
use super::field::{Column, Field};

/// Rows are laid out this many at a time. A column can widen between two such pages, and never narrows.
const PAGE_ROWS: usize = 2000;
const GAP: usize = 2;
const LEGEND: &str = "\n* partial: statistics use only the seeds before the first unfinished one\n";

#[derive(Default)]
pub(super) struct Table {
    layouts: Vec<Layout>,
    page: Vec<Vec<String>>,
    ready: String,
    has_partial_cell: bool,
}

#[derive(Clone, Copy, Default)]
struct Layout {
    width: usize,
    is_left_aligned: bool,
}

impl Encoder for Table {
    fn header(&mut self, row: &[Column]) {
        if self.layouts.is_empty() {
            self.layouts = vec![Layout::default(); row.len()];
            self.page.push(row.iter().map(|&(name, _)| name.to_owned()).collect());
        }
    }

    fn row(&mut self, row: Vec<Column>) {
        self.header(&row);
        for (layout, (_, field)) in self.layouts.iter_mut().zip(&row) {
            // Exact reals vary in length after the point, so their left ends line up best.
            layout.is_left_aligned |=
                matches!(field, Field::Text(_) | Field::Name(_) | Field::Truth(_) | Field::Exact(_));
            self.has_partial_cell |= matches!(field, Field::PartialCount(_));
        }
        self.page.push(row.into_iter().map(|(_, field)| spell(field)).collect());
        if self.page.len() >= PAGE_ROWS {
            self.lay_out_page();
        }
    }

    fn take(&mut self) -> Vec<u8> {
        mem::take(&mut self.ready).into_bytes()
    }

    fn finish(&mut self) -> Vec<u8> {
        self.lay_out_page();
        if self.has_partial_cell {
            self.ready.push_str(LEGEND);
        }
        self.take()
    }
}

impl Table {
    fn lay_out_page(&mut self) {
        for row in &self.page {
            for (layout, text) in self.layouts.iter_mut().zip(row) {
                layout.width = layout.width.max(text.width());
            }
        }
        for row in self.page.drain(..) {
            // Spaces are written only before text, so that no line ends in them.
            let mut owed = 0;
            for (layout, text) in self.layouts.iter().zip(row) {
                let padding = layout.width - text.width();
                let (before, after) = if layout.is_left_aligned { (0, padding) } else { (padding, 0) };
                self.ready.extend(iter::repeat_n(' ', owed + before));
                self.ready.push_str(&text);
                owed = after + GAP;
            }
            self.ready.push('\n');
        }
    }
}

pub(super) fn spell(field: Field) -> String {
    match field {
        Field::Withheld => "-".to_owned(),
        Field::Text(text) | Field::Name(text) => printable(&text),
        Field::Count(count) => with_separators(count),
        Field::PartialCount(count) => format!("*{}", with_separators(count)),
        Field::Never(shortfall) => shortfall.label().to_owned(),
        Field::Samples(samples) if samples.is_finite() => {
            let tenths = (samples.abs() * 10.0).round() as u64;
            let sign = if samples < 0.0 && tenths > 0 { "-" } else { "" };
            format!("{sign}{}.{}", with_separators(tenths / 10), tenths % 10)
        }
        Field::Measure(measure) => format!("{measure:.4}"),
        Field::Metric(metric) => four_digits(metric),
        Field::Truth(_) | Field::Samples(_) | Field::Seed(_) | Field::Negative(_) | Field::Exact(_) => {
            field.into_plain()
        }
    }
}
