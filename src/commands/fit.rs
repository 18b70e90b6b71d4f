//! `fit`: how the samples, or a metric, grow along an axis.

use latentsweep_common::LOSS;
use latentsweep_report::{Format, fit_rows};
use latentsweep_statistics::{Findings, FitChoice};

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    options::{FormatArgs, SelectionArgs, Target, TargetArgs},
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
    /// Fit this final metric, such as `loss`, in place of the samples
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
}

/// What `fit`, `compare`, `law` and `boundary` all take.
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

pub(crate) async fn execute(Args { question, along, from, to, metric }: Args) -> Result {
    if from.zip(to).is_some_and(|(from, to)| from >= to) {
        return Err(Exit::bad_input("--from must be less than --to"));
    }
    let findings = question.findings(metric.as_deref()).await?;
    let choice = FitChoice { along, from, to, metric };
    let fits = choice.fits(&findings).map_err(Exit::bad_input)?;
    console::print(fit_rows(&findings.campaign, &fits, question.format()?))
}

impl Question {
    pub(super) async fn findings(&self, metric: Option<&str>) -> Result<Findings> {
        let target = self.target.target()?;
        let mut findings = target.findings(&self.name).await?;
        findings.select(self.selection.selection()).map_err(Exit::bad_input)?;
        add_metric(&mut findings, metric, &target).await?;
        if findings.numerics.len() > 1 {
            notice(&format!("note: these trials mix numerics {:?}", findings.numerics));
        }
        if metric.is_none() && findings.campaign.uses_datasets() && findings.campaign.has_thresholds() {
            notice("note: cells on real data are left out, since they have no threshold to reach");
        }
        Ok(findings)
    }

    pub(super) fn format(&self) -> Result<Format> {
        self.format.format()
    }
}

/// Fetches what it takes to read `metric` from the findings. The final loss of a built-in trial is in its curve.
pub(super) async fn add_metric(findings: &mut Findings, metric: Option<&str>, target: &Target) -> Result {
    if metric == Some(LOSS) {
        findings.add_losses(&target.curves(&findings.losses_wanted(), None).await?);
    }
    Ok(())
}

pub(super) fn finite(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}
