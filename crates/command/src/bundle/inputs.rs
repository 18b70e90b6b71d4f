//! The hashes of a program's data. A file whose size and times are unchanged is not read again.

use std::{
    collections::BTreeMap,
    env, fs,
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::error::{BundleError, MAX_INPUT_FILES};

/// A file this new could change again within one tick of the clock that stamps it.
const SETTLING: Duration = Duration::from_millis(50);

/// The files that an input stands for, in order. It is a file, a folder or a pattern.
pub(crate) fn files_of(home: &Path, input: &str) -> Result<Vec<(PathBuf, fs::Metadata)>, BundleError> {
    let is_counted = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.depth() == 0 || !(name.starts_with(b".") || name == b"__pycache__")
    };
    let mut files = Vec::new();
    for root in matches(home, input)? {
        for entry in
            WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_counted)
        {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((metadata, path)) if metadata.is_file() => files.push((path, metadata)),
                // No trial can read a broken link or a closed folder either.
                _ => {}
            }
            if files.len() > MAX_INPUT_FILES {
                return Err(BundleError::TooManyInputs(input.to_owned()));
            }
        }
    }
    Ok(files)
}

pub(crate) fn matches(home: &Path, input: &str) -> Result<Vec<PathBuf>, BundleError> {
    if home.join(input).exists() {
        return Ok(vec![home.join(input)]);
    }
    let pattern = Path::new(&glob::Pattern::escape(&home.to_string_lossy())).join(input);
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
    let found = glob::glob_with(&pattern.to_string_lossy(), options);
    Ok(found.map_err(|error| BundleError::BadPattern(input.to_owned(), error))?.flatten().collect())
}

/// The hash of an input's names and contents, or `None` if it has no file.
pub(crate) fn hash_of(home: &Path, input: &str) -> Result<Option<String>, BundleError> {
    /// Its lock lets one reading of a large file serve all the trials that start together.
    static KNOWN: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let files = files_of(home, input)?;
    if files.is_empty() {
        return Ok(None);
    }
    let name = |path: &Path| {
        path.strip_prefix(home).ok().filter(|_| Path::new(input).is_relative()).unwrap_or(path).to_owned()
    };
    let mut stamps = Sha256::new();
    files
        .iter()
        .for_each(|(path, metadata)| stamps.update(format!("{:?} {:?}\n", name(path), stamp(metadata))));
    let stamps = hex::encode(stamps.finalize());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(hash) = known.get(&stamps).cloned().or_else(|| recall("hashes", &stamps)) {
        return Ok(Some(hash));
    }
    let is_new = |metadata: &fs::Metadata| {
        metadata.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age < SETTLING))
    };
    let is_settled = !files.iter().any(|(_, metadata)| is_new(metadata));
    let mut hash = Sha256::new();
    for (path, _) in &files {
        hash.update(name(path).as_os_str().as_encoded_bytes());
        hash.update([0]);
        hash.update(hash_of_file(path).map_err(|error| BundleError::Unreadable(path.clone(), error))?);
    }
    let hash = hex::encode(hash.finalize());
    if is_settled {
        remember("hashes", &stamps, &hash);
        known.insert(stamps, hash.clone());
    }
    Ok(Some(hash))
}

fn hash_of_file(path: &Path) -> io::Result<[u8; 32]> {
    let (mut file, mut hash) = (BufReader::with_capacity(1 << 20, fs::File::open(path)?), Sha256::new());
    while let piece @ [_, ..] = file.fill_buf()? {
        let length = piece.len();
        hash.update(piece);
        file.consume(length);
    }
    Ok(hash.finalize().into())
}

/// What any change to a file alters. Unlike the time of its content, that of its status cannot be set back.
#[cfg(unix)]
pub(crate) fn stamp(metadata: &fs::Metadata) -> [i64; 6] {
    use std::os::unix::fs::MetadataExt;
    let [size, inode] = [metadata.size(), metadata.ino()].map(u64::cast_signed);
    [size, inode, metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()]
}

#[cfg(not(unix))]
pub(crate) fn stamp(metadata: &fs::Metadata) -> [i64; 6] {
    let age = metadata.modified().ok().and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok());
    [metadata.len().cast_signed(), age.unwrap_or_default().as_nanos() as i64, 0, 0, 0, 0]
}

/// The user's cache only saves time, so it may be absent or closed.
fn cache(kind: &str) -> Option<PathBuf> {
    let given = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(given.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("latentsweep").join(kind))
}

pub(crate) fn recall(kind: &str, name: &str) -> Option<String> {
    fs::read_to_string(cache(kind)?.join(name)).ok().filter(|text| !text.is_empty())
}

pub(crate) fn remember(kind: &str, name: &str, text: &str) {
    let write = |folder: PathBuf| -> io::Result<()> {
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(folder.join(name))?;
        Ok(())
    };
    cache(kind).and_then(|folder| write(folder).ok());
}
