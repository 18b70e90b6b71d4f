//! Finds a Python program's own modules from its text, so that most programs need no trial to be packed whole.
//!
//! It may miss a module, which the first trial that imports it then reveals.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex_lite::Regex;

use super::reads::Reads;

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[^#;\n]*)";
    Regex::new(pattern).expect("it is valid")
});

/// Compiled libraries open these formats themselves, where no watcher sees it.
static UNSEEN_DATA: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"["']([^"'\n]+\.(?:h5|hdf5|h5ad|nc|parquet|feather|arrow|safetensors|zarr|lmdb|tfrecords?))["']"#;
    Regex::new(pattern).expect("it is valid")
});

pub(crate) struct Scan<'a> {
    pub(crate) home: &'a Path,
    /// Where Python looks for modules. A copy of the project has only the first `beside`.
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) beside: usize,
    pub(crate) reads: &'a mut Reads,
    pub(crate) seen: BTreeSet<PathBuf>,
}

impl Scan<'_> {
    /// Adds what the file at this absolute path imports, and what that imports.
    pub(crate) fn file(&mut self, path: &Path) {
        if path.extension().is_none_or(|kind| kind != "py") || !self.seen.insert(path.to_owned()) {
            return;
        }
        let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        for found in IMPORT.captures_iter(&text) {
            let names = found[2].split([',', '(', ')']).filter_map(|name| name.split_whitespace().next());
            match found.get(1).map(|from| from.as_str()) {
                None => names.for_each(|name| self.module(name, path)),
                // What is imported from a package may be a module of it.
                Some(from) if from.ends_with('.') => {
                    names.for_each(|name| self.module(&format!("{from}{name}"), path))
                }
                Some(from) => names.for_each(|name| self.module(&format!("{from}.{name}"), path)),
            }
        }
        let named =
            UNSEEN_DATA.captures_iter(&text).map(|found| found[1].trim_start_matches("./").to_owned());
        self.reads.data.extend(named.filter(|name| self.home.join(name).exists()));
    }

    /// Adds each package on the way to a dotted name, which may be relative to the file `from`.
    pub(crate) fn module(&mut self, name: &str, from: &Path) {
        let dotless = name.trim_start_matches('.');
        let mut parts = dotless.split('.');
        let mut top = None;
        let mut place = match (name.len() - dotless.len(), parts.clone().next()) {
            (0, Some(first)) => {
                top = self.reads.modules.get(first).map(|known| (first, self.home.join(known), false));
                let on_path = || {
                    let found = self
                        .roots
                        .iter()
                        .enumerate()
                        .filter_map(|(at, root)| Some((at, locate(root, first)?)));
                    let (at, place) = found.min_by_key(|(_, place)| source_of(place).is_none())?;
                    Some((first, place, at >= self.beside))
                };
                top = top.or_else(on_path);
                parts.next();
                top.as_ref().map(|(_, place, _)| place.clone())
            }
            (dots, _) => from.ancestors().nth(dots).map(Path::to_owned),
        };
        while let Some(here) = place {
            if let Some(source) = source_of(&here) {
                if let Some((name, top, true)) = top.take() {
                    self.reads.modules.insert(name.to_owned(), relative_to(self.home, &top));
                }
                self.reads.code.insert(relative_to(self.home, &source));
                self.file(&source);
            }
            place = parts.next().and_then(|part| locate(&here, part));
        }
    }
}

/// The package or module of that name in a folder.
fn locate(folder: &Path, name: &str) -> Option<PathBuf> {
    let (package, module) = (folder.join(name), folder.join(format!("{name}.py")));
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let found = [&package, &module].into_iter().find(|place| source_of(place).is_some());
    found.or(package.is_dir().then_some(&package)).filter(|_| is_name && name != "latentsweep").cloned()
}

fn source_of(place: &Path) -> Option<PathBuf> {
    let source = if place.extension().is_some_and(|kind| kind == "py") {
        place.to_owned()
    } else {
        place.join("__init__.py")
    };
    source.is_file().then_some(source)
}

pub(crate) fn relative_to(home: &Path, path: &Path) -> PathBuf {
    path.strip_prefix(home).unwrap_or(path).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_imported_is_found() {
        let home = tempfile::tempdir().unwrap();
        for (path, text) in [
            (
                "train.py",
                "import os, a as b\ndef f():\n    from pkg import (\n  one,\n  two as t)\nh5py.File('x.h5')",
            ),
            ("a.py", "from space.deep import thing  # import unused\nimport far.away"),
            ("space/deep.py", ""),
            ("pkg/__init__.py", ""),
            ("pkg/one.py", "from . import three\nfrom .four import *"),
            ("pkg/two.py", ""),
            ("pkg/three.py", ""),
            ("pkg/four.py", ""),
            ("pkg/plots.py", ""),
            ("unused.py", ""),
            ("src/far/away.py", ""),
            ("x.h5", ""),
        ] {
            fs::create_dir_all(home.path().join(path).parent().unwrap()).unwrap();
            fs::write(home.path().join(path), text).unwrap();
        }
        let (home, mut reads) = (home.path(), Reads::default());
        let roots = vec![home.to_owned(), home.join("src")];
        Scan { home, roots, beside: 1, reads: &mut reads, seen: BTreeSet::new() }
            .file(&home.join("train.py"));
        let found: Vec<_> = reads.code.iter().map(|file| file.to_str().unwrap()).collect();
        let expected = "a.py pkg/__init__.py pkg/four.py pkg/one.py pkg/three.py pkg/two.py space/deep.py src/far/away.py";
        assert_eq!(found.join(" "), expected);
        assert_eq!(reads.modules, [("far".into(), "src/far".into())].into());
        assert_eq!(reads.data, ["x.h5".into()].into());
    }
}
