//! Text files as people save them: gzipped or not, in UTF-8, UTF-16 or Windows-1252.

pub(crate) mod delimited;
pub(crate) mod number;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Result, refuse};
use crate::limits::MAX_LINE_BYTES;

const BUFFER_BYTES: usize = 1 << 16;

/// A file's bytes, unzipped if need be.
pub(crate) fn unzipped(path: &Path) -> Result<Box<dyn BufRead>> {
    // Files are read more than once, which a pipe does not allow.
    if !std::fs::metadata(path)?.is_file() {
        refuse!("it is not a regular file");
    }
    let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(BufReader::with_capacity(BUFFER_BYTES, Gzip(MultiGzDecoder::new(file)))),
        [b'P', b'K', 3, 4, ..] => refuse!("it is a zip archive or a workbook; unpack it, or save it as CSV"),
        _ => Box::new(file),
    })
}

/// A file's text, with no byte-order mark and with lines of bounded length. Pass its pieces to [`decode`].
pub(crate) fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unzipped(path)?);
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, BoundedLines { text, line_bytes: 0 })))
}

pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}

/// One spelling for a label that programs write in several: `3` and `3.0`, or `TRUE` and `True`.
pub(crate) fn category(text: &str) -> String {
    let text = text.trim();
    if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
        return text.to_ascii_lowercase();
    }
    let whole = text.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok());
    plain(whole.unwrap_or(text))
}

/// One spelling for text that looks the same: with composed accents, and with only ordinary spaces.
pub(crate) fn plain(text: &str) -> String {
    text.nfc().map(|c| if c.is_control() || c.is_whitespace() { ' ' } else { c }).collect()
}

/// Whether this is how R, pandas or a spreadsheet writes a missing value.
pub(crate) fn is_missing(text: &str) -> bool {
    matches!(text, "" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null")
}

/// Whether people give this heading to a column of genes, barcodes or row numbers.
pub(crate) fn is_heading_of_names(heading: &str) -> bool {
    const HEADINGS: &str = "barcode barcodes cell cellbarcode cellid cellname cells ensembl ensemblid feature \
        featureid features gene geneid geneids genename genes genesymbol id index name sample sampleid symbol \
        unnamed0";
    let letters = heading.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    heading.is_empty() || HEADINGS.split(' ').any(|known| known == letters)
}

struct Gzip<R>(MultiGzDecoder<R>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain = |error| io::Error::other(format!("the gzip file is truncated or damaged ({error})"));
        self.0.read(buffer).map_err(explain)
    }
}

struct BoundedLines<R> {
    text: R,
    line_bytes: usize,
}

impl<R: Read> Read for BoundedLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        let since_break = buffer[..length].iter().rev().position(|byte| matches!(byte, b'\n' | b'\r'));
        self.line_bytes = since_break.unwrap_or(self.line_bytes + length);
        if self.line_bytes > MAX_LINE_BYTES {
            return Err(io::Error::other(format!(
                "a line is longer than the limit of {MAX_LINE_BYTES} bytes"
            )));
        }
        Ok(length)
    }
}
