//! `dataset`: importing, listing, showing and deleting real data.

mod report;

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use latentsweep_common::{DatasetId, Nouns, printable, with_separators};
use latentsweep_coordinator::{Client, find_dataset};
use latentsweep_dataset::{Dataset, Imported, Progress};
use latentsweep_store::Hold;
use serde_json::{Value, json};

use crate::{
    console::{self, SummaryFormat, notice},
    embedded,
    exit::{Exit, Result},
    options::{Target, TargetArgs},
    progress::styled,
};

const GENES_SHOWN: usize = 10;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Read and prepare a table, or the files that a recipe names, and store the result
    Import {
        /// A recipe in TOML; or, with --label, the data itself, such as a CSV, Excel, Parquet or .h5ad file
        file: PathBuf,
        /// Any of a recipe's keys, as in name=wine or ignore=age,batch; see docs/reference/recipes.md
        #[arg(value_name = "KEY=VALUE")]
        settings: Vec<String>,
        /// The column to predict: its heading, or its position from 1 in a table without a header
        #[arg(long, value_name = "COLUMN")]
        label: Option<String>,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// List the datasets
    List {
        #[arg(long, value_enum, ignore_case = true, default_value_t, help = "How to print the list")]
        format: SummaryFormat,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// Show a dataset's examples, features and classes
    Show {
        /// The dataset
        name: String,
        #[arg(long, value_enum, ignore_case = true, default_value_t, help = "How to print it")]
        format: SummaryFormat,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// Draw a dataset's examples and the correlations of its features, and estimate its signal-to-noise ratio
    Report(report::Args),
    /// Forget a dataset's name. `gc` drops its data once no campaign uses it
    Delete {
        /// The dataset
        name: String,
        #[command(flatten)]
        target: TargetArgs,
    },
}

impl Command {
    pub(crate) async fn execute(self) -> Result {
        match self {
            Self::Import { file, mut settings, label, target } => {
                settings.extend(label.map(|label| format!("label={label}")));
                import(&file, &settings, target.target()?).await
            }
            Self::List { format, target } => list(format, &target.existing_target().await?).await,
            Self::Show { name, format, target } => {
                show(&name, format, &target.existing_target().await?).await
            }
            Self::Report(args) => report::execute(args).await,
            Self::Delete { name, target } => {
                let delete = async |mut client: Client| Ok(client.delete_dataset(&name).await?);
                embedded::change(Hold::Shared, target.existing_target().await?, delete).await?;
                notice(&format!("{name}: deleted, and its data stays until `gc`"));
                Ok(())
            }
        }
    }
}

pub(crate) async fn fetch(name: &str, target: &Target) -> Result<(DatasetId, Dataset)> {
    let id = find_dataset(&target.catalog().await?, name)?;
    let encoded = target.dataset(id).await?;
    Ok((id, Dataset::decode(&encoded, id).map_err(|error| Exit::BadInput(format!("{name}: {error}")))?))
}

async fn import(file: &Path, settings: &[String], target: Target) -> Result {
    // First, so that a wrong store or token does not show only after minutes of reading.
    let before = target.catalog().await?;
    let Imported { name, dataset, preparation, summary } = prepare(file, settings)?;
    notice(&summary.to_string());
    let (id, encoded) = dataset.encode(preparation);
    drop(dataset);
    let put = async |mut client: Client| Ok(client.put_dataset(Some(&name), id, encoded).await?);
    embedded::change(Hold::Shared, target, put).await?;
    if before.get(&name).is_some_and(|old| old.sha256 != id.sha256) {
        notice("this replaces other data of that name, which campaigns keep until they are submitted again");
    }
    notice(&format!("{name}: stored {}", id.nouns().sizes(id.cells, id.genes)));
    Ok(())
}

fn prepare(file: &Path, settings: &[String]) -> Result<Imported> {
    let bar = console::progress_bar().map(|bar| styled(bar, "{percent}%"));
    let mut announced = None;
    let mut show = |Progress { stage, done, total }| match &bar {
        Some(bar) => {
            bar.set_length(total);
            bar.set_position(done);
            bar.set_message(stage);
        }
        None if announced.replace(stage) != Some(stage) => notice(&format!("{stage}…")),
        None => {}
    };
    let imported = latentsweep_dataset::import(file, settings, &mut show);
    bar.inspect(|bar| bar.finish_and_clear());
    imported.map_err(Exit::bad_input)
}

async fn list(format: SummaryFormat, target: &Target) -> Result {
    let catalog = target.catalog().await?;
    if format == SummaryFormat::Json {
        return console::print_json(&catalog.iter().map(|(name, id)| summary(name, id)).collect());
    }
    let rows = catalog.iter().map(|(name, id)| {
        let counts = [id.cells, id.genes, id.classes].map(with_separators).join("\t");
        format!("{name}\t{counts}\t{}\t{:.12}", ByteSize(id.bytes), id.hash())
    });
    let has_tables = catalog.values().any(|id| id.nouns() == Nouns::ROWS);
    let Nouns { example, feature } = if has_tables { Nouns::ROWS } else { Nouns::CELLS };
    let header = format!("dataset\t{example}s\t{feature}s\tclasses\tsize\thash");
    console::print_table(std::iter::once(header).chain(rows))
}

async fn show(name: &str, format: SummaryFormat, target: &Target) -> Result {
    let (id, dataset) = fetch(name, target).await?;
    let top_genes = &dataset.feature_names()[..dataset.features().min(GENES_SHOWN)];
    if format == SummaryFormat::Json {
        let mut object = summary(name, &id);
        object["classes"] =
            dataset.classes().iter().map(|class| (class.name.clone(), class.examples)).collect();
        object["top_genes"] = top_genes.into();
        return console::print_json(&object);
    }
    let [cells, train_cells, genes] = [id.cells, id.train_cells, id.genes].map(with_separators);
    let Nouns { example, feature } = id.nouns();
    let lines = [
        format!("dataset\t{name}\nhash\t{}", id.hash()),
        format!("{example}s\t{cells}, of which {train_cells} are for training"),
        format!("{feature}s\t{genes}, led by {}", printable(&top_genes.join(", "))),
        format!("\nclass\t{example}s"),
    ];
    let classes = dataset.classes().iter();
    let classes = classes
        .map(|class| format!("{}\t{}", printable(&class.name), with_separators(class.examples as u64)));
    console::print_table(lines.into_iter().chain(classes))
}

fn summary(name: &str, id: &DatasetId) -> Value {
    let DatasetId { bytes, cells, train_cells, genes, .. } = id;
    json!({ "name": name, "hash": id.hash(), "bytes": bytes, "cells": cells, "train_cells": train_cells, "genes": genes })
}
