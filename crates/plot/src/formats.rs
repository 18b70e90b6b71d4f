//! The file formats of a drawing.

use crate::drawing::Drawing;
use crate::{pdf, png, svg};

const PRINT_DPI: f64 = 300.0;

impl Drawing {
    /// Text stays text, and the font is embedded.
    pub fn svg(&self) -> String {
        svg::document(self)
    }

    /// At 300 dots an inch, or fewer if a side would pass 8,192 pixels.
    pub fn png(&self) -> Vec<u8> {
        png::render(self, PRINT_DPI)
    }

    /// One page of vectors, with the font embedded.
    pub fn pdf(&self) -> Vec<u8> {
        pdf::document(self)
    }

    /// The name and bytes of a file in each format.
    pub fn files(&self, stem: &str) -> [(String, Vec<u8>); 3] {
        [("svg", self.svg().into_bytes()), ("png", self.png()), ("pdf", self.pdf())]
            .map(|(extension, bytes)| (format!("{stem}.{extension}"), bytes))
    }
}
