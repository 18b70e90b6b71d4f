//! `report`: a campaign's figures, tables and methods, as a page and as files for a paper.

use std::path::PathBuf;

use latentsweep_report::{AxisScale, CampaignReport, Choices, report_files};

use crate::{
    exit::{Exit, Result},
    options::{StyleArgs, TargetArgs, split_values},
    report_folder::ReportFolder,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    /// The folder for index.html, the figures and their tables. An earlier report there is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Draw this sweep alone
    #[arg(long, value_name = "NAME")]
    sweep: Option<String>,
    /// The key on the horizontal axis [default: each numeric one in turn]
    #[arg(long, value_name = "KEY", value_parser = key)]
    x: Option<String>,
    /// The key whose values get a colour each, or a row of a heat map
    #[arg(long, value_name = "KEY", value_parser = key)]
    by: Option<String>,
    /// Keep the cells that have one of these values. It may be repeated
    #[arg(long = "where", value_name = "KEY=A,B", value_parser = filter)]
    filters: Vec<(String, Vec<String>)>,
    /// Draw medians even where there are means
    #[arg(long)]
    median: bool,
    /// The scale of the horizontal axis [default: by the values]
    #[arg(long, value_enum, value_name = "SCALE")]
    x_scale: Option<ScaleName>,
    /// The scale of the samples or the accuracy [default: by the values]
    #[arg(long, value_enum, value_name = "SCALE")]
    y_scale: Option<ScaleName>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    style: StyleArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ScaleName {
    Linear,
    Log,
}

pub(crate) async fn execute(args: Args) -> Result {
    let Args { name, out, sweep, x, by, filters, median, x_scale, y_scale, target, style } = args;
    let [x_scale, y_scale] = [x_scale, y_scale].map(|name| {
        name.map(|name| match name {
            ScaleName::Linear => AxisScale::Linear,
            ScaleName::Log => AxisScale::Log,
        })
    });
    let choices = Choices { sweep, x, by, filters, prefers_median: median, x_scale, y_scale };
    let (style, target) = (style.style()?, target.target()?);
    let findings = target.findings(&name).await?;
    let curves = target.curves(&CampaignReport::curves_wanted(&findings, &choices)).await?;
    let files = report_files(&findings, &curves, &choices, &style).map_err(Exit::bad_input)?;
    ReportFolder::create(out)?.fill(&files)
}

/// Keys are read in any case, as in a campaign file.
fn key(text: &str) -> std::result::Result<String, std::convert::Infallible> {
    Ok(text.trim().to_lowercase())
}

fn filter(text: &str) -> std::result::Result<(String, Vec<String>), String> {
    let (name, values) = text.split_once('=').ok_or("expected a key and its values, such as d=300,600")?;
    let Ok(name) = key(name);
    Ok((name, split_values(values)))
}
