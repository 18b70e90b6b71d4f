//! `fit`: how the samples grow along an axis.

use latentsweep_report::{Format, fit_rows};
use latentsweep_statistics::{Findings, FitChoice};

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    options::{FormatArgs, SelectionArgs, TargetArgs},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    question: Question,
    /// Fit along this key only, or along `v_sum` or a formula [default: every numeric axis]
    #[arg(long, value_name = "KEY")]
    along: Option<String>,
    /// Leave out the cells where that key is less than this
    #[arg(long, value_name = "X", requires = "along", value_parser = finite)]
    from: Option<f64>,
    /// Leave out the cells where that key is more than this
    #[arg(long, value_name = "X", requires = "along", value_parser = finite)]
    to: Option<f64>,
}

/// What `fit`, `compare` and `boundary` all take.
#[derive(clap::Args)]
pub(super) struct Question {
    /// The campaign
    name: String,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(Args { question, along, from, to }: Args) -> Result {
    if from.zip(to).is_some_and(|(from, to)| from >= to) {
        return Err(Exit::bad_input("--from must be less than --to"));
    }
    let findings = question.findings().await?;
    let choice = FitChoice { along, from, to };
    let fits = choice.fits(&findings).map_err(Exit::bad_input)?;
    console::print(fit_rows(&findings.campaign, &fits, question.format()?))
}

impl Question {
    pub(super) async fn findings(&self) -> Result<Findings> {
        let mut findings = self.target.target()?.findings(&self.name).await?;
        findings.select(self.selection.selection()).map_err(Exit::bad_input)?;
        if findings.numerics.len() > 1 {
            notice(&format!("note: these trials mix numerics {:?}", findings.numerics));
        }
        if findings.campaign.uses_datasets() && findings.campaign.has_thresholds() {
            notice("note: cells on real data are left out, since they have no threshold to reach");
        }
        Ok(findings)
    }

    pub(super) fn format(&self) -> Result<Format> {
        self.format.format()
    }
}

fn finite(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}
