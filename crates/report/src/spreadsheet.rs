//! CSV that is safe to open in a spreadsheet.

use latentsweep_common::printable;

pub(crate) const INFALLIBLE: &str = "rows of equal length can always be written to memory";

/// A user's text as an entry.
pub(crate) fn as_text(text: &str) -> String {
    let text = printable(text);
    // A spreadsheet would run this as a formula, even in quotes.
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

pub(crate) fn csv(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [header].into_iter().chain(rows) {
        writer.write_record(row).expect(INFALLIBLE);
    }
    writer.into_inner().expect(INFALLIBLE)
}
