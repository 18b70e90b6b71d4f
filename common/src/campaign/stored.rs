//! A campaign as a store keeps it and a scheduler is given it.

use super::source::Source;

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
