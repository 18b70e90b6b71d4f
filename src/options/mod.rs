//! Groups of arguments that several commands share, and what they turn into.

mod access;
mod campaign;
mod network_store;
mod policy;
mod rows;
mod style;
mod target;
mod time_limit;
mod training;

use std::{fs::File, io::Read, path::Path, time::Duration};

use latentsweep_common::decode_text;

pub(crate) use self::{
    access::{ListenArgs, TokenArgs},
    campaign::{CampaignArgs, ReadCampaign},
    network_store::refuse_network_store,
    policy::PolicyArgs,
    rows::RowArgs,
    style::StyleArgs,
    target::{ConnectArgs, StoreArgs, Target, TargetArgs, open_store, parse_store},
    time_limit::time_limit,
    training::TrainingArgs,
};
use crate::exit::{Exit, Result};

const MAX_SECONDS: f64 = 1e8;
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
        Ok(size) if size <= MAX_FILE_BYTES => decode_text(&bytes).map_err(Exit::bad_input),
        Ok(_) => Err(Exit::BadInput(format!("{}: the file must be at most 1 MiB", path.display()))),
        Err(error) => Err(Exit::BadInput(format!("cannot read {}: {error}", path.display()))),
    }
}

pub(crate) fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    seconds
        .map(|seconds: f64| Duration::from_secs_f64(seconds.abs()))
        .ok_or(format!("expected seconds, from 0 to {MAX_SECONDS}"))
}

fn at_least_a_second(text: &str) -> std::result::Result<Duration, String> {
    let duration = seconds(text).ok().filter(|duration| duration.as_secs() >= 1);
    duration.ok_or(format!("expected seconds, from 1 to {MAX_SECONDS}"))
}

fn bytes(text: &str) -> std::result::Result<bytesize::ByteSize, String> {
    let size = text.parse::<bytesize::ByteSize>().ok().filter(|size| size.0 >= 1000);
    size.ok_or("expected a size of at least 1kB, such as 512MiB or 2GB".into())
}

/// Splits a list of values at the commas outside brackets.
pub(crate) fn split_values(values: &str) -> Vec<String> {
    let mut depth = 0_isize;
    let is_separator = |character| {
        depth += isize::from("([{".contains(character)) - isize::from(")]}".contains(character));
        character == ',' && depth == 0
    };
    values.split(is_separator).map(str::to_owned).collect()
}
