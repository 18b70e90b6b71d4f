//! What an import tells its user, while it runs and afterwards.

use std::fmt;

use latentsweep_common::{Nouns, counted};

/// How far a stage has come, in units of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Reading,
    Preparing,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reading => "reading",
            Self::Preparing => "preparing",
        })
    }
}

/// What was read, what each filter dropped and what was decided, a line each, and then what was suspected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportSummary {
    /// What the user calls an example and a feature.
    pub(crate) nouns: Nouns,
    notes: Vec<String>,
    warnings: Vec<String>,
}

impl Default for ImportSummary {
    fn default() -> Self {
        Self { nouns: Nouns::CELLS, notes: Vec::new(), warnings: Vec::new() }
    }
}

impl ImportSummary {
    pub(crate) fn note(&mut self, line: impl Into<String>) {
        self.notes.push(line.into());
    }

    pub(crate) fn warn(&mut self, line: impl fmt::Display) {
        self.warnings.push(format!("warning: {line}"));
    }

    pub(crate) fn dropped_examples(&mut self, count: usize, reason: impl fmt::Display) {
        self.note(format!("dropped {} {reason}", counted(count, self.nouns.example)));
    }
}

impl fmt::Display for ImportSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&[&self.notes[..], &self.warnings].concat().join("\n"))
    }
}
