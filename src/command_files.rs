//! The code and data of a campaign's commands: packing them, storing them, and saying how they changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use latentsweep_command::{Archive, Bundle, BundleError, Changes, Project, Strays};
use latentsweep_common::{Campaign, Catalog, Command, WantedFiles, printable};
use latentsweep_coordinator::Client;

use crate::{
    console::notice,
    exit::{Exit, Result},
    options::Target,
};

/// By the name of each command's files in a campaign's source.
#[derive(Default)]
pub(crate) struct CommandFiles(BTreeMap<String, Packed>);

struct Packed {
    project: Project,
    bundle: Arc<Bundle>,
    /// As [`Bundle::other_archives`] gives them.
    others: [Option<Archive>; 2],
}

impl CommandFiles {
    /// Files are found beside the campaign `file`, or in the working folder if it is a pipe or there is none.
    pub(crate) fn pack(
        wanted: &[WantedFiles],
        file: Option<&Path>,
        params: &BTreeSet<String>,
    ) -> Result<Self> {
        let file = file.filter(|file| file.is_file() && !file.starts_with("/dev"));
        let folder = file.and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
        let campaign_file = file.and_then(|file| file.canonicalize().ok());
        // With these, `files = ["*"]` would make every run, or every change of the grid, look like new code.
        let is_left_out = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("latentsweep.db")
                || campaign_file.is_some() && path.canonicalize().ok() == campaign_file
        };
        let mut commands = BTreeMap::new();
        for wanted in wanted {
            let opened =
                Project::open(folder.unwrap_or(Path::new(".")), wanted.clone(), params.clone(), &is_left_out);
            let mut project = opened.map_err(refusal)?;
            let bundle = project.pack().map_err(refusal)?;
            if bundle.files.is_empty() && bundle.inputs().is_empty() && wanted.patterns.is_none() {
                notice(
                    "warning: `run` names no file beside the campaign, so a change to the program would go \
                     unnoticed and old outcomes be reused; list its code under `files`, or write files = []",
                );
            }
            let packed = Packed { project, others: bundle.other_archives(), bundle: bundle.into() };
            commands.insert(wanted.name.clone(), packed);
        }
        Ok(Self(commands))
    }

    pub(crate) fn ids(&self) -> Catalog {
        self.archives().map(|(name, archive)| (name, archive.id())).collect()
    }

    pub(crate) fn of(&self, command: &Command) -> Option<Arc<Bundle>> {
        self.0.values().find(|packed| packed.is_of(command)).map(|packed| Arc::clone(&packed.bundle))
    }

    /// Whether it was packed here, and no trial of it has been watched.
    pub(crate) fn is_unknown(&self, command: &Command) -> bool {
        self.0.values().any(|packed| packed.is_of(command) && packed.project.is_unknown())
    }

    /// Remembers what the trials of each command touched, and packs again with that.
    pub(crate) fn learn(&mut self, lessons: &[(Arc<Command>, Strays)]) -> Result {
        for packed in self.0.values_mut() {
            let own = lessons.iter().filter(|(command, _)| packed.is_of(command));
            let Some(strays) = own.map(|(_, strays)| strays.clone()).reduce(Strays::and) else { continue };
            let news = (!strays.is_empty()).then(|| strays.summary());
            packed.project.learn(strays).map_err(|error| Exit::Unfinished(printable(&error.to_string())))?;
            if let Some(news) = news {
                notice(&format!("{news}; starting over with that in each trial's key"));
                let bundle = packed.project.pack().map_err(refusal)?;
                (packed.others, packed.bundle) = (bundle.other_archives(), bundle.into());
            }
        }
        Ok(())
    }

    /// A campaign can be submitted once the store holds its files.
    pub(crate) async fn upload(&self, client: &mut Client) -> Result {
        for (_, archive) in self.archives() {
            client.put_dataset(None, archive.id(), archive.bytes().to_vec()).await?;
        }
        Ok(())
    }

    /// How the code and data differ from those with which the campaign was last submitted, if it was.
    pub(crate) async fn changes(&self, campaign: &Campaign, target: &Target) -> Result<Changes> {
        let mut changes = BTreeMap::new();
        if self.0.is_empty() {
            return Ok(changes);
        }
        let stored = match target.submission(campaign.name()).await {
            // There is no such campaign yet, or no store.
            Err(Exit::BadInput(_)) => return Ok(changes),
            found => found?.datasets,
        };
        for (name, packed) in &self.0 {
            if let [Some(files), inputs, _] = Command::parts(name).map(|part| stored.get(&part).copied()) {
                let old =
                    Bundle::fetch([Some(files), inputs, None], |id| target.dataset(id), Exit::unfinished)
                        .await?;
                changes.extend(packed.bundle.changes_from(&old));
            }
        }
        Ok(changes)
    }

    fn archives(&self) -> impl Iterator<Item = (String, &Archive)> {
        self.0.iter().flat_map(|(name, packed)| {
            let parts = Command::parts(name).into_iter().zip(packed.archives());
            parts.filter_map(|(name, archive)| Some((name, archive?)))
        })
    }
}

impl Packed {
    fn archives(&self) -> [Option<&Archive>; 3] {
        [Some(&self.bundle.files), self.others[0].as_ref(), self.others[1].as_ref()]
    }

    fn is_of(&self, command: &Command) -> bool {
        self.project.runs(&command.run) && self.archives().map(|it| it.map(Archive::id)) == command.archives()
    }
}

fn refusal(error: BundleError) -> Exit {
    Exit::BadInput(printable(&error.to_string()))
}

pub(crate) async fn download(target: &Target, command: &Command) -> Result<Bundle> {
    Bundle::fetch(command.archives(), |id| target.dataset(id), Exit::unfinished).await
}
