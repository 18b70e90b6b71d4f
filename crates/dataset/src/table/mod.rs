//! Tables with named columns, from CSV and its relatives, ARFF, a workbook or Parquet.

mod delimited;
pub(crate) mod number;
mod parquet;
mod record;
mod records;
mod workbook;

use std::io::{BufRead, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

pub(crate) use self::record::{Place, Record, Table};
pub(crate) use self::records::{Dialect, Records};
use crate::error::{Result, refuse};
use crate::text;

const DIALECTS: [Dialect; 6] = {
    use Dialect::{Aligned, Csv};
    [Csv(b'\t'), Csv(b';'), Csv(b','), Csv(b'|'), Aligned, Csv(b' ')]
};

/// Whether the first line that is not a comment opens an ARFF file.
pub(crate) fn is_arff(path: &Path) -> Result<bool> {
    let lines =
        text::lines(path, Some(encoding_rs::UTF_8))?.take(1 << 20).lines().map_while(std::io::Result::ok);
    let first =
        lines.map(|line| line.trim().to_lowercase()).find(|line| !line.is_empty() && !line.starts_with('%'));
    Ok(first.is_some_and(|line| line.starts_with("@relation")))
}

/// `known_column` helps to find the sheet of a workbook, and the header below a title.
pub(crate) fn open(path: &Path, known_column: &str, has_header: Option<bool>) -> Result<Table> {
    let records = match text::unzipped(path)?.fill_buf()? {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            let text: Rc<[u8]> = workbook::sheet_as_text(path, known_column)?.into();
            Records::open(&|| Ok(Box::new(Cursor::new(text.clone()))), &DIALECTS[..1])?
        }
        start if !start.starts_with(b"PAR1") && !is_arff(path)? => {
            Records::open(&|| text::lines(path, None), &DIALECTS)?
        }
        _ if has_header == Some(false) => refuse!("it always names its columns; remove `header`"),
        [b'P', b'A', b'R', b'1', ..] => return parquet::open(path),
        _ => Records::new(text::lines(path, None)?, Dialect::Arff),
    };
    delimited::open(records, known_column, has_header)
}
