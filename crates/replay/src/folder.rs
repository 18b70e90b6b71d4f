//! The folder that a replay fills.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::npy::{self, Element};

pub(crate) struct Folder(PathBuf);

impl Folder {
    /// The folder must be new or empty, so that nothing is replaced and two replays never mix.
    pub(crate) fn create(path: &Path) -> Result<Self, Error> {
        let entries = fs::create_dir_all(path).and_then(|()| fs::read_dir(path));
        match entries.map_err(|cause| Error::Create { path: path.into(), cause })?.next() {
            None => Ok(Self(path.into())),
            Some(_) => Err(Error::Occupied(path.into())),
        }
    }

    pub(crate) fn subfolder(&self, name: &str) -> Result<Self, Error> {
        let path = self.0.join(name);
        match fs::create_dir(&path) {
            Ok(()) => Ok(Self(path)),
            Err(cause) => Err(Error::Write { path, cause }),
        }
    }

    pub(crate) fn array(&self, name: &str, shape: &[usize], values: &[impl Element]) -> Result<(), Error> {
        self.file(&format!("{name}.npy"), |out| npy::write(out, shape, values))
    }

    pub(crate) fn file(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let path = self.0.join(name);
        let written = File::create_new(&path).map(BufWriter::new).and_then(|mut out| {
            fill(&mut out)?;
            out.flush()
        });
        written.map_err(|cause| Error::Write { path, cause })
    }
}
