//! A campaign as a store keeps it and a scheduler is given it.

use super::Campaign;
use super::source::Source;
use super::sweep::Sweep;
use crate::cell::Cell;
use crate::values::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct StoredCampaign {
    pub name: String,
    pub source: Source,
    pub state: CampaignState,
    /// Outcomes of older numerics do not count for this campaign.
    pub min_numerics: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CampaignState {
    #[default]
    Active,
    Paused,
    Cancelled,
}

impl CampaignState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Paused => "paused",
            Self::Cancelled => "cancelled",
        }
    }
}

/// A default that has changed since store format 2.
struct EarlierDefault {
    key: &'static str,
    /// The line of a campaign file that restores it.
    line: &'static str,
    /// The setting without which it makes no difference, and the cells to which it does.
    needs: [&'static str; 2],
    has_changed: fn(&Cell) -> bool,
}

const EARLIER_DEFAULTS: [EarlierDefault; 2] = [
    EarlierDefault {
        key: "weight_decay",
        line: "weight_decay = 0  # the default when this campaign was stored",
        needs: ["optimizer", "adamw"],
        has_changed: |cell| cell.weight_decay != 0.0,
    },
    EarlierDefault {
        key: "simulation",
        line: "simulation = \"direct\"  # the default when this campaign was stored",
        needs: ["model", "gaussian"],
        has_changed: Cell::is_reduced,
    },
];

impl EarlierDefault {
    fn matters_to(&self, sweep: &Sweep) -> bool {
        let [key, word] = self.needs;
        sweep.grid.coordinate(key).is_some_and(|at| at.axis.contains(&Value::Word(word)))
            && sweep.grid.coordinate(self.key).is_none()
            && sweep.cells().any(|(_, cell)| (self.has_changed)(&cell))
    }
}

impl Source {
    /// A campaign that was stored under format 2 or earlier, with the defaults of that time written in where today's
    /// would give it other trials.
    #[must_use]
    pub fn with_earlier_defaults(mut self) -> Self {
        let Ok(campaign) = Campaign::parse(&self) else { return self };
        for default in &EARLIER_DEFAULTS {
            if campaign.sweeps().iter().any(|sweep| default.matters_to(sweep)) {
                // The top level gives way to every sweep and argument that sets the key.
                self.text = format!("{}\n{}", default.line, self.normalised().text);
            }
        }
        self
    }

    /// Whether its top level sets `key` only to keep an earlier default, which gives rows no new column.
    pub fn keeps_earlier_default(&self, key: &str) -> bool {
        let is_written = |line| self.text.lines().take(EARLIER_DEFAULTS.len()).any(|own| own == line);
        EARLIER_DEFAULTS.iter().any(|default| default.key == key && is_written(default.line))
    }
}
