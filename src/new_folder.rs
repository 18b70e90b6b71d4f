//! A folder that a command fills, in which it replaces nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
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

    pub(crate) fn subfolder(&self, name: &str) -> Result<Self> {
        let path = self.0.join(name);
        match fs::create_dir(&path) {
            Ok(()) => Ok(Self(path)),
            Err(cause) => Err(cannot_write(&path, &cause)),
        }
    }

    /// `name` may have folders in it, which are made.
    pub(crate) fn write(&self, name: &str, content: &[u8]) -> Result {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.0)).map_err(|cause| cannot_write(&path, &cause))?;
        self.file(name, |out| out.write_all(content))
    }

    pub(crate) fn file(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result {
        let path = self.0.join(name);
        let written = File::create_new(&path).map(BufWriter::new).and_then(|mut out| {
            fill(&mut out)?;
            out.flush()
        });
        written.map_err(|cause| cannot_write(&path, &cause))
    }
}

fn cannot_write(path: &Path, cause: &io::Error) -> Exit {
    Exit::Unfinished(format!("cannot write {}: {cause}", path.display()))
}
