//! `[FILE] [key=value…]`

use std::path::Path;

use latentsweep_common::{Campaign, Source, parameter_help, printable};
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
    /// A campaign file, settings such as d=90,300 that override it, or both. --help lists the keys
    #[arg(value_name = "FILE|KEY=VALUE")]
    campaign: Vec<String>,
}

pub(crate) struct ReadCampaign {
    pub(crate) source: Source,
    pub(crate) campaign: Campaign,
    pub(crate) files: CommandFiles,
}

impl CampaignArgs {
    /// A campaign to train. `nameless` is the name if there is neither a file nor a `name=`.
    /// `target` is asked for its datasets only if the campaign names one.
    pub(crate) async fn read(&self, nameless: Option<&str>, target: &Target) -> Result<ReadCampaign> {
        if self.campaign.is_empty() {
            return Err(Exit::bad_input("give a campaign file, or settings such as d=90,300 delta=0.2"));
        }
        let (mut source, mut files) = (self.source(nameless)?, CommandFiles::default());
        let campaign = match checked(&source) {
            // Only a first reading says which datasets and files the campaign needs.
            Err(Exit::BadCampaign(error)) => {
                if error.names_unknown_dataset() {
                    source.datasets = target.catalog().await?;
                }
                files = CommandFiles::pack(error.wanted_files(), self.files().first().map(Path::new))?;
                source.datasets.extend(files.ids());
                checked(&source)
            }
            parsed => parsed,
        }?;
        threshold_warning(&campaign).inspect(|warning| notice(warning));
        Ok(ReadCampaign { source, campaign, files })
    }

    /// As [`Self::read`], but no arguments mean the defaults, and thresholds are not checked.
    pub(crate) fn parse(&self, nameless: Option<&str>) -> Result<(Source, Campaign)> {
        let source = self.source(nameless)?;
        match checked(&source) {
            Err(Exit::BadCampaign(error))
                if error.names_unknown_dataset() || !error.wanted_files().is_empty() =>
            {
                Err(Exit::bad_input(
                    "this command is for the paper's data models, and takes no `dataset` or [command]",
                ))
            }
            parsed => Ok((source, parsed?)),
        }
    }

    fn files(&self) -> Vec<&String> {
        self.campaign
            .iter()
            .filter(|argument| !argument.contains('=') || Path::new(argument).is_file())
            .collect()
    }

    fn source(&self, nameless: Option<&str>) -> Result<Source> {
        let files = self.files();
        let mut source = Source {
            default_name: nameless.map(str::to_owned),
            overrides: self.campaign.iter().filter(|argument| !files.contains(argument)).cloned().collect(),
            ..Source::default()
        };
        match files[..] {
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
        Ok(source)
    }
}

fn checked(source: &Source) -> Result<Campaign> {
    let campaign = Campaign::parse(source).map_err(Exit::BadCampaign)?;
    campaign.warnings().inspect(|warnings| notice(warnings));
    Ok(campaign)
}
