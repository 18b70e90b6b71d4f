//! The files of a campaign's commands: packing them, storing them, and saying how they changed.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use latentsweep_command::{Archive, Change};
use latentsweep_common::{Campaign, Catalog, Command, DatasetId, WantedFiles, printable};
use latentsweep_coordinator::Client;

use crate::{
    console::notice,
    exit::{Exit, Result},
    options::Target,
};

/// The archives, by the names under which a campaign's source holds their ids.
#[derive(Default)]
pub(crate) struct CommandFiles(BTreeMap<String, Arc<Archive>>);

impl CommandFiles {
    /// Files are found beside the campaign `file`, or in the working folder if it is a pipe or there is none.
    pub(crate) fn pack(wanted: &[WantedFiles], file: Option<&Path>) -> Result<Self> {
        let file = file.filter(|file| file.is_file() && !file.starts_with("/dev"));
        let folder = file.and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
        let campaign_file = file.and_then(|file| file.canonicalize().ok());
        // With these, `files = ["*"]` would make every run, or every change of the grid, look like new code.
        let is_left_out = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("latentsweep.db")
                || campaign_file.is_some() && path.canonicalize().ok() == campaign_file
        };
        let mut archives = BTreeMap::new();
        for wanted in wanted {
            let archive = Archive::pack(folder.unwrap_or(Path::new(".")), wanted, &is_left_out);
            let archive = archive.map_err(|error| Exit::BadInput(printable(&error.to_string())))?;
            if archive.is_empty() && wanted.patterns.is_none() {
                notice(
                    "warning: `run` names no file beside the campaign, so a change to the program would go \
                     unnoticed and old outcomes be reused; list its code under `files`, or write files = []",
                );
            }
            archives.insert(wanted.name.clone(), Arc::new(archive));
        }
        Ok(Self(archives))
    }

    pub(crate) fn ids(&self) -> Catalog {
        self.0.iter().map(|(name, archive)| (name.clone(), archive.id())).collect()
    }

    pub(crate) fn of(&self, command: &Command) -> Option<Arc<Archive>> {
        self.0.values().find(|archive| archive.id() == command.files).cloned()
    }

    /// A campaign can be submitted once the store holds its files.
    pub(crate) async fn upload(&self, client: &mut Client) -> Result {
        for archive in self.0.values() {
            client.put_dataset(None, archive.id(), archive.bytes().to_vec()).await?;
        }
        Ok(())
    }

    /// How these files differ from those with which the campaign was last submitted, if it was.
    pub(crate) async fn changes(
        &self,
        campaign: &Campaign,
        target: &Target,
    ) -> Result<BTreeMap<String, Change>> {
        let mut changes = BTreeMap::new();
        if self.0.is_empty() {
            return Ok(changes);
        }
        let stored = match target.findings(campaign.name()).await {
            // There is no such campaign yet, or no store.
            Err(Exit::BadInput(_)) => return Ok(changes),
            found => found?.source.datasets,
        };
        for (name, archive) in &self.0 {
            if let Some(&old) = stored.get(name).filter(|&&old| old != archive.id()) {
                changes.extend(archive.changes_from(&download(target, old).await?));
            }
        }
        Ok(changes)
    }
}

pub(crate) async fn download(target: &Target, id: DatasetId) -> Result<Archive> {
    Archive::decode(target.dataset(id).await?, id).map_err(Exit::unfinished)
}
