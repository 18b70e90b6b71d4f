//! A command's files as one string of bytes: a line of JSON that lists them, and then their contents.
//!
//! The hash of these bytes is in keys, so the format is frozen, and it holds no dates or owners.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use latentsweep_common::DatasetId;
use serde::{Deserialize, Serialize};

use super::{
    error::{BundleError, MAX_FILES},
    selection::stays_inside,
};

const MAX_CONTENT_BYTES: u64 = 100 << 20;

#[derive(Debug)]
pub struct Archive {
    entries: Vec<Entry>,
    bytes: Vec<u8>,
    id: DatasetId,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    /// Relative, with `/` between its parts.
    path: String,
    size: usize,
    executable: bool,
}

/// For each path that differs, the word `added`, `edited` or `removed`.
pub type Changes = BTreeMap<String, &'static str>;

impl Archive {
    /// `sources` gives the file to read for each path of the archive.
    pub(crate) fn pack(sources: &BTreeMap<PathBuf, PathBuf>) -> Result<Self, BundleError> {
        let mut paths = BTreeMap::new();
        for (path, source) in sources {
            paths.insert(path.to_str().ok_or_else(|| BundleError::NotText(path.clone()))?.to_owned(), source);
        }
        if paths.len() > MAX_FILES {
            return Err(BundleError::TooMany);
        }
        let (mut entries, mut contents) = (Vec::new(), Vec::new());
        for (path, source) in paths {
            let room = MAX_CONTENT_BYTES - contents.len() as u64;
            let read = fs::File::open(source).and_then(|file| {
                let executable = is_executable(&file.metadata()?);
                Ok((file.take(room + 1).read_to_end(&mut contents)?, executable))
            });
            let (size, executable) = read.map_err(|error| BundleError::Unreadable(source.clone(), error))?;
            if size as u64 > room {
                return Err(BundleError::TooLarge(path));
            }
            entries.push(Entry { path, size, executable });
        }
        Ok(Self::new(entries, &contents))
    }

