//! The text of a user's file: decoding its bytes, and tidying what editors add.

use std::io::{self, BufRead};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

const MAX_SAMPLE_BYTES: usize = 1024;

/// The encoding of a file, for a decoder that lets a byte-order mark overrule it.
///
/// The detector is tuned for prose. Given a whole table, it takes a column of `10 µM` for Chinese, so it sees only the
/// first characters outside ASCII, and is told to expect a Western file.
pub fn text_encoding(file: impl BufRead) -> io::Result<&'static Encoding> {
    let is_ascii = |byte: &io::Result<u8>| byte.as_ref().is_ok_and(u8::is_ascii);
    let sample = file.bytes().skip_while(is_ascii).take_while(|byte| !is_ascii(byte));
    let sample = sample.take(MAX_SAMPLE_BYTES).collect::<io::Result<Vec<_>>>()?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, sample.len() < MAX_SAMPLE_BYTES);
    Ok(detector.guess(Some(b"fr"), Utf8Detection::Allow))
}

/// The text of a whole file.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    Ok(text_encoding(bytes)?.decode(bytes).0.into_owned())
}

/// Typed text without the `\r` and no-break spaces that editors and web pages add.
pub fn tidy_typing(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

/// How to mend a line of TOML that was pasted from a document.
pub fn pasting_help(code: &str) -> Option<&'static str> {
    if code.starts_with("```") {
        Some("remove the ``` lines, which are Markdown")
    } else if code.contains(['“', '”', '‘', '’']) {
        Some("use straight quotes, as in \"bsc\"")
    } else if !code.is_ascii() {
        Some("this line has a character outside ASCII, such as a typographic minus; retype it")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unicode_is_read_with_or_without_a_mark() {
        let text = "# δ 😀\nd = 8";
        let marked = format!("\u{feff}{text}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for bytes in
            [text.into(), marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
        {
            assert_eq!(decode_text(&bytes).unwrap(), text);
        }
        let long = "細".repeat(MAX_SAMPLE_BYTES);
        assert_eq!(decode_text(long.as_bytes()).unwrap(), long);
    }

    #[test]
    fn what_excel_saves_in_the_west_is_windows_1252_however_often_it_repeats() {
        for word in ["naïve T", "10 µM", "Größe", "37°C", "£", "±", "Ø", "œuf", "ação", "1\u{a0}234", "café"]
        {
            let text = vec![word; 500].join("\n");
            assert_eq!(decode_text(&encoding_rs::WINDOWS_1252.encode(&text).0).unwrap(), text);
        }
    }
}
