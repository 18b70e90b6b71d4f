//! `files`: copies out what a campaign's trials left in their working folders.

use std::{collections::HashSet, path::PathBuf};

use latentsweep_command::stays_inside;
use latentsweep_common::{Record, counted, printable, some_of};
use serde_json::json;

use crate::{
    console::notice,
    exit::{Exit, Result},
    new_folder::Folder,
    options::{SelectionArgs, TargetArgs},
    records::each_record,
};

/// Most file systems allow 255 bytes in a name.
const MAX_NAME_BYTES: usize = 200;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The campaign
    name: String,
    /// A new or empty folder, which gets a folder and a log for each trial, and their list in trials.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) async fn execute(Args { name, out, selection, target }: Args) -> Result {
    let target = target.target()?;
    let mut findings = target.findings(&name).await?;
    findings.select(selection.selection()).map_err(Exit::bad_input)?;
    let (folder, mut taken, mut list, mut count) = (Folder::create(&out)?, HashSet::new(), Vec::new(), 0);
    let copy = async |record: Record| {
        let (own, kept) = (folder_name(&record, &mut taken), &record.attachments);
        for (path, id) in &kept.files {
            if !stays_inside(path) {
                return Err(Exit::Unfinished(format!(
                    "the stored path {path:?} leads out of its trial's folder"
                )));
            }
            let content = match id {
                Some(id) => target.dataset(*id).await?,
                None => Vec::new(),
            };
            folder.write(&format!("{own}/{path}"), &content)?;
            count += 1;
        }
        if !kept.log.is_empty() {
            folder.write(&format!("{own}.log"), format!("{}\n", kept.log).as_bytes())?;
        }
        if !kept.dropped.is_empty() {
            notice(&format!("warning: {} left {}, past the limits", printable(&own), some_of(&kept.dropped)));
        }
        let files: Vec<_> = kept.files.keys().collect();
        list.push(json!({
            "trial": record.trial.label(),
            "folder": own,
            "files": files,
            "dropped": kept.dropped,
            "environment": kept.environment,
        }));
        Ok(())
    };
    each_record(&target, &findings, copy).await?;
    folder.write("trials.json", format!("{:#}\n", json!(list)).as_bytes())?;
    notice(&format!(
        "wrote {} of {} to {}",
        counted(count, "file"),
        counted(list.len() as u64, "trial"),
        out.display()
    ));
    Ok(())
}

/// Such as `d=60,seed=0`. A key's digits tell apart those that would be spelt alike.
fn folder_name(record: &Record, taken: &mut HashSet<String>) -> String {
    let cell = &record.trial.cell;
    let params = cell.params.iter().map(|(name, value)| format!("{name}={},", value.label()));
    let name = format!("{}seed={}", params.collect::<String>(), record.trial.seed);
    let name = name.replace(|c: char| !(c.is_alphanumeric() || "=,.+-_".contains(c)), "_");
    match name.len() <= MAX_NAME_BYTES && taken.insert(name.to_lowercase()) {
        true => name,
        false => format!("{},{:.12}", &name[..name.floor_char_boundary(MAX_NAME_BYTES)], record.trial.key()),
    }
}
