//! The folder that a report fills. It replaces what an earlier report wrote, and nothing that the user did.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use latentsweep_command::stays_inside;
use latentsweep_common::DatasetId;

use crate::{
    console::notice,
    exit::{Exit, Result},
};

/// Lists the files that the last report wrote, each with a tab and its hash.
const MANIFEST: &str = ".latentsweep-report";

pub(crate) struct ReportFolder(PathBuf);

impl ReportFolder {
    pub(crate) fn create(path: PathBuf) -> Result<Self> {
        fs::create_dir_all(&path)
            .map_err(|error| Exit::BadInput(format!("cannot make the folder {}: {error}", path.display())))?;
        Ok(Self(path))
    }

    pub(crate) fn fill(&self, files: &[(String, Vec<u8>)]) -> Result {
        let manifest = fs::read_to_string(self.0.join(MANIFEST)).unwrap_or_default();
        let entries = manifest.lines().map(|line| line.split_once('\t').unwrap_or((line, "")));
        let earlier: BTreeMap<_, _> = entries.filter(|(name, _)| stays_inside(name)).collect();
        let is_foreign =
            |name: &str| !earlier.contains_key(name) && self.0.join(name).symlink_metadata().is_ok();
        if let Some((name, _)) = files.iter().find(|(name, _)| is_foreign(name)) {
            return Err(Exit::BadInput(format!(
                "{} is not from an earlier report, and would be replaced; choose another --out",
                self.0.join(name).display()
            )));
        }
        for (name, written) in earlier {
            self.attempt(name, |path| match fs::read(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                Ok(bytes) if !written.is_empty() && hash(&bytes) != written => set_aside(path),
                _ => fs::remove_file(path),
            })?;
        }
        // First, so that a report that is cut short can still be replaced.
        let names: String = files.iter().map(|(name, bytes)| format!("{name}\t{}\n", hash(bytes))).collect();
        self.attempt(MANIFEST, |path| fs::write(path, names))?;
        for (name, bytes) in files {
            self.attempt(name, |path| {
                fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, bytes))
            })?;
        }
        notice(&format!("wrote {}", self.0.join("index.html").display()));
        Ok(())
    }

    fn attempt(&self, name: &str, change: impl FnOnce(&Path) -> io::Result<()>) -> Result {
        let path = self.0.join(name);
        change(&path).map_err(|error| Exit::unfinished(format!("cannot write {}: {error}", path.display())))
    }
}

fn hash(bytes: &[u8]) -> String {
    DatasetId::of_archive(bytes).hash()
}

/// Renames `redraw.py` to `redraw.edited-1.py`, or to the next number that is free.
fn set_aside(path: &Path) -> io::Result<()> {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let mut names = (1..).map(|number| path.with_extension(format!("edited-{number}.{extension}")));
    let kept = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
    fs::rename(path, &kept)?;
    notice(&format!("kept your edited {} as {}", path.display(), kept.display()));
    Ok(())
}
