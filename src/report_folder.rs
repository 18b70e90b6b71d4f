//! The folder that a report fills. It replaces an earlier report, and no other file.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use latentsweep_command::stays_inside;

use crate::{
    console::notice,
    exit::{Exit, Result},
};

/// Lists the files that the last report wrote.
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
        let earlier: Vec<_> = manifest.lines().filter(|name| stays_inside(name)).collect();
        let is_foreign =
            |name: &str| !earlier.contains(&name) && self.0.join(name).symlink_metadata().is_ok();
        if let Some((name, _)) = files.iter().find(|(name, _)| is_foreign(name)) {
            return Err(Exit::BadInput(format!(
                "{} is not from an earlier report, and would be replaced; choose another --out",
                self.0.join(name).display()
            )));
        }
        for name in earlier {
            self.attempt(name, |path| match fs::remove_file(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                removed => removed,
            })?;
        }
        // First, so that a report that is cut short can still be replaced.
        let names: String = files.iter().map(|(name, _)| format!("{name}\n")).collect();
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
