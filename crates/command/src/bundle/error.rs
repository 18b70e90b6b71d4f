//! Why a command's code and data cannot be packed or used.

use std::{io, path::PathBuf};

use latentsweep_common::with_separators;

pub(crate) const MAX_FILES: usize = 10_000;
pub(crate) const MAX_INPUT_FILES: usize = 2_000_000;

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("`{0}` has {1:?}, which matches no file in {2}")]
    NoMatch(&'static str, String, PathBuf),
    #[error("{0:?} is not a pattern: {1}")]
    BadPattern(String, glob::PatternError),
    #[error(
        "{0:?} lies outside the folder of the campaign file, and a worker gets only what is inside it; \
         move it there, or give `run` its absolute path if every worker has it"
    )]
    Outside(String),
    #[error("the name of {0:?} is not UTF-8")]
    NotText(PathBuf),
    #[error("a command may have at most {} files; list fewer under `files`", with_separators(MAX_FILES as u64))]
    TooMany,
    #[error(
        "{0:?} holds more than {limit} files, which is too many to hash; to do without, put \"!{0}\" under `inputs`",
        limit = with_separators(MAX_INPUT_FILES as u64)
    )]
    TooManyInputs(String),
    #[error(
        "a command's files may have at most 100 MiB, and {0} exceeds that; list large data under `inputs`"
    )]
    TooLarge(String),
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("the stored files of the command are damaged; submitting the campaign again repairs them")]
    Damaged,
    #[error(
        "{0:?} keeps changing while trials run, so no result could rest on it; if it is not their data, \
         put \"!{0}\" under `inputs` in [command]"
    )]
    Unsteady(String),
    #[error("the program keeps touching further files; {0}")]
    Endless(String),
}
