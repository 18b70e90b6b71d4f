//! Reads the TOML of a campaign file.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

use super::problem::{Input, Problem, Problems};
use super::syntax::{Entry, Node, Shape};
use crate::text::decoding::pasting_help;
use crate::text::wording::printable;

/// Returns the top-level entries, less those on lines with a syntax error.
pub(super) fn read_file(text: &str, problems: &mut Problems) -> Vec<Entry> {
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut file = File { text, broken_lines: Vec::new() };
    for error in &errors {
        let offset = error.span().unwrap_or_default().start;
        // Later errors on a line mostly follow from the first.
        if !file.is_broken_in(offset..offset) {
            let line = line_around(text, offset);
            problems.add(syntax_problem(error, &text[line.clone()]));
            file.broken_lines.push(line);
        }
        if problems.has_more {
            return Vec::new();
        }
    }
    file.entries(table.get_ref())
}

struct File<'a> {
    text: &'a str,
    broken_lines: Vec<Range<usize>>,
}

impl File<'_> {
    fn is_broken_in(&self, span: Range<usize>) -> bool {
        self.broken_lines.iter().any(|line| line.start <= span.end.max(span.start) && span.start <= line.end)
    }

    fn entries(&self, table: &DeTable<'_>) -> Vec<Entry> {
        table
            .iter()
            .filter(|(key, value)| !self.is_broken_in(key.span().start..value.span().end))
            .map(|(key, value)| Entry::new(key.get_ref(), Input::File.at(key.span()), self.node(value)))
            .collect()
    }

    fn node(&self, value: &Spanned<DeValue<'_>>) -> Node {
        let as_written = || self.text.get(value.span()).unwrap_or_default().to_owned();
        let shape = match value.get_ref() {
            DeValue::Array(items) => Shape::List(items.iter().map(|item| self.node(item)).collect()),
            DeValue::Table(table) => Shape::Table(self.entries(table)),
            DeValue::String(text) => Shape::Scalar(text.to_string()),
            DeValue::Integer(integer) if integer.radix() != 10 => Shape::Scalar(
                u64::from_str_radix(integer.as_str(), integer.radix())
                    .map_or_else(|_| as_written(), |integer| integer.to_string()),
            ),
            _ => Shape::Scalar(as_written()),
        };
        Node { place: Input::File.at(value.span()), shape, is_quoted: value.get_ref().is_str() }
    }
}

fn line_around(text: &str, offset: usize) -> Range<usize> {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    before.rfind('\n').map_or(0, |at| at + 1)..before.len() + after.find('\n').unwrap_or(after.len())
}

fn syntax_problem(error: &Error, line: &str) -> Problem {
    let code = line.split('#').next().unwrap_or_default().trim();
    let help = if error.message().contains("duplicate key") {
        "give each key once, with several values as a list; start each sweep with [[sweep]]"
    } else if code.contains('δ') {
        "write `delta` for δ"
    } else {
        pasting_help(code)
            .unwrap_or("a campaign is TOML, with lines such as: delta = 0.2, d = [90, 150], model = \"bsc\"")
    };
    Problem::new(printable(error.message())).at(error.span().map(|span| Input::File.at(span))).help(help)
}
