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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CampaignState {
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

impl Source {
    /// A campaign that was stored under format 2 or earlier, with the defaults of that time written in where today's
    /// would give it other trials.
    #[must_use]
    pub fn with_earlier_defaults(mut self) -> Self {
        let Ok(campaign) = Campaign::parse(&self) else { return self };
        let leaves_out = |sweep: &Sweep, key, [deciding, word]: [&'static str; 2]| {
            let has_word =
                sweep.grid.coordinate(deciding).is_some_and(|at| at.axis.contains(&Value::Word(word)));
            has_word && sweep.grid.coordinate(key).is_none()
        };
        let mut lines = String::new();
        let mut keep = |key, setting, line, has_changed: fn(&Cell) -> bool| {
            let mut sweeps = campaign.sweeps().iter().filter(|sweep| leaves_out(sweep, key, setting));
            if sweeps.any(|sweep| sweep.cells().any(|(_, cell)| has_changed(&cell))) {
                lines += line;
            }
        };
        keep("weight_decay", ["optimizer", "adamw"], "weight_decay = 0\n", |cell| cell.weight_decay != 0.0);
        keep("simulation", ["model", "gaussian"], "simulation = \"direct\"\n", Cell::is_reduced);
        if !lines.is_empty() {
            // The top level gives way to every sweep and argument that sets the key.
            self.text = lines + &self.normalised().text;
        }
        self
    }
}
