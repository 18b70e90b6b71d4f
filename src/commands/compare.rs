//! `compare`: the ratio of the samples that two settings need.

use latentsweep_report::comparison_rows;
use latentsweep_statistics::{ComparisonChoice, Filter};

use super::fit::Question;
use crate::{
    console,
    exit::{Exit, Result},
    options::filter,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    question: Question,
    /// The key that differs, as in `d`, or with its baseline first, as in model=bsc,gaussian
    /// [default: every axis that is not numeric, against its first value]
    #[arg(value_name = "KEY[=BASELINE,VALUE…]")]
    setting: Option<String>,
    /// Compare this final metric, such as `loss`, in place of the samples
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
}

pub(crate) async fn execute(Args { question, setting, metric }: Args) -> Result {
    let (key, values) = match setting.as_deref().map(filter) {
        Some(Ok(Filter { key, values })) => (Some(key), values),
        _ => (setting, Vec::new()),
    };
    let findings = question.findings(metric.as_deref()).await?;
    let choice = ComparisonChoice { key, values, metric };
    let comparisons = choice.comparisons(&findings).map_err(Exit::bad_input)?;
    console::print(comparison_rows(&findings.campaign, &comparisons, question.format()?))
}
