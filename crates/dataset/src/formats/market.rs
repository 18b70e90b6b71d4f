//! Matrix Market files.

use std::io::BufRead;
use std::path::Path;

use latentsweep_common::quoted;

use crate::error::{ImportError, Result, refuse};
use crate::formats::raw::OnProgress;
use crate::limits::MAX_ENTRIES;
use crate::matrix::Entries;
use crate::text;

/// A file whose header has been read.
pub(super) struct Market {
    lines: Lines,
    banner: Banner,
    promised: u64,
    entries: Entries,
}

struct Banner {
    dense: bool,
    pattern: bool,
    /// The factor from an entry to its image across the diagonal, if the file lists only one of them.
    mirror: Option<f64>,
}

impl Banner {
    fn parse(line: &str) -> Result<Self> {
        let line = line.to_lowercase();
        let words: Vec<_> = line.trim_start_matches('%').split_whitespace().collect();
        let ["matrixmarket", "matrix", layout, field, symmetry] = words[..] else {
            refuse!(
                "it has no banner such as `%%MatrixMarket matrix coordinate integer general` on its first line"
            );
        };
        let dense = match layout {
            "array" => true,
            "coordinate" => false,
            _ => refuse!("its banner has the unknown layout {}", quoted(layout)),
        };
        let pattern = match field {
            "integer" | "unsigned-integer" | "real" | "double" => false,
            "pattern" if !dense => true,
            "complex" => refuse!("it holds complex values"),
            _ => refuse!("its banner has the unknown type of value {}", quoted(field)),
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => refuse!("its banner has the unknown symmetry {}", quoted(symmetry)),
        };
        Ok(Self { dense, pattern, mirror })
    }

    /// The row at which a dense file starts to list `column`.
    fn first_row(&self, column: u64) -> u64 {
        self.mirror.map_or(0, |factor| column + u64::from(factor < 0.0))
    }
}

impl Market {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut lines =
            Lines { text: text::lines(path, Some(encoding_rs::UTF_8))?, line: String::new(), number: 0 };
        let banner = Banner::parse(lines.next(true)?.unwrap_or_default())?;
        let Some(line) = lines.next(false)? else {
            refuse!("it is truncated before the line that gives its size")
        };
        let sizes: Option<Vec<_>> = line.split_ascii_whitespace().map(whole_number).collect();
        let (rows, columns, listed) = match (sizes.as_deref(), banner.dense) {
            (Some(&[rows, columns]), true) => (rows, columns, None),
            (Some(&[rows, columns, listed]), false) => (rows, columns, Some(listed)),
            _ => refuse!("{} does not give the matrix's size", quoted(line)),
        };
        let entries = Entries::new(rows, columns)?;
        if banner.mirror.is_some() && rows != columns {
            refuse!("it claims to be symmetric, but is {rows} × {columns}");
        }
        let promised =
            listed.unwrap_or_else(|| (0..columns).map(|column| rows - banner.first_row(column)).sum());
        if promised > MAX_ENTRIES as u64 {
            refuse!("it claims {promised} entries, and the limit is {MAX_ENTRIES}");
        }
        Ok(Self { lines, banner, promised, entries })
    }

    pub(super) fn shape(&self) -> (usize, usize) {
        self.entries.shape()
    }

    pub(super) fn read(mut self, progress: OnProgress) -> Result<Entries> {
        let promised = self.promised;
        let mut next_dense = (self.banner.first_row(0), 0);
        for done in 0..promised {
            if done % (1 << 16) == 0 {
                progress(done, promised);
            }
            if self.lines.next(false)?.is_none() {
                refuse!("it is truncated: it has {done} of the {promised} entries that its header promises");
            }
            self.add_entry(next_dense)
                .map_err(|error| ImportError::new(format_args!("line {}: {error}", self.lines.number)))?;
            next_dense = match next_dense {
                (row, column) if row + 1 < self.shape().0 as u64 => (row + 1, column),
                (_, column) => (self.banner.first_row(column + 1), column + 1),
            };
        }
        if self.lines.next(false)?.is_some() {
            let line = self.lines.number;
            refuse!("line {line}: it has more than the {promised} entries that its header promises");
        }
        progress(promised, promised);
        Ok(self.entries)
    }

    fn add_entry(&mut self, next_dense: (u64, u64)) -> Result<()> {
        let line = &self.lines.line;
        let parse = || {
            let mut words = line.split_ascii_whitespace();
            let mut index = || Some(whole_number(words.next()?)?.wrapping_sub(1));
            let (row, column) = if self.banner.dense { next_dense } else { (index()?, index()?) };
            let value = if self.banner.pattern { 1.0 } else { number(words.next()?)? };
            words.next().is_none().then_some((row, column, value))
        };
        let Some((row, column, value)) = parse() else {
            let cause = if line.ends_with('\n') { "" } else { "; the file is truncated" };
            refuse!("{} is not an entry{cause}", quoted(line.trim()));
        };
        self.entries.push(row, column, value)?;
        match self.banner.mirror {
            Some(factor) if row != column => self.entries.push(column, row, factor * value),
            _ => Ok(()),
        }
    }
}

struct Lines {
    text: Box<dyn BufRead>,
    line: String,
    number: u64,
}

impl Lines {
    /// The next line that is not blank. Only the banner may look like a comment.
    fn next(&mut self, is_banner: bool) -> Result<Option<&str>> {
        loop {
            self.line.clear();
            self.number += 1;
            if self.text.read_line(&mut self.line)? == 0 {
                return Ok(None);
            }
            if self.line.trim_ascii().bytes().next().is_some_and(|first| is_banner || first != b'%') {
                return Ok(Some(self.line.trim_ascii()));
            }
        }
    }
}

fn number(word: &str) -> Option<f64> {
    digits(word).map(|whole| whole as f64).or_else(|| word.parse().ok())
}

/// R writes 100000 as `1e+05`, even for an index.
fn whole_number(word: &str) -> Option<u64> {
    digits(word).or_else(|| number(word).filter(|n| *n >= 0.0 && n.fract() == 0.0).map(|n| n as u64))
}

/// Nearly every word is plain digits, and this is much faster than parsing a float.
fn digits(word: &str) -> Option<u64> {
    if word.len() > 19 {
        return None;
    }
    word.bytes().try_fold(0, |whole, byte| byte.is_ascii_digit().then(|| whole * 10 + u64::from(byte - b'0')))
}
