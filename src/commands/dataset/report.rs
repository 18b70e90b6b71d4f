//! `dataset report`: a map of the cells, the correlations of the genes, and the signal-to-noise ratio.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use latentsweep_common::{Nouns, counted};
use latentsweep_report::{DatasetReport, Names};

use crate::{
    console::{self, notice},
    exit::{Exit, Result},
    options::{StyleArgs, TargetArgs},
    report_folder::ReportFolder,
};

const DEFAULT_GENES: usize = 500;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The dataset
    name: String,
    /// The folder for index.html, the figures and their tables. An earlier report there is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many top genes to use [default: 500, or all if there are fewer]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=DatasetReport::MAX_GENES as u64))]
    genes: Option<usize>,
    /// Decides the start of t-SNE, and which cells of a large dataset are used
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    style: StyleArgs,
}

pub(super) async fn execute(Args { name, out, genes, seed, target, style }: Args) -> Result {
    let style = style.style()?;
    let (id, dataset) = super::fetch(&name, &target.existing_target().await?).await?;
    let nouns @ Nouns { example, feature } = id.nouns();
    let genes = genes.unwrap_or(DEFAULT_GENES.min(dataset.features()));
    if genes > dataset.features() {
        return Err(Exit::BadInput(format!(
            "--genes {genes} is beyond the {} of {name}",
            counted(id.genes, feature)
        )));
    }
    let folder = ReportFolder::create(out)?;

    notice(&format!("mapping the {example}s and clustering the {feature}s…"));
    let report = DatasetReport::measure(&dataset, genes, seed);
    let classes = dataset.classes().iter().map(|class| (class.name.as_str(), class.examples)).collect();
    let names = Names { dataset: &name, nouns, genes: dataset.feature_names(), classes };
    folder.fill(&report.files(&names, &style))?;

    let snr = report.snr();
    console::print(format!(
        "SNR {:.2} in the top {}, from {}; {:.2} of the variance lies between the classes\n",
        snr.latent,
        counted(genes, feature),
        counted(snr.factors, "factor"),
        snr.between_classes,
    ))
}
