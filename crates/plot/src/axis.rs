//! Axes, and how they place a value.

use itertools::Itertools;

use crate::drawing::{Point, Rect};
use crate::ticks;

/// The room left at each end of the data, as a share of their range.
const PADDING: f64 = 0.05;
/// Values beyond this count as infinite, so that no range overflows.
const HUGE: f64 = 1e100;

#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    /// `None` for an axis of names.
    pub scale: Option<Scale>,
    pub limits: Option<[f64; 2]>,
    /// Ascending values, each with its label. Without them, the ticks are round numbers.
    pub ticks: Option<Vec<(f64, String)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Scale {
    Linear,
    /// Zero and less lie at its lower end.
    Log,
}

impl Scale {
    pub fn log_if(is_log: bool) -> Self {
        if is_log { Self::Log } else { Self::Linear }
    }
}

impl Axis {
    pub fn new(scale: Scale, label: impl Into<String>) -> Self {
        Self { label: label.into(), scale: Some(scale), limits: None, ticks: None }
    }

    pub fn linear(label: impl Into<String>) -> Self {
        Self::new(Scale::Linear, label)
    }

    /// The names stand at 0, 1, 2 and so on.
    pub fn categories(label: impl Into<String>, names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        let limits = Some([-0.5, ticks.len() as f64 - 0.5]);
        Self { label: label.into(), scale: None, limits, ticks: Some(ticks) }
    }

    /// Fixes the ends, which otherwise follow the data. `from` is at the left or bottom, and may be the larger.
    pub fn between(self, from: f64, to: f64) -> Self {
        Self { limits: Some([from, to]), ..self }
    }

    /// Puts the ticks at these ascending values, which may be none.
    pub fn ticks_at(self, values: impl IntoIterator<Item = f64>) -> Self {
        let ticks = match self.is_log() {
            true => ticks::labelled_alike(values.into_iter().collect()),
            false => values.into_iter().map(|value| (value, ticks::label(value))).collect(),
        };
        Self { ticks: Some(ticks), ..self }
    }

    pub fn is_log(&self) -> bool {
        self.scale == Some(Scale::Log)
    }

    pub(crate) fn fitted(&self, values: impl Iterator<Item = f64>) -> Ruler<'_> {
        let limits = self.limits.map(|ends| ends.map(|end| self.straighten(end)));
        let usable = |&[from, to]: &[f64; 2]| from.is_finite() && to.is_finite() && from != to;
        let ends = limits.filter(usable).or_else(|| {
            let finite = values.map(|value| self.straighten(value)).filter(|value| value.is_finite());
            let (low, high) = finite.minmax().into_option()?;
            let padding = match self.scale {
                _ if high - low > 1e-9 * high.abs().max(1e-90) => PADDING * (high - low),
                Some(Scale::Log) => 0.35,
                _ if high.abs() < 1e-90 => 1.0,
                _ => 0.1 * high.abs(),
            };
            Some([low - padding, high + padding])
        });
        Ruler { axis: self, ends: ends.unwrap_or([0.0, 1.0]), is_blank: ends.is_none() }
    }

    fn straighten(&self, value: f64) -> f64 {
        match self.scale {
            _ if value.abs() > HUGE => value * f64::INFINITY,
            Some(Scale::Log) if value < 1.0 / HUGE => f64::NEG_INFINITY,
            Some(Scale::Log) => libm::log10(value),
            _ => value,
        }
    }
}

/// An axis whose ends are known.
pub(crate) struct Ruler<'a> {
    pub(crate) axis: &'a Axis,
    ends: [f64; 2],
    /// It has neither data nor limits, so any number on it would be invented.
    pub(crate) is_blank: bool,
}

impl Ruler<'_> {
    /// 0 at the left or bottom and 1 at the other end. Infinities lie at the ends, and NaN stays NaN.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let share = (self.axis.straighten(value) - self.ends[0]) / (self.ends[1] - self.ends[0]);
        // Viewers draw nothing sensible from coordinates far beyond the page.
        if share.is_infinite() { share.clamp(0.0, 1.0) } else { share.clamp(-50.0, 50.0) }
    }

    /// The share and label of each tick, where about `count` would look best.
    pub(crate) fn ticks(&self, count: usize) -> Vec<(f64, String)> {
        if self.is_blank {
            return Vec::new();
        }
        let round = if self.axis.is_log() { ticks::logarithmic } else { ticks::linear };
        let ticks = self.axis.ticks.clone().unwrap_or_else(|| round(self.range(), count));
        let placed = ticks.into_iter().map(|(value, label)| (self.share(value), label));
        placed.filter(|&(share, _)| is_within(share)).collect()
    }

    /// The shares of the unlabelled ticks that show an axis to be logarithmic.
    pub(crate) fn minor_ticks(&self) -> Vec<f64> {
        let decades = (self.ends[1] - self.ends[0]).abs();
        if !self.axis.is_log() || self.is_blank || self.axis.ticks.is_some() || decades > 8.0 {
            return Vec::new();
        }
        let values = ticks::multiples(self.range(), &[1, 2, 3, 4, 5, 6, 7, 8, 9]);
        values.into_iter().map(|value| self.share(value)).collect()
    }

    fn range(&self) -> [f64; 2] {
        let ends = [self.ends[0].min(self.ends[1]), self.ends[0].max(self.ends[1])];
        if self.axis.is_log() { ends.map(libm::exp10) } else { ends }
    }
}

fn is_within(share: f64) -> bool {
    (-1e-9..=1.0 + 1e-9).contains(&share)
}

/// The plotting area, which turns data into points on the page.
pub(crate) struct Frame<'a> {
    pub(crate) area: Rect,
    pub(crate) x: Ruler<'a>,
    pub(crate) y: Ruler<'a>,
}

impl Frame<'_> {
    /// `None` if a coordinate is NaN.
    pub(crate) fn place(&self, [x, y]: Point) -> Option<Point> {
        let point = [self.across(self.x.share(x)), self.up(self.y.share(y))];
        point.iter().all(|coordinate| coordinate.is_finite()).then_some(point)
    }

    pub(crate) fn shows(&self, [x, y]: Point) -> bool {
        is_within(self.x.share(x)) && is_within(self.y.share(y))
    }

    pub(crate) fn across(&self, share: f64) -> f64 {
        self.area.left + share * self.area.width()
    }

    pub(crate) fn up(&self, share: f64) -> f64 {
        self.area.bottom - share * self.area.height()
    }
}
