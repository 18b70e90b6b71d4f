//! A child's private folder: its copy of the code and of small data, and the files that its trials leave.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use latentsweep_common::MAX_ARCHIVE_BYTES;
use tempfile::TempDir;
use tokio::task::block_in_place;
use walkdir::WalkDir;

use crate::{
    bundle::{
        Archive, Bundle, Strays,
        inputs::{files_of, matches, stamp},
        reads::OURS,
    },
    watch::Watch,
};

/// The working folder lies deep enough for a path such as `../../data` to stay within the private one.
const WORKING_FOLDER: &str = "up/up/up/files";
const LEVELS_ABOVE: usize = 3;

/// An input beside the code is copied up to these sizes, so that no trial can harm it. A larger one is linked.
const COPIED_BYTES: u64 = 64 << 20;
const COPIED_FILES: usize = 1000;

const SAVED_STATES: [&str; 3] = [".ckpt", ".pt", ".pth"];

const MAX_OUTPUT_FILES: usize = 1000;
const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const MAX_NAMED_DROPPED: usize = 20;

pub(crate) struct Folder {
    root: PathBuf,
    _removal: TempDir,
    pub(crate) bundle: Arc<Bundle>,
    pub(crate) watch: Watch,
    /// The stamp of each file that is no trial's output, and `None` for such a folder.
    baseline: BTreeMap<PathBuf, Option<[i64; 6]>>,
}

/// The files that a trial left in its working folder.
#[derive(Debug, Default)]
pub struct Outputs {
    pub files: Vec<(String, Vec<u8>)>,
    /// The paths of those that are past a limit.
    pub dropped: Vec<String>,
    /// Whether it changed its code or data, so that the next trial needs a new copy.
    pub(crate) has_spoiled_copy: bool,
}

/// What becomes of a trial's files once they have been read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Afterwards {
    /// The next trial starts without them.
    Remove,
    /// The trial goes on under a lower threshold, and they are still its own.
    Leave,
    /// The program does not keep its trials apart, so later ones may need them.
    Adopt,
}

impl Folder {
    pub(crate) fn create(bundle: Arc<Bundle>) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let removal = builder.prefix("latentsweep-").tempdir()?;
        // The watcher compares paths as text, and Python's working folder has no links in it.
        let root = removal.path().canonicalize()?;
        let working = root.join(WORKING_FOLDER);
        fs::create_dir_all(&working)?;
        fs::create_dir(root.join("tmp"))?;
        bundle.unpack(&working)?;
        let watch = Watch::start(&root.join("watch"), &root, &working, bundle.site.as_ref())?;
        let mut folder = Self { root, _removal: removal, bundle, watch, baseline: BTreeMap::new() };
        folder.watch.strays = folder.bundle.changed_inputs();
        if folder.watch.strays.is_empty() {
            folder.place_inputs()?;
        }
        folder.baseline = folder.entries().map(|(path, metadata)| (path, stamp_of(&metadata))).collect();
        Ok(folder)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn working(&self) -> PathBuf {
        self.root.join(WORKING_FOLDER)
    }

    /// All that the program has touched outside its bundle, and the inputs that have changed since it was packed.
    pub(crate) fn strays(&mut self) -> Strays {
        self.watch.catch_up(&self.bundle);
        if !self.bundle.inputs.is_empty() {
            self.watch.strays.changed.extend(block_in_place(|| self.bundle.changed_inputs()).changed);
        }
        self.watch.strays.clone()
    }

    /// Reads the files that are new or changed, up to `room` bytes, and leaves them in place.
    pub(crate) fn files_left(&self, room: u64) -> Outputs {
        self.read(&self.changes(), room)
    }

    /// Puts back the files that a trial had left before its checkpoint.
    pub(crate) fn restore(&self, left: &Archive) -> io::Result<()> {
        // A link leads to the user's own data.
        let has_link = |path: &str| self.working().join(path).ancestors().any(Path::is_symlink);
        Archive::of(left.contents().filter(|(path, _)| !has_link(path))).unpack(&self.working())
    }

