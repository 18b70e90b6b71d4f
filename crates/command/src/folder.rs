//! A child's private folder: its copy of the code and of small data, and the files that its trials leave.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{
    bundle::{
        Bundle, Strays,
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
        self.watch.strays.changed.extend(self.bundle.changed_inputs().changed);
        self.watch.strays.clone()
    }

    /// Reads what is new or changed. If `clears`, it then removes what the trial added, for the next one.
    pub(crate) fn take_outputs(&mut self, clears: bool) -> Outputs {
        self.watch.catch_up(&self.bundle);
        let (working, mut outputs, mut written) = (self.working(), Outputs::default(), Vec::new());
        let (present, mut added) = (BTreeMap::from_iter(self.entries()), Vec::new());
        outputs.has_spoiled_copy = clears && self.baseline.keys().any(|path| !present.contains_key(path));
        for (path, metadata) in present {
            let before = self.baseline.get(&path).copied();
            if before == Some(stamp_of(&metadata)) {
                continue;
            }
            let name = path.strip_prefix(&working).unwrap_or(&path).to_string_lossy().into_owned();
            // What a trial saves is its own state, so the user's copy of that must not be where the next one starts.
            if before.is_some() || SAVED_STATES.iter().any(|ending| name.ends_with(ending)) {
                self.watch.note(&self.bundle, &["wrote", &name]);
            }
            outputs.has_spoiled_copy |= clears && before.is_some();
            written.extend(metadata.is_file().then(|| (metadata.len(), name, path.clone())));
            match clears && !self.watch.startup_files.contains(&path) {
                true => added.push(path),
                false => drop(self.baseline.insert(path, stamp_of(&metadata))),
            }
        }
        outputs.read(written);
        for path in added.iter().rev() {
            fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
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

impl Outputs {
    /// Takes the smallest first, so that one large file does not crowd out the plots.
    fn read(&mut self, mut written: Vec<(u64, String, PathBuf)>) {
        written.sort();
        let mut room = MAX_OUTPUT_BYTES;
        for (size, name, path) in written {
            let fits = self.files.len() < MAX_OUTPUT_FILES
                && size <= room.min(latentsweep_common::MAX_ARCHIVE_BYTES);
            match fits.then(|| fs::read(path).ok()).flatten().filter(|content| content.len() as u64 == size) {
                Some(content) => {
                    room -= size;
                    self.files.push((name, content));
                }
                None => self.dropped.push(name),
            }
        }
        if let Some(more @ 1..) = self.dropped.len().checked_sub(MAX_NAMED_DROPPED) {
            self.dropped.splice(MAX_NAMED_DROPPED.., [format!("{more} more")]);
        }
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
