//! Which files of a folder belong to a command.

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};

use latentsweep_common::WantedFiles;

use super::{error::BundleError, inputs::files_of};

/// The paths within `folder` of the files that `files` matches, or else of those that `run` names.
pub(crate) fn select(
    folder: &Path,
    wanted: &WantedFiles,
    is_left_out: &dyn Fn(&Path) -> bool,
) -> Result<BTreeSet<PathBuf>, BundleError> {
    let mut paths = Vec::new();
    for argument in wanted.run.iter().filter(|_| wanted.patterns.is_none()) {
        paths.extend(file_named_by(argument, folder)?);
    }
    for pattern in wanted.patterns.iter().flatten() {
        if !stays_inside(pattern) {
            return Err(BundleError::Outside(pattern.clone()));
        }
        let mut matched: Vec<_> = files_of(folder, pattern)?.into_iter().map(|(path, _)| path).collect();
        // Python rewrites its caches, which would make each run look like new code.
        matched.retain(|path| !is_left_out(path) && path.iter().all(|part| part != "__pycache__"));
        if matched.is_empty() {
            return Err(BundleError::NoMatch("files", pattern.clone(), folder.to_owned()));
        }
        paths.extend(matched);
    }
    Ok(paths.iter().map(|path| tidied(path.strip_prefix(folder).unwrap_or(path))).collect())
}

/// An absolute path is taken to be on every worker, as the interpreter is.
fn file_named_by(argument: &str, folder: &Path) -> Result<Option<PathBuf>, BundleError> {
    let option_value = argument.strip_prefix('-').and_then(|option| Some(option.split_once('=')?.1));
    let name = option_value.unwrap_or(argument);
    let path = folder.join(name);
    if Path::new(name).is_absolute() || !path.is_file() {
        return Ok(None);
    }
    // A copy of `.venv/bin/python`, which is a link to the system's, would not find its packages.
    let is_interpreter = path.ancestors().nth(2).is_some_and(|root| root.join("pyvenv.cfg").is_file());
    if is_interpreter || !stays_inside(name) {
        return Err(BundleError::Outside(name.to_owned()));
    }
    Ok(Some(path))
}

/// Without `./` and a last `/`, as the watcher spells it.
pub(crate) fn tidied(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().components().filter(|part| *part != Component::CurDir).collect()
}

/// Whether a path leads nowhere outside the folder that it is relative to.
pub fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
