//! The identity of a trial, under which its outcome is stored.

use std::array::TryFromSliceError;
use std::fmt;

use sha2::{Digest, Sha256};

use crate::cell::PARAMETERS;
use crate::cell::parameter::{Keyed, USER_PREFIX};
use crate::trial::Trial;

const VERSION_LINE: &str = "latentsweep trial 1\n";

/// A SHA-256 of everything that decides a trial's outcome.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub [u8; 32]);

impl Trial {
    /// Trials that differ only in their budget have the same key.
    pub fn key(&self) -> Key {
        Key(Sha256::digest(self.key_text()).into())
    }

    fn key_text(&self) -> String {
        let (cell, defaults) = (&self.cell, self.cell.defaults());
        let mut lines = vec![("seed", self.seed.to_string())];
        lines.extend(PARAMETERS.iter().filter(|parameter| parameter.applies_to(cell.trainer)).filter_map(
            |parameter| {
                let value = match parameter.keyed {
                    Keyed::Always => parameter.value(cell).to_string(),
                    Keyed::UnlessDefault => parameter.non_default_value(cell, &defaults)?.to_string(),
                    Keyed::By(identity) => identity(cell)?,
                    Keyed::Never => return None,
                };
                Some((parameter.path, value))
            },
        ));
        lines.sort_unstable();
        let mut text = String::with_capacity(256);
        text.push_str(VERSION_LINE);
        text.extend(lines.iter().flat_map(|(name, value)| [name, "=", value, "\n"]));
        text.extend(
            cell.params.iter().map(|(name, value)| format!("{USER_PREFIX}{name}={}\n", value.json())),
        );
        text
    }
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
