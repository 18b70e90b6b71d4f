//! `log` and `show`: what was submitted, and when.

use std::iter::once;

use latentsweep_store::PastSubmission;
use serde_json::{Value, json};

use crate::{
    console::{self, SummaryFormat},
    exit::{Exit, Result},
    options::TargetArgs,
};

#[derive(clap::Args)]
pub(crate) struct LogArgs {
    /// The campaign [default: all]
    name: Option<String>,
    #[command(flatten)]
    target: TargetArgs,
    #[arg(long, value_enum, ignore_case = true, default_value_t, help = "How to print the list")]
    format: SummaryFormat,
}

#[derive(clap::Args)]
pub(crate) struct ShowArgs {
    /// The campaign, or one of its submissions as `log` names it
    #[arg(value_name = "NAME[@N]")]
    name: String,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn log(args: LogArgs) -> Result {
    let history = args.target.target()?.history(args.name.as_deref()).await?;
    if args.format == SummaryFormat::Json {
        return console::print_json(&history.iter().map(as_json).collect());
    }
    let rows = history.iter().map(|past| {
        format!("{}\t{}\t{}", past.label(), past.date().as_deref().unwrap_or("-"), past.arguments())
    });
    console::print_table(once("submission\tdate\tgiven".to_owned()).chain(rows))
}

fn as_json(past: &PastSubmission) -> Value {
    json!({
        "name": past.name,
        "number": past.number,
        "date": past.date(),
        "file": past.source.as_ref().map(|source| &source.file_name),
        "settings": past.source.as_ref().map(|source| &source.overrides),
        "given": past.arguments(),
    })
}

pub(crate) async fn show(args: ShowArgs) -> Result {
    let file = args.target.target()?.submission(&args.name).await?.as_file();
    console::print(file.ok_or_else(|| Exit::BadInput(format!("{:?} no longer parses", args.name)))?)
}
