//! What an import tells its user, while it runs and afterwards.

use std::fmt;

use latentsweep_common::{Nouns, counted, some_of};

/// How far a stage has come, in units of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// `reading`, and then `preparing`.
    pub stage: &'static str,
    pub done: u64,
    pub total: u64,
}

/// What was read, what each filter dropped and what was decided, a line each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImportSummary {
    /// What the user calls an example and a feature.
    pub(crate) nouns: Nouns,
    notes: Vec<String>,
}

impl Default for ImportSummary {
    fn default() -> Self {
        Self { nouns: Nouns::CELLS, notes: Vec::new() }
    }
}

impl ImportSummary {
    pub(crate) fn note(&mut self, line: impl Into<String>) {
        self.notes.push(line.into());
    }

    /// Says nothing if there are no `names`.
    pub(crate) fn note_names(&mut self, what: &str, names: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut names = names.into_iter().filter(|name| !name.as_ref().is_empty()).peekable();
        if names.peek().is_some() {
            self.note(format!("{what}: {}", some_of(names)));
        }
    }

    pub(crate) fn dropped_examples(&mut self, count: usize, reason: impl fmt::Display) {
        self.note(format!("dropped {} {reason}", counted(count, self.nouns.example)));
    }
}

impl fmt::Display for ImportSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.notes.join("\n"))
    }
}
