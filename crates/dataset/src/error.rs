//! Why an import is refused.

use std::fmt::Display;
use std::path::Path;

use crate::summary::ImportSummary;

/// A fault in the recipe or in a file that it names. The message gives the file and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ImportError {
    message: String,
    names_file: bool,
}

pub(crate) type Result<T> = std::result::Result<T, ImportError>;

impl ImportError {
    pub(crate) fn new(cause: impl Display) -> Self {
        let steers_terminal = |c: char| c.is_control() && c != '\n';
        Self { message: cause.to_string().replace(steers_terminal, " "), names_file: false }
    }

    /// Adds what the import had done, which often shows why nothing was left.
    pub(crate) fn after(self, summary: &ImportSummary) -> Self {
        let steps = summary.to_string().replace('\n', "\n  ");
        if steps.is_empty() {
            return self;
        }
        Self { message: format!("{self}\nBefore that:\n  {steps}"), ..self }
    }

    /// Names the file at fault, unless a nearer one is named already.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        if self.names_file {
            return self;
        }
        Self { names_file: true, ..Self::new(format_args!("{}: {self}", path.display())) }
    }
}

impl From<std::io::Error> for ImportError {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

/// Runs `read`, and blames `path` for its failure.
pub(crate) fn reading<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    read().map_err(|error| error.in_file(path))
}

/// Returns an [`ImportError`] with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => { return Err($crate::error::ImportError::new(format_args!($($cause)*))) };
}
pub(crate) use refuse;
