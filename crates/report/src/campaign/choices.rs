//! What a user can ask of a report's figures.

use latentsweep_common::{Campaign, LOSS, Sweep};
use latentsweep_plot::Scale;
use latentsweep_statistics::{BadChoice, Findings, Quantity, SEED, measured};

/// Whatever is left unset is picked from the sweep.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The key or the formula on the horizontal axis.
    pub x: Option<String>,
    /// The key whose values get a colour each, or a row of a heat map. `seed` gives each seed a line.
    pub by: Option<String>,
    /// Draws medians even where there are means.
    pub prefers_median: bool,
    pub x_scale: Option<Scale>,
    pub y_scale: Option<Scale>,
    /// The final metric to draw and fit, in place of the samples or of all the metrics.
    pub metric: Option<String>,
    /// A formula to fit, in place of the campaign's own `law`.
    pub law: Option<String>,
}

impl Choices {
    /// The metric that the report reads from every trial, if it singles one out.
    pub fn metric_of<'a>(&'a self, campaign: &'a Campaign) -> Option<&'a str> {
        let ranked =
            campaign.sweeps().iter().find_map(Sweep::objective).map(|objective| objective.metric.as_str());
        self.metric.as_deref().or(ranked).or(self.law.as_deref().or(campaign.law()).map(|_| LOSS))
    }

    /// The same choices, with each key spelt as its column is.
    pub(super) fn checked(&self, findings: &Findings) -> Result<Self, BadChoice> {
        if let Some(metric) = &self.metric {
            measured(findings, Some(metric))?;
        }
        let x = self.x.as_deref().map(|text| findings.quantity(text)).transpose()?.map(|x| match x {
            Quantity::Key(key) => key.name().to_owned(),
            Quantity::Formula(formula) => formula.text().to_owned(),
        });
        let by = self.by.as_deref().map(|key| match key.trim().eq_ignore_ascii_case(SEED) {
            true => Ok(SEED.to_owned()),
            false => Ok(findings.varying(key)?.name().to_owned()),
        });
        let by = by.transpose()?;
        if x.is_some() && x == by { Err(BadChoice::SameAxis) } else { Ok(Self { x, by, ..self.clone() }) }
    }

    pub(super) fn is_by_seed(&self) -> bool {
        self.by.as_deref() == Some(SEED)
    }

    /// The arguments of `report` that make these choices.
    pub(super) fn arguments(&self) -> Vec<String> {
        let flags = [
            ("--x", self.x.as_deref()),
            ("--by", self.by.as_deref()),
            ("--metric", self.metric.as_deref()),
            ("--law", self.law.as_deref()),
            ("--x-scale", self.x_scale.map(Into::into)),
            ("--y-scale", self.y_scale.map(Into::into)),
        ];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value?)));
        flags.chain(self.prefers_median.then(|| "--median".to_owned())).collect()
    }
}
