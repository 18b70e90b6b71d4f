//! What the user gave, before any of it is understood.

use super::limits::MAX_FILE_BYTES;
use crate::dataset::Catalog;

/// A campaign as typed: a file, command-line settings, or both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// Shown in errors. May be empty.
    pub file_name: String,
    /// The campaign's name if neither `text` nor `overrides` gives one.
    pub default_name: Option<String>,
    pub text: String,
    /// `key=value` arguments.
    pub overrides: Vec<String>,
    /// What the names of datasets stand for.
    pub datasets: Catalog,
}

/// Why the bytes of a file are not the text of a campaign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error(
        "a campaign file must be at most 1 MiB; a range such as {{ from, to, step }} can replace a long list"
    )]
    TooLarge,
    #[error("line {line} is not UTF-8 text; save the campaign file as UTF-8")]
    NotText { line: usize },
}

/// Reads UTF-8, or the UTF-16 with a byte-order mark that Windows tools write.
pub fn decode_campaign_file(bytes: &[u8]) -> Result<String, DecodeError> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(DecodeError::TooLarge);
    }
    // Invalid input becomes NUL, which no campaign holds, so one search finds either fault.
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => decode_utf8(rest),
    };
    match text.split_once('\0') {
        Some((before, _)) => Err(DecodeError::NotText { line: before.split('\n').count() }),
        None => Ok(text),
    }
}

fn decode_utf8(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks.flat_map(|chunk| [chunk.valid(), if chunk.invalid().is_empty() { "" } else { "\0" }]).collect()
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.chunks(2).map(|pair| pair.try_into().map_or(0, unit));
    char::decode_utf16(units).map(|c| c.unwrap_or('\0')).collect()
}

impl Source {
    /// The same source without what editors and web pages add: a byte-order mark, `\r` and no-break spaces.
    pub(super) fn normalised(&self) -> Self {
        let text = self.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Self { text: text.replace('\u{a0}', " "), ..self.clone() }
    }
}
