//! Campaigns, through what a user would type.

mod commands;
mod draws;
mod grids;
mod mistakes;
mod precision;
mod properties;
mod spellings;
mod tasks;
mod trainers;

use latentsweep_common::{Campaign, CampaignError, Cell, Source};

fn parse(text: &str, overrides: &[&str]) -> Result<Campaign, CampaignError> {
    Campaign::parse(&Source {
        datasets: Default::default(),
        file_name: "test.toml".to_owned(),
        default_name: Some("test".to_owned()),
        text: text.to_owned(),
        overrides: overrides.iter().map(ToString::to_string).collect(),
    })
}

fn campaign(text: &str, overrides: &[&str]) -> Campaign {
    parse(text, overrides).expect("a valid campaign")
}

fn report(text: &str, overrides: &[&str]) -> String {
    parse(text, overrides).map(drop).expect_err("an invalid campaign").to_string()
}

/// Something of each cell, in row order.
fn each<T>(campaign: &Campaign, part: impl Fn(Cell) -> T) -> Vec<T> {
    campaign.sweeps().iter().flat_map(|sweep| sweep.cells()).map(|(_, cell)| part(cell)).collect()
}
