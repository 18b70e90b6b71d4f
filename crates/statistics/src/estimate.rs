//! A number with its interval.

pub(crate) const CONFIDENCE: f64 = 0.95;

/// A gap between two reports is worth a mention if it is more than this share of the samples.
pub(crate) const COARSE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    pub fn without_interval(self) -> Self {
        Self { interval: None, ..self }
    }

    /// With an interval that starts no higher than that of `least`.
    pub(crate) fn down_to(self, least: Option<Self>) -> Self {
        let least = least.and_then(|least| least.interval).map_or(f64::INFINITY, |[low, _]| low);
        Self { interval: self.interval.map(|[low, high]| [low.min(least), high]), ..self }
    }
}
