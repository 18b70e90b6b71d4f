//! What a user can ask of a report's figures.

use latentsweep_plot::Axis;
use latentsweep_statistics::{BadChoice, Findings};

/// Whatever is left unset is picked from the sweep.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The key on the horizontal axis.
    pub x: Option<String>,
    /// The key whose values get a colour each, or a row of a heat map.
    pub by: Option<String>,
    /// Draws medians even where there are means.
    pub prefers_median: bool,
    pub x_scale: Option<Scale>,
    pub y_scale: Option<Scale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Linear,
    Log,
}

impl Choices {
    /// The same choices, with each key spelt as its column is.
    pub(super) fn checked(&self, findings: &Findings) -> Result<Self, BadChoice> {
        let spelt = |key: &Option<String>| {
            key.as_deref().map(|key| Ok(findings.varying(key)?.name().to_owned())).transpose()
        };
        let (x, by) = (spelt(&self.x)?, spelt(&self.by)?);
        if x.is_some() && x == by { Err(BadChoice::SameAxis) } else { Ok(Self { x, by, ..self.clone() }) }
    }

    /// The arguments of `report` that make these choices.
    pub(super) fn arguments(&self) -> Vec<String> {
        let flags = [
            ("--x", self.x.as_deref()),
            ("--by", self.by.as_deref()),
            ("--x-scale", self.x_scale.map(Scale::name)),
            ("--y-scale", self.y_scale.map(Scale::name)),
        ];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value?)));
        flags.chain(self.prefers_median.then(|| "--median".to_owned())).collect()
    }
}

impl Scale {
    pub(super) fn axis(self, title: String) -> Axis {
        if self == Self::Log { Axis::log(title) } else { Axis::linear(title) }
    }

    pub(super) fn name(self) -> &'static str {
        if self == Self::Log { "log" } else { "linear" }
    }
}
