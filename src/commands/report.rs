//! `report`: a campaign's figures, tables and methods, as a page and as files for a paper.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use latentsweep_command::Archive;
use latentsweep_plot::Scale;
use latentsweep_report::{CampaignReport, Choices, MetricCurves, report_files};

use super::export::{CAMPAIGN_FILE, Rerun};
use super::fit::add_metric;
use crate::{
    exit::{Exit, Result},
    options::{SelectionArgs, StyleArgs, TargetArgs},
    report_folder::ReportFolder,
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    /// The folder for index.html, the figures and their tables. An earlier report there is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    selection: SelectionArgs,
    /// The key on the horizontal axis, or `v_sum` or a formula [default: each numeric one in turn]
    #[arg(long, value_name = "KEY")]
    x: Option<String>,
    /// The key whose values get a colour each, or a row of a heat map. `seed` draws a line for each seed
    #[arg(long, value_name = "KEY")]
    by: Option<String>,
    /// Draw and fit this metric alone, with its curves, in place of the samples
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Fit this formula to the loss or --metric, as `law` does, and draw it [default: the campaign's `law`]
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    law: Option<String>,
    /// Draw medians even where there are means
    #[arg(long)]
    median: bool,
    /// The scale of the horizontal axis [default: by the values]
    #[arg(long, value_name = "SCALE", value_parser = scale())]
    x_scale: Option<Scale>,
    /// The scale of the samples or the metric [default: by the values]
    #[arg(long, value_name = "SCALE", value_parser = scale())]
    y_scale: Option<Scale>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    style: StyleArgs,
}

fn scale() -> impl TypedValueParser<Value = Scale> {
    PossibleValuesParser::new(["linear", "log"]).try_map(|name| name.parse::<Scale>())
}

pub(crate) async fn execute(args: Args) -> Result {
    let Args { name, out, selection, x, by, metric, law, median, x_scale, y_scale, target, style } = args;
    let choices = Choices { x, by, prefers_median: median, x_scale, y_scale, metric, law };
    let (style, target) = (style.style()?, target.target()?);
    let mut findings = target.findings(&name).await?;
    findings.select(selection.selection()).map_err(Exit::bad_input)?;
    let campaign = findings.campaign.clone();
    add_metric(&mut findings, choices.metric_of(&campaign), &target).await?;
    let mut curves = MetricCurves::new();
    for (metric, keys) in CampaignReport::curves_wanted(&findings, &choices) {
        curves.insert(metric, target.curves(&keys, metric).await?);
    }
    let mut files = report_files(&findings, &curves, &choices, &style).map_err(Exit::bad_input)?;
    if !findings.campaign.has_commands() {
        return ReportFolder::create(out)?.fill(&files);
    }
    // The page's command runs the program from here.
    let rerun = Rerun::of(&findings, &target).await?;
    let code =
        rerun.code.iter().flat_map(Archive::contents).chain([(CAMPAIGN_FILE, rerun.campaign.as_bytes())]);
    files.extend(code.map(|(path, content)| (format!("code/{path}"), content.to_vec())));
    ReportFolder::create(out.clone())?.fill(&files)?;
    // Only unpacking makes a script executable.
    rerun.code.iter().try_for_each(|archive| archive.unpack(&out.join("code"))).map_err(Exit::unfinished)
}