    /// Reads the files that are new or changed, and then does with them what `afterwards` says.
    pub(crate) fn take_outputs(&mut self, afterwards: Afterwards) -> Outputs {
        self.watch.catch_up(&self.bundle);
        let (changes, clears) = (self.changes(), afterwards == Afterwards::Remove);
        let mut outputs = self.read(&changes, MAX_OUTPUT_BYTES);
        outputs.has_spoiled_copy =
            clears && self.baseline.keys().any(|path| path.symlink_metadata().is_err());
        for (path, metadata) in changes.into_iter().rev() {
            let (name, was_given) = (self.name_of(&path), self.baseline.contains_key(&path));
            // A trial that saves its state must not start from the user's file of that name.
            if was_given || SAVED_STATES.iter().any(|ending| name.ends_with(ending)) {
                self.watch.note(&self.bundle, &["wrote", &name]);
            }
            outputs.has_spoiled_copy |= clears && was_given;
            if afterwards == Afterwards::Adopt || self.watch.startup_files.contains(&path) {
                self.baseline.insert(path, stamp_of(&metadata));
            } else if clears {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
            }
        }
        outputs
    }

    /// A folder comes before its files.
    fn changes(&self) -> Vec<(PathBuf, fs::Metadata)> {
        self.entries()
            .filter(|(path, metadata)| self.baseline.get(path) != Some(&stamp_of(metadata)))
            .collect()
    }

    fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(self.working()).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// Takes the smallest first, so that one large file does not crowd out the plots.
    fn read(&self, changes: &[(PathBuf, fs::Metadata)], room: u64) -> Outputs {
        let files = changes.iter().filter(|(_, metadata)| metadata.is_file());
        let mut files: Vec<_> =
            files.map(|(path, metadata)| (metadata.len(), self.name_of(path), path)).collect();
        files.sort();
        let (mut outputs, mut room) = (Outputs::default(), room.min(MAX_OUTPUT_BYTES));
        for (size, name, path) in files {
            let fits = outputs.files.len() < MAX_OUTPUT_FILES && size <= room.min(MAX_ARCHIVE_BYTES);
            match fits.then(|| block_in_place(|| fs::read(path))) {
                Some(Ok(content)) if content.len() as u64 == size => {
                    room -= size;
                    outputs.files.push((name, content));
                }
                _ => outputs.dropped.push(name),
            }
        }
        if let Some(more @ 1..) = outputs.dropped.len().checked_sub(MAX_NAMED_DROPPED) {
            outputs.dropped.splice(MAX_NAMED_DROPPED.., [format!("{more} more")]);
        }
        outputs
    }

    fn entries(&self) -> impl Iterator<Item = (PathBuf, fs::Metadata)> + use<> {
        let walk = WalkDir::new(self.working()).min_depth(1).into_iter();
        let walk = walk.filter_entry(|entry| entry.file_name() != "__pycache__" && entry.file_name() != OURS);
        walk.flatten().filter_map(|entry| Some((entry.path().to_owned(), entry.metadata().ok()?)))
    }

    /// Puts each input that has a relative path where the program will look for it.
    fn place_inputs(&self) -> io::Result<()> {
        let Some(site) = &self.bundle.site else { return Ok(()) };
        let above =
            |input: &str| Path::new(input).components().filter(|part| *part == Component::ParentDir).count();
        let is_near = |input: &&String| Path::new(input).is_relative() && above(input) <= LEVELS_ABOVE;
        let place = |path: &Path| {
            let place = self.working().join(path.strip_prefix(&site.home).map_err(io::Error::other)?);
            fs::create_dir_all(place.parent().unwrap_or(&place)).map(|()| place)
        };
        for input in self.bundle.inputs.keys().filter(is_near) {
            let files = files_of(&site.home, input).map_err(io::Error::other)?;
            let bytes: u64 = files.iter().map(|(_, metadata)| metadata.len()).sum();
            let is_copied = files.len() <= COPIED_FILES && bytes <= COPIED_BYTES;
            let wholes = matches(&site.home, input).map_err(io::Error::other)?;
            for whole in wholes.iter().filter(|_| !is_copied) {
                // This fails where stored code is in the way, and then each file gets its own link.
                link(whole, &place(whole)?).ok();
            }
            for (file, _) in &files {
                match place(file)? {
                    place if place.exists() => {}
                    place if is_copied => drop(fs::copy(file, place)?),
                    place => link(file, &place)?,
                }
            }
        }
        Ok(())
    }
}

fn stamp_of(metadata: &fs::Metadata) -> Option<[i64; 6]> {
    (!metadata.is_dir()).then(|| stamp(metadata))
}

#[cfg(unix)]
fn link(original: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, place)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
