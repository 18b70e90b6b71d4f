//! The text of a user's file: decoding its bytes, and tidying what editors add.

use encoding_rs::{UTF_8, WINDOWS_1252};

/// The text of a file, or of one row of a table. A byte-order mark names its encoding. Without one it is UTF-8, or
/// else what Excel saves in the West. A detector would take a column of `10 µM` for Chinese.
pub fn decode_text(bytes: &[u8]) -> String {
    if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 }.decode(bytes).0.into_owned()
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
            assert_eq!(decode_text(&bytes), text);
        }
        let long = "細".repeat(1024);
        assert_eq!(decode_text(long.as_bytes()), long);
    }

    #[test]
    fn what_excel_saves_in_the_west_is_windows_1252_however_often_it_repeats() {
        for word in [
            "naïve T",
            "10 µM",
            "Größe",
            "37°C",
            "£",
            "±",
            "Ø",
            "œuf",
            "ação",
            "1\u{a0}234",
            "café",
            "µg/µL",
            "5 €",
        ] {
            let text = vec![word; 500].join("\n");
            assert_eq!(decode_text(&WINDOWS_1252.encode(&text).0), text);
        }
    }
}
