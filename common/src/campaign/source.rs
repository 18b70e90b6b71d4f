//! What the user gave, before any of it is understood.

use crate::text::decoding::tidy_typing;
use crate::values::dataset::Catalog;

/// A campaign as typed: a file, command-line settings, or both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// Shown in errors. May be empty.
    pub file_name: String,
    /// The campaign's name if neither `text` nor `overrides` gives one.
    pub default_name: Option<String>,
    pub text: String,
    /// `key=value` arguments.
    pub overrides: Vec<String>,
    /// What the names of datasets stand for.
    pub datasets: Catalog,
}

impl Source {
    pub(super) fn normalised(&self) -> Self {
        Self { text: tidy_typing(&self.text), ..self.clone() }
    }
}
