//! `[FILE|NAME] [key=value…]`

use std::{path::Path, sync::Arc};

use latentsweep_command::Strays;
use latentsweep_common::{Campaign, Command, Source, parameter_help, printable};
use latentsweep_statistics::threshold_warning;

use super::{Target, read_small};
use crate::{
    command_files::CommandFiles,
    console::notice,
    exit::{Exit, Result},
};

#[derive(clap::Args)]
#[command(after_long_help = format!("Keys:\n{}", parameter_help()))]
pub(crate) struct CampaignArgs {
    /// A campaign file or a stored campaign's name, settings such as d=90,300 that override it, or both. --help lists the keys
    #[arg(value_name = "FILE|NAME|KEY=VALUE")]
    campaign: Vec<String>,
}

pub(crate) struct ReadCampaign {
    pub(crate) source: Source,
    pub(crate) campaign: Campaign,
    pub(crate) files: CommandFiles,
    /// The `NAME` or `NAME@N` by which it was asked for, if it comes from a store or a coordinator.
    pub(crate) stored_as: Option<String>,
}

impl ReadCampaign {
    /// Takes in what trials of its commands touched, which changes their keys.
    pub(crate) fn learn(&mut self, lessons: &[(Arc<Command>, Strays)]) -> Result {
        self.files.learn(lessons)?;
        if lessons.iter().any(|(_, strays)| !strays.is_empty()) {
            self.source.datasets.retain(|_, id| !id.is_archive());
            self.source.datasets.extend(self.files.ids());
            self.campaign = Campaign::parse(&self.source).map_err(Exit::BadCampaign)?;
        }
        Ok(())
    }

    /// Anyone who can write to a store can put a command there, so running one takes a flag.
    pub(crate) fn check_trust(&self, allows_commands: bool) -> Result {
        if let Some(name) = &self.stored_as
            && self.campaign.has_commands()
            && !allows_commands
        {
            return Err(Exit::BadInput(format!(
                "the stored campaign {name:?} runs a program; `show {name}` prints which, and --allow-commands lets it run"
            )));
        }
        Ok(())
    }
}

impl CampaignArgs {
    /// A campaign to train. `nameless` is the name if there is neither a file nor a `name=`.
    /// `target` is asked for its datasets only if the campaign names one.
    pub(crate) async fn read(&self, nameless: Option<&str>, target: &Target) -> Result<ReadCampaign> {
        if self.campaign.is_empty() {
            return Err(Exit::bad_input("give a campaign file, or settings such as d=90,300 delta=0.2"));
        }
        let read = self.read_with(nameless, || Ok(target.clone()), &[]).await?;
        threshold_warning(&read.campaign).inspect(|warning| notice(warning));
        Ok(read)
    }

    /// As [`Self::read`], with `more` settings in place of any that they contradict. Thresholds are not checked,
    /// and `target` is called only if the campaign or a dataset is stored.
    pub(crate) async fn read_with(
        &self,
        nameless: Option<&str>,
        target: impl Fn() -> Result<Target>,
        more: &[String],
    ) -> Result<ReadCampaign> {
        let stored_as = self.stored_name().cloned();
        let mut source = match &stored_as {
            Some(name) => self.stored(name, &target()?).await?,
            None => self.source(nameless)?,
        };
        if !more.is_empty() {
            source = source.overridden(more);
        }
        let mut files = CommandFiles::default();
        let campaign = match checked(&source) {
            // Only a first reading says which datasets and files the campaign needs.
            Err(Exit::BadCampaign(error)) => {
                if error.names_unknown_dataset() {
                    source.datasets = target()?.catalog().await?.into_iter().chain(source.datasets).collect();
                }
                let file = self.files().first().map(|&file| Path::new(file));
                files = CommandFiles::pack(error.wanted_files(), file, &source.param_texts())?;
                source.datasets.extend(files.ids());
                checked(&source)
            }
            parsed => parsed,
        }?;
        Ok(ReadCampaign { source, campaign, files, stored_as })
    }

    /// A campaign that needs no store. No arguments mean the defaults.
    pub(crate) fn parse(&self) -> Result<Campaign> {
        let refusal = "this command is for the paper's data models, and takes no `dataset` or [command]";
        match checked(&self.source(Some("adhoc"))?) {
            Err(Exit::BadCampaign(error))
                if error.names_unknown_dataset() || !error.wanted_files().is_empty() =>
            {
                Err(Exit::bad_input(refusal))
            }
            parsed => parsed,
        }
    }

    /// Whether the settings give `key` a value.
    pub(crate) fn sets(&self, key: &str) -> bool {
        let mut keys = self.campaign.iter().filter_map(|setting| Some(setting.split_once('=')?.0.trim()));
        keys.any(|given| given.eq_ignore_ascii_case(key))
    }

    /// The argument that names a stored campaign. A file of that name comes first.
    fn stored_name(&self) -> Option<&String> {
        let [name] = self.files()[..] else { return None };
        let path = Path::new(name);
        let is_file =
            name.contains(['/', '\\']) || name.ends_with(".toml") || (path.exists() && !path.is_dir());
        (!is_file).then_some(name)
    }

    /// The stored campaign `name`, with the settings applied.
    async fn stored(&self, name: &str, target: &Target) -> Result<Source> {
        let source = target.submission(name).await.map_err(|error| match error {
            Exit::BadInput(reason) => Exit::BadInput(format!("there is no file {name:?}, and {reason}")),
            error => error,
        })?;
        let settings = self.settings(&source)?;
        Ok(source.overridden(&settings))
    }

    /// With each param in the type that `source` declares.
    fn settings(&self, source: &Source) -> Result<Vec<String>> {
        let settings: Vec<_> = self.campaign.iter().filter(|argument| !is_file(argument)).cloned().collect();
        source.typed(&settings).map_err(Exit::BadInput)
    }

    fn files(&self) -> Vec<&String> {
        self.campaign.iter().filter(|argument| is_file(argument)).collect()
    }

    fn source(&self, nameless: Option<&str>) -> Result<Source> {
        let mut source = Source { default_name: nameless.map(str::to_owned), ..Source::default() };
        match self.files()[..] {
            [] => {}
            [file] => {
                let path = Path::new(file);
                source.file_name = printable(file);
                source.default_name = path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
                source.text = read_small(path)?;
            }
            [first, second, ..] => {
                return Err(Exit::BadInput(format!(
                    "neither {first:?} nor {second:?} is a key=value setting, and a campaign has one file; \
                     write a setting without spaces, as in d=90,300"
                )));
            }
        }
        Ok(Source { overrides: self.settings(&source)?, ..source })
    }
}

fn is_file(argument: &str) -> bool {
    !argument.contains('=') || Path::new(argument).is_file()
}

fn checked(source: &Source) -> Result<Campaign> {
    let campaign = Campaign::parse(source).map_err(Exit::BadCampaign)?;
    campaign.warnings().inspect(|warnings| notice(warnings));
    Ok(campaign)
}
