//! The two HDF5 formats, 10x's .h5 and AnnData's .h5ad.

mod array;
mod element;
mod frame;
mod group;
mod h5ad;
mod tenx;
mod zstd;

use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use hdf5_pure::{Error, FormatError};

use self::group::Group;
use crate::annotations::Annotations;
use crate::error::{ImportError, Result, refuse};
use crate::formats::raw::{OnProgress, RawMatrix};
use crate::limits::MAX_ENTRIES;
use crate::recipe::Recipe;
use crate::signature::FROM_MUDATA;
use crate::text;

pub(super) const SIGNATURE: &[u8; 4] = b"\x89HDF";

const SAVE_AGAIN: &str =
    "save it again with `anndata.read_h5ad(path).write_h5ad(\"copy.h5ad\", compression=\"gzip\")`";

/// A member of the root that shows another format, the format's name, and the remedy.
const UNREADABLE: [(&str, &str, &str); 3] = [
    ("mod", "a MuData file (.h5mu)", FROM_MUDATA),
    ("row_attrs", "a Loom file", "save it with `anndata.io.read_loom(path).write_h5ad(…)`"),
    ("assays", "an h5Seurat file", "convert it with `SeuratDisk::Convert(path, dest = \"h5ad\")`"),
];

impl From<Error> for ImportError {
    fn from(error: Error) -> Self {
        use FormatError as Format;
        Self::new(match error {
            Error::Format(Format::UnsupportedFilter(filter)) => {
                format!("it is compressed with {}, which cannot be read; {SAVE_AGAIN}", filter_name(filter))
            }
            Error::Format(
                Format::UnsupportedVersion(_)
                | Format::UnsupportedMessage(_)
                | Format::UnsupportedVirtualLayout
                | Format::UnsupportedExternalStorage
                | Format::UnsupportedFilteredHeapObject
                | Format::UnsupportedSohmReference
                | Format::InvalidLayoutVersion(_)
                | Format::InvalidDatatypeClass(_)
                | Format::InvalidDatatypeVersion { .. },
            ) => format!("it uses a newer or rarer part of HDF5 than can be read ({error}); {SAVE_AGAIN}"),
            _ => format!("the HDF5 file is truncated or damaged ({error})"),
        })
    }
}

/// By the HDF Group's register of filters.
fn filter_name(filter: u16) -> String {
    match filter {
        4 => "szip".to_owned(),
        307 => "bzip2".to_owned(),
        32001 | 32026 => "Blosc".to_owned(),
        32004 => "LZ4".to_owned(),
        32008 => "bitshuffle".to_owned(),
        zstd::FILTER => "zstd and another filter".to_owned(),
        _ => format!("HDF5's filter {filter}"),
    }
}

pub(super) fn read(
    recipe: &Recipe,
    annotations: Option<&Annotations>,
    progress: OnProgress,
) -> Result<RawMatrix> {
    let unzipped = unzip(&recipe.matrix)?;
    let path = unzipped.as_ref().map_or(recipe.matrix.as_path(), |copy| copy.path());
    let read = || {
        let root = Group::root(path)?;
        for (member, format, remedy) in UNREADABLE {
            if root.has_group(member)? {
                refuse!("it is {format}, which cannot be read; {remedy}");
            }
        }
        if root.has("obs")? {
            h5ad::read(&root, recipe, annotations, progress)
        } else {
            tenx::read(&root, recipe, progress)
        }
    };
    // The library follows the file's offsets, and panics on some damaged ones.
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| refuse!("the HDF5 file is damaged"))
}

/// A plain copy of a compressed file, since HDF5 is not read in order.
fn unzip(path: &Path) -> Result<Option<tempfile::NamedTempFile>> {
    let mut start = [0; SIGNATURE.len()];
    std::fs::File::open(path)?.read_exact(&mut start)?;
    if start == *SIGNATURE {
        return Ok(None);
    }
    let mut copy = tempfile::NamedTempFile::new()?;
    let limit = 16 * MAX_ENTRIES as u64;
    if io::copy(&mut text::unzipped(path)?.take(limit), &mut copy)? == limit {
        refuse!("it unzips to more than the limit of {limit} bytes; unzip it first");
    }
    Ok(Some(copy))
}
