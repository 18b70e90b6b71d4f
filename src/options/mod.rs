//! Groups of arguments that several commands share, and what they turn into.

mod access;
mod campaign;
mod network_store;
mod policy;
mod rows;
mod selection;
mod style;
mod target;
mod time_limit;
mod token;
mod training;

use std::{fs::File, io::Read, path::Path, time::Duration};

use latentsweep_common::{decode_text, parse_duration};

pub(crate) use self::{
    access::ListenArgs,
    campaign::{CampaignArgs, ReadCampaign},
    network_store::refuse_network_store,
    policy::PolicyArgs,
    rows::{FormatArgs, RowArgs},
    selection::{SelectionArgs, filter},
    style::StyleArgs,
    target::{ConnectArgs, StoreArgs, Target, TargetArgs, open_store, parse_store},
    time_limit::time_limit,
    training::TrainingArgs,
};
use crate::exit::{Exit, Result};

const MAX_FILE_BYTES: usize = 1 << 20;

/// An empty variable counts as unset, as it does in most templates and shells.
pub(crate) fn variable(name: &str) -> Result<Option<String>> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    value
        .map(|value| value.into_string().map_err(|_| Exit::BadInput(format!("{name} is not valid UTF-8"))))
        .transpose()
}

/// The text of a file of at most 1 MiB. No more than that is read of a larger one.
fn read_small(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    match read {
        Ok(size) if size <= MAX_FILE_BYTES => Ok(decode_text(&bytes)),
        Ok(_) => Err(Exit::BadInput(format!("{}: the file must be at most 1 MiB", path.display()))),
        Err(error) => Err(Exit::BadInput(format!("cannot read {}: {error}", path.display()))),
    }
}

pub(crate) fn seconds(text: &str) -> std::result::Result<Duration, String> {
    parse_duration(text).map_err(|reason| format!("it {reason}"))
}

fn at_least_a_second(text: &str) -> std::result::Result<Duration, String> {
    let duration = seconds(text)?;
    if duration.as_secs() >= 1 { Ok(duration) } else { Err("it must be at least 1 second".into()) }
}

fn bytes(text: &str) -> std::result::Result<bytesize::ByteSize, String> {
    let size = text.parse::<bytesize::ByteSize>().ok().filter(|size| size.0 >= 1000);
    size.ok_or("expected a size of at least 1kB, such as 512MiB or 2GB".into())
}
