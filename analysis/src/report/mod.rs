//! A campaign's figures, and the sentences that go with them.

use latentsweep_common::Key;

use crate::figure::Figure;
use crate::findings::{Curves, Findings};

#[derive(Clone, Debug, Default)]
pub struct Choices {}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadChoice(String);

#[derive(Clone, Debug)]
pub struct Report {
    pub sections: Vec<Section>,
}

/// What is said and shown of one sweep.
#[derive(Clone, Debug)]
pub struct Section {
    pub title: String,
    pub sentences: Vec<String>,
    pub charts: Vec<Chart>,
}

#[derive(Clone, Debug)]
pub struct Chart {
    /// A file stem that is safe on any system, and unique in the report.
    pub name: String,
    pub caption: String,
    pub figure: Figure,
    /// The numbers that it shows.
    pub csv: String,
}

impl Report {
    pub fn curves_wanted(_findings: &Findings, _choices: &Choices) -> Vec<Key> {
        Vec::new()
    }

    pub fn new(findings: &Findings, _curves: &Curves, _choices: &Choices) -> Result<Self, BadChoice> {
        let section = |found: &crate::SweepFindings| {
            let reached: u64 = found.cells.iter().map(|cell| cell.summary(&found.sweep).reached).sum();
            let sentences = vec![format!("{reached} trials reached the threshold.")];
            Section { title: found.sweep.name().to_owned(), sentences, charts: Vec::new() }
        };
        Ok(Self { sections: findings.sweeps.iter().map(section).collect() })
    }
}
