//! The size and font of figures.

use std::{fs::File, io::Read, ops::RangeInclusive};

use latentsweep_plot::{Font, POINTS_PER_INCH, Style};

use crate::exit::{Exit, Result};

const INCHES: RangeInclusive<f64> = 1.5..=24.0;
const FONT_SIZES: RangeInclusive<f64> = 4.0..=48.0;
/// The least side, in font sizes, that leaves room for a plot between the labels.
const MIN_EMS: f64 = 12.0;
const MAX_FONT_BYTES: usize = 32 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Figures")]
pub(crate) struct StyleArgs {
    /// The width of each figure
    #[arg(long, value_name = "INCHES", default_value_t = 5.0, value_parser = |text: &str| within(text, INCHES))]
    width: f64,
    /// The height of each figure
    #[arg(long, value_name = "INCHES", default_value_t = 3.75, value_parser = |text: &str| within(text, INCHES))]
    height: f64,
    /// `sans`, `serif` or a .ttf file
    #[arg(long, default_value = "sans", value_parser = font)]
    font: Font,
    /// The size of text, with which lines and markers scale
    #[arg(long, value_name = "POINTS", default_value_t = 9.0, value_parser = |text: &str| within(text, FONT_SIZES))]
    font_size: f64,
}

impl StyleArgs {
    pub(crate) fn style(self) -> Result<Style> {
        let Self { width, height, font, font_size } = self;
        let least = MIN_EMS * font_size / POINTS_PER_INCH;
        if width.min(height) < least {
            return Err(Exit::BadInput(format!(
                "text of {font_size} points needs a --width and --height of at least {least:.2} inches"
            )));
        }
        Ok(Style { width: width * POINTS_PER_INCH, height: height * POINTS_PER_INCH, font, font_size })
    }
}

fn within(text: &str, range: RangeInclusive<f64>) -> std::result::Result<f64, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or(format!("expected a number from {} to {}", range.start(), range.end()))
}

fn font(name: &str) -> std::result::Result<Font, String> {
    match name.to_lowercase().as_str() {
        "sans" => return Ok(Font::sans()),
        "serif" => return Ok(Font::serif()),
        _ => {}
    }
    let mut bytes = Vec::new();
    match File::open(name).and_then(|file| file.take(MAX_FONT_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(..=MAX_FONT_BYTES) => Font::from_true_type(&bytes).map_err(|error| error.to_string()),
        Ok(_) => Err("a font must be at most 32 MiB".into()),
        Err(error) => Err(format!("expected `sans`, `serif` or a .ttf file: {error}")),
    }
}
