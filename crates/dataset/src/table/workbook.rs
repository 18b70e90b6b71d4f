//! Workbooks, turned into text so that they follow the same rules as any other table.

use std::io::{Cursor, Read};
use std::panic::catch_unwind;
use std::path::Path;

use calamine::{Data, Range, Reader, open_workbook_auto_from_rs};

use crate::error::{ImportError, Result, refuse};
use crate::limits::MAX_WORKBOOK_BYTES;
use crate::text::{plain, unzipped};

/// The first sheet that mentions `known_column`, or else the first of all, with tabs between its columns.
///
/// A short sheet comes last, since it is likely to be notes on the columns.
pub(super) fn sheet_as_text(path: &Path, known_column: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if unzipped(path)?.take(MAX_WORKBOOK_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_WORKBOOK_BYTES {
        refuse!("a workbook may have at most {MAX_WORKBOOK_BYTES} bytes; save it as CSV");
    }
    // The library panics on some damaged files.
    let sheets = catch_unwind(|| Some(open_workbook_auto_from_rs(Cursor::new(&bytes)).ok()?.worksheets()));
    let sheets: Vec<_> = sheets.ok().flatten().into_iter().flatten().map(|(_, sheet)| sheet).collect();
    let is_known =
        |cell: &Data| matches!(cell, Data::String(text) if text.trim().eq_ignore_ascii_case(known_column));
    let mentions = |sheet: &&Range<Data>| sheet.used_cells().any(|(.., cell)| is_known(cell));
    let Some(sheet) =
        sheets.iter().filter(mentions).min_by_key(|sheet| sheet.height() < 20).or(sheets.first())
    else {
        refuse!("it is a zip archive, or a workbook that is damaged or locked; unpack it, or save it as CSV");
    };
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    let text = |cell: &Data| match cell {
        // As a bare number, a date would become a feature, which it does not in a CSV file.
        Data::DateTime(days) => format!("{days} days"),
        Data::Error(_) => String::new(),
        other => plain(&other.to_string()),
    };
    sheet.rows().try_for_each(|row| writer.write_record(row.iter().map(text))).map_err(ImportError::new)?;
    writer.into_inner().map_err(ImportError::new)
}
