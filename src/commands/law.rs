//! `law`: a formula fitted to a metric, and what it says beyond the data.

use latentsweep_common::LOSS;
use latentsweep_report::law_rows;
use latentsweep_statistics::LawChoice;

use super::fit::{Question, finite};
use crate::{
    console,
    exit::{Exit, Result},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    question: Question,
    /// The law, as in 'E + A/N^a + B/D^b'. Names that are no keys or metrics are fitted
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// The final metric that it describes
    #[arg(long, value_name = "NAME", default_value = LOSS)]
    metric: String,
    /// Find the value of this key at which the metric has the value in --at
    #[arg(long, value_name = "KEY", requires = "at")]
    solve: Option<String>,
    /// The values of the law's other keys, and of the metric. Without --solve, predict the metric there
    #[arg(long, value_name = "KEY=X,KEY=X…", value_delimiter = ',', value_parser = setting)]
    at: Vec<(String, f64)>,
}

pub(crate) async fn execute(Args { question, formula, metric, solve, at }: Args) -> Result {
    let findings = question.findings(Some(&metric)).await?;
    let laws = LawChoice { formula, metric, solve, at }.laws(&findings).map_err(Exit::bad_input)?;
    console::print(law_rows(&findings.campaign, &laws, question.format()?))
}

fn setting(text: &str) -> std::result::Result<(String, f64), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected a key and a number, such as N=1e9")?;
    Ok((key.trim().to_owned(), finite(value.trim())?))
}
