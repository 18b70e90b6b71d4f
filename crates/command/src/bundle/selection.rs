//! Which files of a folder belong to a command.

use std::{
    collections::BTreeSet,
    path::{Component, Path},
};

use glob::{MatchOptions, Pattern};
use latentsweep_common::WantedFiles;

use super::error::{BundleError, MAX_FILES};

/// Paths within `folder`, with `/` between their parts.
pub(crate) fn select(
    folder: &Path,
    wanted: &WantedFiles,
    is_left_out: &dyn Fn(&Path) -> bool,
) -> Result<BTreeSet<String>, BundleError> {
    let mut selection = Selection { folder, is_left_out, paths: BTreeSet::new() };
    match &wanted.patterns {
        Some(patterns) => patterns.iter().try_for_each(|pattern| selection.add_pattern(pattern))?,
        None => wanted.run.iter().try_for_each(|argument| selection.add_argument(argument))?,
    }
    Ok(selection.paths)
}

struct Selection<'a> {
    folder: &'a Path,
    is_left_out: &'a dyn Fn(&Path) -> bool,
    paths: BTreeSet<String>,
}

impl Selection<'_> {
    /// An absolute path is taken to be on every worker, as the interpreter is.
    fn add_argument(&mut self, argument: &str) -> Result<(), BundleError> {
        let option_value = argument.strip_prefix('-').and_then(|option| Some(option.split_once('=')?.1));
        let name = option_value.unwrap_or(argument);
        let path = self.folder.join(name);
        if Path::new(name).is_absolute() || !path.is_file() {
            return Ok(());
        }
        // A copy of `.venv/bin/python`, which is a link to the system's, would not find its packages.
        let is_interpreter = path.ancestors().nth(2).is_some_and(|root| root.join("pyvenv.cfg").is_file());
        if is_interpreter || !stays_inside(name) {
            return Err(BundleError::Outside(name.to_owned()));
        }
        self.add_file(&path)
    }

    fn add_pattern(&mut self, pattern: &str) -> Result<(), BundleError> {
        if !stays_inside(pattern) {
            return Err(BundleError::Outside(pattern.to_owned()));
        }
        match self.add_matches(self.folder, pattern)? {
            true => Ok(()),
            false => Err(BundleError::NoMatch("files", pattern.to_owned(), self.folder.to_owned())),
        }
    }

    /// Says whether any file matched. A folder that matches stands for all that it holds.
    fn add_matches(&mut self, within: &Path, pattern: &str) -> Result<bool, BundleError> {
        let prefix = Pattern::escape(within.to_str().ok_or_else(|| BundleError::NotText(within.to_owned()))?);
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let matches = glob::glob_with(&format!("{prefix}/{pattern}"), options)
            .map_err(|error| BundleError::BadPattern(pattern.to_owned(), error))?;
        let mut is_matched = false;
        for path in matches {
            let path =
                path.map_err(|error| BundleError::Unreadable(error.path().to_owned(), error.into()))?;
            // Python rewrites its caches, which would make each run look like new code.
            if (self.is_left_out)(&path) || path.iter().any(|part| part == "__pycache__") {
                continue;
            }
            if path.is_dir() {
                is_matched |= self.add_matches(&path, "*")?;
            } else if path.is_file() {
                self.add_file(&path)?;
                is_matched = true;
            }
        }
        Ok(is_matched)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), BundleError> {
        let parts = path.strip_prefix(self.folder).unwrap_or(path).components();
        let parts = parts.filter(|part| *part != Component::CurDir).map(|part| part.as_os_str().to_str());
        let parts: Option<Vec<_>> = parts.collect();
        self.paths.insert(parts.ok_or_else(|| BundleError::NotText(path.to_owned()))?.join("/"));
        if self.paths.len() > MAX_FILES { Err(BundleError::TooMany) } else { Ok(()) }
    }
}

/// Whether a path leads nowhere outside the folder that it is relative to.
pub fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
