//! Text files as people save them: compressed or not, and in any encoding.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Result, refuse};
use crate::limits::MAX_LINE_BYTES;
use crate::signature;

const BUFFER_BYTES: usize = 1 << 16;

/// A file's bytes, unzipped if need be. A format that we cannot read is refused by its name.
pub(crate) fn unzipped(path: &Path) -> Result<Box<dyn BufRead>> {
    // Files are read more than once, which a pipe does not allow.
    if !std::fs::metadata(path)?.is_file() {
        refuse!("it is not a regular file");
    }
    let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
    let mut bytes = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => buffered(Unzipper("gzip", MultiGzDecoder::new(file))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => buffered(Unzipper("zstd", zstd::Decoder::with_buffer(file)?)),
        _ => Box::new(file),
    };
    signature::refuse_unreadable(bytes.fill_buf()?)?;
    Ok(bytes)
}

/// A file's name without the ending that compression added.
pub(crate) fn unzipped_name(name: &str) -> &str {
    name.trim_end_matches(".gz").trim_end_matches(".zst")
}

fn buffered(bytes: impl Read + 'static) -> Box<dyn BufRead> {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, bytes))
}

/// A file's lines, of bounded length. UTF-16 becomes UTF-8. Other bytes are read in `encoding`, or else left as they are.
pub(crate) fn lines(path: &Path, encoding: Option<&'static Encoding>) -> Result<Box<dyn BufRead>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let text = decoder.encoding(encoding).bom_override(true).build(unzipped(path)?);
    Ok(buffered(BoundedLines { text, line_bytes: 0 }))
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

/// Whether this is how R, pandas, Weka or a spreadsheet writes a missing value.
pub(crate) fn is_missing(text: &str) -> bool {
    matches!(text, "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null")
}

/// A decompressor, with the name of its format for errors.
struct Unzipper<R>(&'static str, R);

impl<R: Read> Read for Unzipper<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(format, bytes) = self;
        let explain =
            |error| io::Error::other(format!("the {format} file is truncated or damaged ({error})"));
        bytes.read(buffer).map_err(explain)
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
