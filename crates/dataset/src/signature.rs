//! Formats that we recognise but cannot read, and what to export instead.

use crate::error::{Result, refuse};

const FROM_R: &str = "in R, save a table with `write.csv`, or single-cell data as an .h5ad with \
    `zellkonverter::writeH5AD` or as a 10x folder with `DropletUtils::write10xCounts`";
const FROM_PANDAS: &str = "load it into a data frame, and save that with `to_parquet` or `to_csv`";
const UNPACK: &str = "unpack it first; gzip and zstd are read as they are";
pub(crate) const FROM_MUDATA: &str =
    "save one modality as an .h5ad, as in `mudata.read(path)[\"rna\"].write_h5ad(\"rna.h5ad\")`";

/// The offset and bytes of a signature, the format's name, and the remedy.
const UNREADABLE: [(usize, &[u8], &str, &str); 13] = [
    (257, b"ustar", "a tar archive", "unpack it first"),
    (4, b"1AY&SY", "compressed with bzip2", UNPACK),
    (0, b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (0, b"X\n\0\0\0", "an R object (.rds)", FROM_R),
    (0, b"RDX2\n", "an R workspace (.RData)", FROM_R),
    (0, b"RDX3\n", "an R workspace (.RData)", FROM_R),
    (0, b"MuData (", "a MuData file (.h5mu)", FROM_MUDATA),
    (0, b"ARROW1", "an Arrow or Feather file", FROM_PANDAS),
    (0, b"\x93NUMPY", "a NumPy array (.npy)", FROM_PANDAS),
    (0, b"\x80\x04\x95", "a Python pickle", FROM_PANDAS),
    (0, b"\x80\x05\x95", "a Python pickle", FROM_PANDAS),
    (0, b"SQLite format 3\0", "a SQLite database", "export one table as CSV"),
    (11, b"MAT-file", "a MATLAB file", "save a table with `writetable`"),
];

/// Refuses a file whose first bytes show one of these formats.
pub(crate) fn refuse_unreadable(start: &[u8]) -> Result<()> {
    for (offset, signature, format, remedy) in UNREADABLE {
        if start.get(offset..).is_some_and(|bytes| bytes.starts_with(signature)) {
            refuse!("it is {format}, which cannot be read; {remedy}");
        }
    }
    Ok(())
}
