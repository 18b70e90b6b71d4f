//! What a program is known to read, and what a trial touched beyond that.
//!
//! A path is relative to the folder of the campaign file, or absolute.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use latentsweep_common::{printable, some_of};
use serde::{Deserialize, Serialize};

/// The folder among a command's files that is ours.
pub(crate) const OURS: &str = ".latentsweep";

/// A program that reads this many files of one folder probably reads the rest too, a few in each trial.
const FILES_THAT_MAKE_A_FOLDER: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reads {
    /// The files of the modules that it imports.
    pub(crate) code: BTreeSet<PathBuf>,
    /// The file or folder of each top-level module that Python would not find in a copy of the project.
    pub(crate) modules: BTreeMap<String, PathBuf>,
    /// Files, folders and patterns.
    pub(crate) data: BTreeSet<String>,
    /// Those that trials write, which are therefore not their data.
    pub(crate) written: BTreeSet<String>,
    /// Further folders in which to look for modules.
    pub(crate) search: Vec<PathBuf>,
}

/// What a trial touched that its key does not cover.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strays {
    pub(crate) reads: Reads,
    /// Inputs that no longer have their hash.
    pub(crate) changed: BTreeSet<String>,
}

impl Reads {
    pub(crate) fn extend(&mut self, more: Self) {
        self.code.extend(more.code);
        self.modules.extend(more.modules);
        self.search.extend(more.search);
        self.written.extend(more.written);
        self.data.extend(more.data);
        let mut siblings = BTreeMap::<&str, usize>::new();
        for (folder, _) in self.data.iter().filter_map(|path| path.rsplit_once('/')) {
            *siblings.entry(folder).or_default() += 1;
        }
        siblings.retain(|folder, count| *count >= FILES_THAT_MAKE_A_FOLDER && !folder.is_empty());
        let folders: Vec<_> = siblings.into_keys().map(str::to_owned).collect();
        self.data.extend(folders);
        self.data = without_nested(&(&self.data - &self.written));
    }

    /// Where a file of code lies among the stored files.
    pub(crate) fn stored_path(&self, file: &Path) -> Option<PathBuf> {
        if file.is_relative() {
            return Some(file.to_owned());
        }
        self.modules.iter().find_map(|(name, top)| {
            let (folder, rest) = (Path::new(OURS).join("modules"), file.strip_prefix(top).ok()?);
            Some(if file == top { folder.join(top.file_name()?) } else { folder.join(name).join(rest) })
        })
    }
}

/// Leaves out each path that lies within another.
pub(crate) fn without_nested(paths: &BTreeSet<String>) -> BTreeSet<String> {
    paths.iter().filter(|path| !enclosing(path).skip(1).any(|outer| paths.contains(outer))).cloned().collect()
}

/// The path, and then each folder that holds it.
pub(crate) fn enclosing(path: &str) -> impl Iterator<Item = &str> {
    Path::new(path).ancestors().filter_map(Path::to_str)
}

impl Strays {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn and(mut self, other: Self) -> Self {
        self.reads.extend(other.reads);
        self.changed.extend(other.changed);
        self
    }

    /// Whether this machine's data differs from the campaign's, and nothing else is wrong.
    pub fn is_other_data(&self) -> bool {
        self.reads == Reads::default()
    }

    /// What happened, as a clause.
    pub fn summary(&self) -> String {
        let Reads { code, data, written, .. } = &self.reads;
        let code: BTreeSet<_> = code.iter().map(|file| file.display().to_string()).collect();
        let kinds = [("imports", &code), ("reads", data), ("writes", written)];
        let kinds = kinds.iter().filter(|(_, paths)| !paths.is_empty());
        let deeds: Vec<_> = kinds.map(|(verb, paths)| format!("{verb} {}", some_paths(paths))).collect();
        match deeds.is_empty() {
            true => format!("{} is missing or has changed", some_paths(&self.changed)),
            false => format!("the program {}", deeds.join(", and ")),
        }
    }

    /// The lines that would let a worker which cannot add them run the trial.
    pub fn remedy(&self) -> String {
        let Reads { code, modules, data, written, .. } = &self.reads;
        let ignored = written.iter().map(|path| format!("!{path}"));
        let inputs: Vec<_> = without_nested(data).into_iter().chain(ignored).take(8).collect();
        let files: Vec<_> = code.iter().filter(|_| modules.is_empty()).take(8).collect();
        let mut lines = Vec::new();
        lines.extend((!files.is_empty()).then(|| format!("add {files:?} to `files`")));
        lines.extend((!inputs.is_empty()).then(|| format!("add inputs = {inputs:?}")));
        let by_hand =
            if lines.is_empty() { String::new() } else { lines.join(" and ") + " under [command], or " };
        printable(&format!("{by_hand}run `latentsweep check` on the campaign file, and submit it again"))
    }
}

/// The end of a path says most, so the paths are not cut short as other text is.
fn some_paths(paths: &BTreeSet<String>) -> String {
    match paths.len() {
        ..=4 => printable(&Vec::from_iter(paths.iter().map(String::as_str)).join(", ")),
        _ => some_of(paths.iter().map(|path| path.rsplit('/').next().unwrap_or(path))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn data(paths: impl IntoIterator<Item = String>) -> Reads {
        Reads { data: paths.into_iter().collect(), ..Reads::default() }
    }

    #[test]
    fn many_files_of_a_folder_stand_for_the_folder_unless_trials_write_there() {
        let images = || (0..FILES_THAT_MAKE_A_FOLDER).map(|index| format!("/data/images/{index}.png"));
        let mut reads = data(["words.txt".into()]);
        reads.extend(data(images()));
        assert_eq!(Vec::from_iter(&reads.data), ["/data/images", "words.txt"]);
        reads.extend(Reads { written: ["/data/images".into()].into(), ..data(images()) });
        assert_eq!(reads.data.len(), 1 + FILES_THAT_MAKE_A_FOLDER);
    }
}
