//! A folder that a command fills, in which it replaces nothing.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::exit::{Exit, Result};

pub(crate) struct Folder(PathBuf);

impl Folder {
    /// The folder must be new or empty, so that nothing is replaced and two outputs never mix.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let entries = fs::create_dir_all(path).and_then(|()| fs::read_dir(path));
        let refusal = |cause| Exit::BadInput(format!("cannot create the folder {}: {cause}", path.display()));
        match entries.map_err(refusal)?.next() {
            None => Ok(Self(path.into())),
            Some(_) => Err(Exit::BadInput(format!(
                "{} is not empty, and no file is ever replaced; --out names another folder",
                path.display()
            ))),
        }
    }

    /// `name` may have folders in it, which are made.
    pub(crate) fn write(&self, name: &str, content: &[u8]) -> Result {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.0))
            .and_then(|()| File::create_new(&path)?.write_all(content))
            .map_err(|cause| Exit::Unfinished(format!("cannot write {}: {cause}", path.display())))
    }
}
