//! The size and the font of a figure.

use crate::font::Font;

pub const POINTS_PER_INCH: f64 = 72.0;

/// Lengths are in points. Lines and markers scale with the font.
#[derive(Clone, Debug)]
pub struct Style {
    pub width: f64,
    pub height: f64,
    pub font: Font,
    pub font_size: f64,
}

impl Default for Style {
    fn default() -> Self {
        Self { width: 360.0, height: 270.0, font: Font::sans(), font_size: 9.0 }
    }
}
