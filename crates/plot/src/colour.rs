//! Colours that stay apart under the common kinds of colour blindness.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

/// Okabe and Ito's palette, with the colours that are strongest on white first, and without its yellow.
const SERIES: [u32; 7] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000];

impl Colour {
    /// How many colours there are for series.
    pub const COUNT: usize = SERIES.len();
    pub const INK: Self = Self::hex(0x222222);
    pub const GREY: Self = Self::hex(0x767676);
    pub const PALE: Self = Self::hex(0xe6e6e6);
    pub const WHITE: Self = Self::hex(0xffffff);

    /// Repeats after seven, so pair it with [`Marker::series`](super::Marker::series), which repeats after five.
    pub fn series(index: usize) -> Self {
        Self::hex(SERIES[index % SERIES.len()])
    }

    /// Ink or white, whichever can be read on this colour.
    pub fn contrasting(self) -> Self {
        let [red, green, blue] = self.shares();
        if 0.299 * red + 0.587 * green + 0.114 * blue > 0.5 { Self::INK } else { Self::WHITE }
    }

    pub(crate) fn shares(self) -> [f32; 3] {
        self.0.map(|channel| f32::from(channel) / 255.0)
    }

    const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue])
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(formatter, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// A colour for each share from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ramp {
    /// Viridis, by van der Walt and Smith: from dark violet to yellow.
    Sequential,
    /// Brewer's RdBu: from blue through white to red.
    Diverging,
}

impl Ramp {
    pub fn at(self, share: f64) -> Colour {
        let stops = match self {
            Self::Sequential => {
                [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725]
            }
            Self::Diverging => {
                [0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b]
            }
        };
        let position = share.clamp(0.0, 1.0) * (stops.len() - 1) as f64;
        let index = (position as usize).min(stops.len() - 2);
        let [from, to] = [index, index + 1].map(|index| Colour::hex(stops[index]).0.map(f64::from));
        Colour([0, 1, 2].map(|c| (from[c] + (to[c] - from[c]) * (position - index as f64)).round() as u8))
    }
}