    pub(crate) fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        let entry = |(path, content): (&str, &'a [u8])| {
            (Entry { path: path.to_owned(), size: content.len(), executable: false }, content)
        };
        let (entries, contents): (Vec<_>, Vec<_>) = files.into_iter().map(entry).unzip();
        Self::new(entries, &contents.concat())
    }

    fn new(entries: Vec<Entry>, contents: &[u8]) -> Self {
        let list = serde_json::to_vec(&entries).expect("strings and numbers can be written");
        let bytes = [&list[..], b"\n", contents].concat();
        Self { entries, id: DatasetId::of_archive(&bytes), bytes }
    }

    /// Takes bytes from a store, where anyone who may submit could have put them.
    pub fn decode(bytes: Vec<u8>, id: DatasetId) -> Result<Self, BundleError> {
        let list = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let entries: Vec<Entry> = serde_json::from_slice(list).map_err(|_| BundleError::Damaged)?;
        let size = entries.iter().try_fold(list.len() + 1, |sum, entry| sum.checked_add(entry.size));
        let is_sound = DatasetId::of_archive(&bytes) == id
            && size == Some(bytes.len())
            && entries.len() <= MAX_FILES
            && entries.iter().all(|entry| stays_inside(&entry.path));
        if is_sound { Ok(Self { entries, bytes, id }) } else { Err(BundleError::Damaged) }
    }

    pub fn id(&self) -> DatasetId {
        self.id
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn changes_from(&self, old: &Self) -> Changes {
        let [new, old] = [self, old].map(|archive| {
            archive
                .files()
                .map(|(entry, content)| (entry.path.clone(), (entry.executable, content)))
                .collect()
        });
        changes(&new, &old)
    }

    /// The path and the content of each file.
    pub fn contents(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files().map(|(entry, content)| (entry.path.as_str(), content))
    }

    pub(crate) fn file(&self, path: &str) -> Option<&[u8]> {
        self.contents().find(|&(own, _)| own == path).map(|(_, content)| content)
    }

    /// Neither `folder` nor an archive holds links, so nothing can be written outside it.
    pub fn unpack(&self, folder: &Path) -> io::Result<()> {
        for (entry, content) in self.files() {
            let path = folder.join(&entry.path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(&path, content)?;
            #[cfg(unix)]
            if entry.executable {
                fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            }
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = (&Entry, &[u8])> {
        let first = self.bytes.len() - self.entries.iter().map(|entry| entry.size).sum::<usize>();
        self.entries.iter().scan(first, |start, entry| {
            *start += entry.size;
            Some((entry, &self.bytes[*start - entry.size..*start]))
        })
    }
}

pub(crate) fn changes<V: PartialEq>(new: &BTreeMap<String, V>, old: &BTreeMap<String, V>) -> Changes {
    let change = |path| match (new.get(path), old.get(path)) {
        (None, _) => Some("removed"),
        (_, None) => Some("added"),
        (new, old) => (new != old).then_some("edited"),
    };
    new.keys().chain(old.keys()).filter_map(|path| Some((path.clone(), change(path)?))).collect()
}

#[cfg(unix)]
fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &fs::Metadata) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use latentsweep_common::WantedFiles;
    use tempfile::TempDir;

    use super::{super::selection::select, *};

    fn folder(files: &[(&str, &str)]) -> TempDir {
        let folder = tempfile::Builder::new().prefix("odd [name]").tempdir().unwrap();
        for (path, content) in files {
            fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs::write(folder.path().join(path), content).unwrap();
        }
        folder
    }

    fn pack(folder: &TempDir, run: &[&str], patterns: Option<&[&str]>) -> Result<Archive, BundleError> {
        let strings = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        let (run, patterns) = (strings(run), patterns.map(strings));
        let wanted = WantedFiles { name: String::new(), run, patterns, inputs: Vec::new() };
        let paths = select(folder.path(), &wanted, &|path| path.ends_with("campaign.toml"))?;
        Archive::pack(&paths.iter().map(|path| (path.clone(), folder.path().join(path))).collect())
    }

    fn paths(archive: &Archive) -> Vec<&str> {
        archive.entries.iter().map(|entry| entry.path.as_str()).collect()
    }

    #[test]
    fn the_bytes_are_frozen() {
        let archive = pack(&folder(&[("b.py", "2"), ("a.py", "one\n")]), &[], Some(&["*.py"])).unwrap();
        let expected =
            r#"[{"path":"a.py","size":4,"executable":false},{"path":"b.py","size":1,"executable":false}]"#;
        assert_eq!(archive.bytes(), format!("{expected}\none\n2").as_bytes());
    }

    #[test]
    fn files_are_those_that_run_names_or_that_patterns_match() {
        let files = [
            "train.py",
            "net.yaml",
            "campaign.toml",
            ".env",
            "lib/a.py",
            "lib/__pycache__/a.pyc",
            "lib/b/c.py",
        ];
        let folder = folder(&files.map(|path| (path, "")));
        let named =
            pack(&folder, &["/bin/sh", "./train.py", "--config=net.yaml", "lib", "absent"], None).unwrap();
        assert_eq!(paths(&named), ["net.yaml", "train.py"]);
        let matched = pack(&folder, &[], Some(&["*"])).unwrap();
        assert_eq!(paths(&matched), ["lib/a.py", "lib/b/c.py", "net.yaml", "train.py"]);
        assert_eq!(paths(&pack(&folder, &[], Some(&["./lib/b/", ".env"])).unwrap()), [".env", "lib/b/c.py"]);
        assert!(matches!(pack(&folder, &[], Some(&["*.r"])), Err(BundleError::NoMatch(..))));
        for outside in ["../*", "/etc/*", "lib/../../x"] {
            assert!(
                matches!(pack(&folder, &[], Some(&[outside])), Err(BundleError::Outside(_))),
                "{outside}"
            );
        }
    }

    #[test]
    fn too_much_is_refused() {
        let folder = folder(&[]);
        fs::File::create(folder.path().join("data")).unwrap().set_len(1 << 40).unwrap();
        assert!(matches!(pack(&folder, &["data"], None), Err(BundleError::TooLarge(_))));
        (0..MAX_FILES).for_each(|index| fs::write(folder.path().join(index.to_string()), "").unwrap());
        assert!(matches!(pack(&folder, &[], Some(&["*"])), Err(BundleError::TooMany)));
    }

    #[test]
    fn an_archive_unpacks_as_it_was_and_says_what_changed() {
        let old = pack(&folder(&[("a", "1"), ("b/c", "2"), ("d", "3")]), &[], Some(&["*"])).unwrap();
        let new = pack(&folder(&[("a", "1"), ("b/c", "4"), ("e", "")]), &[], Some(&["*"])).unwrap();
        let changes: Vec<_> = new.changes_from(&old).into_values().collect();
        assert_eq!(changes, ["edited", "removed", "added"]);
        let copy = folder(&[]);
        Archive::decode(new.bytes().to_vec(), new.id()).unwrap().unpack(&copy.path().join("new")).unwrap();
        assert_eq!(fs::read_to_string(copy.path().join("new/b/c")).unwrap(), "4");
    }

    #[test]
    fn stored_bytes_cannot_reach_outside_their_folder() {
        let decode = |path: &str, size: u64| {
            let bytes =
                format!("[{{\"path\":{path:?},\"size\":{size},\"executable\":false}}]\nx").into_bytes();
            Archive::decode(bytes.clone(), DatasetId::of_archive(&bytes)).is_ok()
        };
        assert!(decode("a/b", 1));
        assert!(!decode("../a", 1) && !decode("/a", 1) && !decode("a/../../b", 1));
        assert!(!decode("a", 2) && !decode("a", u64::MAX));
        assert!(Archive::decode(b"[]\n".to_vec(), DatasetId::of_archive(b"other")).is_err());
    }
}
