//! The font of a figure. Text is set a glyph a character, without kerning, so all formats agree on its width.

use std::sync::Arc;

use latentsweep_common::printable;
use ttf_parser::{Face, GlyphId};

#[derive(Clone, Debug)]
pub struct Font {
    pub(crate) bytes: Arc<[u8]>,
    /// For viewers of SVG that ignore an embedded font, and for characters that it lacks.
    pub(crate) fallback: &'static str,
}

#[derive(Debug, thiserror::Error)]
#[error("it is not a font with TrueType outlines; use a .ttf file")]
pub struct NotTrueType;

const SANS_FALLBACK: &str = "Arial,Helvetica,'Liberation Sans',sans-serif";

impl Font {
    /// Has the widths of Arial and Helvetica.
    pub fn sans() -> Self {
        Self { bytes: include_bytes!("fonts/FigureSans.ttf")[..].into(), fallback: SANS_FALLBACK }
    }

    /// Has the widths of Times.
    pub fn serif() -> Self {
        let fallback = "'Times New Roman',Times,'Liberation Serif',serif";
        Self { bytes: include_bytes!("fonts/FigureSerif.ttf")[..].into(), fallback }
    }

    /// SVG and PDF files will embed all of `bytes`.
    pub fn from_true_type(bytes: &[u8]) -> Result<Self, NotTrueType> {
        let has_outlines = Face::parse(bytes, 0).is_ok_and(|face| face.tables().glyf.is_some());
        if !has_outlines || ttf_parser::fonts_in_collection(bytes).is_some() {
            return Err(NotTrueType);
        }
        Ok(Self { bytes: bytes.into(), fallback: SANS_FALLBACK })
    }

    pub(crate) fn at(&self, size: f64) -> Type<'_> {
        Type { face: Face::parse(&self.bytes, 0).expect("checked when the font was made"), size }
    }
}

/// A font at one size.
pub(crate) struct Type<'a> {
    pub(crate) face: Face<'a>,
    pub(crate) size: f64,
}

impl Type<'_> {
    /// A character that the font lacks is an empty box.
    pub(crate) fn glyph(&self, character: char) -> GlyphId {
        self.face.glyph_index(character).unwrap_or_default()
    }

    /// Points for each unit of the font's outlines.
    pub(crate) fn scale(&self) -> f64 {
        self.size / f64::from(self.face.units_per_em())
    }

    pub(crate) fn advance(&self, character: char) -> f64 {
        f64::from(self.face.glyph_hor_advance(self.glyph(character)).unwrap_or(0)) * self.scale()
    }

    pub(crate) fn width(&self, text: &str) -> f64 {
        text.chars().map(|character| self.advance(character)).sum()
    }

    /// On one line, and cut short with an ellipsis if it is wider than `room`.
    pub(crate) fn fit(&self, text: &str, room: f64) -> String {
        let text = printable(text);
        if self.width(&text) <= room {
            return text;
        }
        let mut used = self.advance('…');
        let fits = |&character: &char| {
            used += self.advance(character);
            used <= room
        };
        text.chars().take_while(fits).chain(['…']).collect()
    }
}
