//! `export`: a campaign as a folder that someone else can read, and run again.

use std::{collections::BTreeSet, path::PathBuf};

use latentsweep_command::Archive;
use latentsweep_common::{Record, Sweep, some_of};
use latentsweep_report::{Format, RowRequest};
use latentsweep_statistics::Findings;

use super::results;
use crate::{
    command_files::download,
    console::notice,
    exit::{Exit, Result},
    new_folder::Folder,
    options::{Target, TargetArgs},
    records::each_record,
};

pub(crate) const CAMPAIGN_FILE: &str = "campaign.toml";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    /// A new or empty folder. In it, `run campaign.toml` gives the rows again
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

/// What it takes to run a campaign again.
pub(crate) struct Rerun {
    pub(crate) campaign: String,
    pub(crate) code: Vec<Archive>,
    /// The hash and the name of each dataset and input, none of which is copied.
    data: BTreeSet<(String, String)>,
}

pub(crate) async fn execute(Args { name, out, target }: Args) -> Result {
    let target = target.target()?;
    let findings = target.findings(&name).await?;
    let (rerun, folder) = (Rerun::of(&findings, &target).await?, Folder::create(&out)?);
    let unpacked = rerun.code.iter().try_for_each(|archive| archive.unpack(&out));
    unpacked.map_err(|error| Exit::Unfinished(format!("cannot write {}: {error}", out.display())))?;
    folder.write(CAMPAIGN_FILE, rerun.campaign.as_bytes())?;
    for (file, trials) in [("exported/cells.csv", false), ("exported/trials.csv", true)] {
        let request = RowRequest { format: Format::Csv, trials, ..RowRequest::default() };
        let mut rows = Vec::new();
        let gather = async |mut results: latentsweep_coordinator::Results| {
            while let Some(chunk) = results.recv().await {
                rows.extend(chunk?.data);
            }
            Ok(())
        };
        results::read(&target, &name, request, gather).await?;
        folder.write(file, &rows)?;
    }

    let mut versions = BTreeSet::from([format!("latentsweep=={}\n", env!("CARGO_PKG_VERSION"))]);
    let note = async |record: Record| {
        let environment = record.attachments.environment;
        versions.extend(environment.iter().map(|(name, version)| format!("{name}=={version}\n")));
        Ok(())
    };
    each_record(&target, &findings, note).await?;
    folder.write("exported/versions.txt", String::from_iter(versions).as_bytes())?;
    if !rerun.data.is_empty() {
        let lines: String = rerun.data.iter().map(|(name, hash)| format!("{hash}  {name}\n")).collect();
        folder.write("exported/data.txt", lines.as_bytes())?;
        notice(&format!(
            "its data is not copied; whoever runs it needs {}",
            some_of(rerun.data.iter().map(|it| &it.0))
        ));
    }
    notice(&format!(
        "wrote {}; there, `latentsweep run {CAMPAIGN_FILE}` gives the rows again",
        out.display()
    ));
    Ok(())
}

impl Rerun {
    pub(crate) async fn of(findings: &Findings, target: &Target) -> Result<Self> {
        let campaign = &findings.campaign;
        let quote = if campaign.name().contains('"') { '\'' } else { '"' };
        let named = findings.source.clone().overridden(&[format!("name={quote}{}{quote}", campaign.name())]);
        let datasets = campaign.datasets().iter().filter(|(_, id)| !id.is_archive());
        let mut rerun = Self {
            campaign: named
                .as_file()
                .ok_or_else(|| Exit::unfinished("the stored campaign is not valid TOML"))?,
            code: Vec::new(),
            data: datasets.map(|(name, id)| (name.clone(), id.hash())).collect(),
        };
        for command in BTreeSet::from_iter(campaign.sweeps().iter().flat_map(Sweep::commands)) {
            let bundle = download(target, &command).await?;
            rerun.data.extend(bundle.inputs().clone());
            rerun.code.extend(bundle.into_project());
        }
        Ok(rerun)
    }
}
