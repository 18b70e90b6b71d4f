//! The identity of a trial, under which its outcome is stored.

use std::array::TryFromSliceError;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use sha2::{Digest, Sha256};

use crate::cell::parameter::{Keyed, Parameter, USER_PREFIX};
use crate::cell::{Cell, PARAMETERS};
use crate::trial::Trial;

const VERSION_LINE: &str = "latentsweep trial 1\n";

/// A SHA-256 of everything that decides a trial's outcome.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(pub [u8; 32]);

impl Key {
    /// Its first bytes as a number, which nearly always tells it from another key.
    pub fn start(&self) -> u64 {
        u64::from_be_bytes(self.0.as_chunks().0[0])
    }
}

/// In the order of their bytes. Schedulers search for keys so often that the shortcut matters.
impl Ord for Key {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.start().cmp(&other.start()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Key {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.start());
    }
}

impl Trial {
    /// Trials that differ only in their budget have the same key.
    pub fn key(&self) -> Key {
        keys_of(&self.cell)(self.seed)
    }
}

/// Gives the key of each seed of `cell`, whose parameters it spells only once.
pub fn keys_of(cell: &Cell) -> impl Fn(u64) -> Key + use<> {
    let defaults = cell.defaults();
    let line = |parameter: &Parameter| {
        let value = match parameter.keyed {
            Keyed::Always => parameter.value(cell).to_string(),
            Keyed::UnlessDefault => parameter.non_default_value(cell, &defaults)?.to_string(),
            Keyed::By(identity) => identity(cell)?,
            Keyed::Never => return None,
        };
        Some((parameter.path, value))
    };
    let applying = PARAMETERS.iter().filter(|parameter| parameter.applies_to(cell.trainer));
    let mut lines: Vec<_> = applying.filter_map(line).collect();
    lines.sort_unstable();
    let spelt = |lines: &[(&str, String)]| -> String {
        lines.iter().flat_map(|(name, value)| [name, "=", value, "\n"]).collect()
    };
    let (before, after) = lines.split_at(lines.partition_point(|(name, _)| *name < "seed"));
    let start = Sha256::new_with_prefix(VERSION_LINE).chain_update(spelt(before));
    let mut end = spelt(after);
    end.extend(cell.params.iter().map(|(name, value)| format!("{USER_PREFIX}{name}={}\n", value.json())));
    move |seed| Key(start.clone().chain_update(format!("seed={seed}\n")).chain_update(&end).finalize().into())
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TryFrom<&[u8]> for Key {
    type Error = TryFromSliceError;

    fn try_from(bytes: &[u8]) -> Result<Self, Self::Error> {
        bytes.try_into().map(Self)
    }
}
