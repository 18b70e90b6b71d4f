//! `[FILE] [key=value…]`

use std::path::Path;

use latentsweep_analysis::threshold_warning;
use latentsweep_common::{Campaign, Source, decode_campaign_file, parameter_help, printable};

use super::{Target, read_small};
use crate::{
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

impl CampaignArgs {
    /// A campaign to train. `nameless` is the name if there is neither a file nor a `name=`.
    /// `target` is asked for its datasets only if the campaign names one.
    pub(crate) async fn read(&self, nameless: Option<&str>, target: &Target) -> Result<(Source, Campaign)> {
        if self.campaign.is_empty() {
            return Err(Exit::bad_input("give a campaign file, or settings such as d=90,300 delta=0.2"));
        }
        let mut source = self.source(nameless)?;
        let campaign = match checked(&source) {
            Err(Exit::BadCampaign(error)) if error.names_unknown_dataset() => {
                source.datasets = target.catalog().await?;
                checked(&source)
            }
            parsed => parsed,
        }?;
        threshold_warning(&campaign).inspect(|warning| notice(warning));
        Ok((source, campaign))
    }

    /// As [`Self::read`], but no arguments mean the defaults, and thresholds are not checked.
    pub(crate) fn parse(&self, nameless: Option<&str>) -> Result<(Source, Campaign)> {
        let source = self.source(nameless)?;
        match checked(&source) {
            Err(Exit::BadCampaign(error)) if error.names_unknown_dataset() => {
                Err(Exit::bad_input("this command is for the paper's data models, and takes no `dataset`"))
            }
            parsed => Ok((source, parsed?)),
        }
    }

    fn source(&self, nameless: Option<&str>) -> Result<Source> {
        let is_file = |argument: &&String| !argument.contains('=') || Path::new(argument).is_file();
        let (files, overrides): (Vec<_>, Vec<_>) = self.campaign.iter().partition(is_file);
        let mut source = Source {
            default_name: nameless.map(str::to_owned),
            overrides: overrides.into_iter().cloned().collect(),
            ..Source::default()
        };
        match files[..] {
            [] => {}
            [file] => {
                let path = Path::new(file);
                source.file_name = printable(file);
                source.default_name = path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
                source.text = decode_campaign_file(&read_small(path)?)
                    .map_err(|error| Exit::BadInput(format!("{}: {error}", source.file_name)))?;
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
