//! `boundary`: where half the seeds reach, along each line of cells.

use latentsweep_report::boundary_rows;
use latentsweep_statistics::{BadChoice, boundaries};

use super::fit::Question;
use crate::{
    console,
    exit::{Exit, Result},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    question: Question,
}

pub(crate) async fn execute(Args { question }: Args) -> Result {
    let findings = question.findings(None).await?;
    let answers: Vec<_> = findings.sweeps.iter().flat_map(boundaries).collect();
    if answers.is_empty() {
        return Err(Exit::bad_input(BadChoice::NoBoundary));
    }
    console::print(boundary_rows(&findings.campaign, &answers, question.format()?))
}
