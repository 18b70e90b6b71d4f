//! The user's own program: what a `[command]` table says, with the files that it ran from.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::text::wording::without_spaces;
use crate::values::dataset::DatasetId;

pub(crate) const MAX_THREADS: u64 = 1024;
pub(crate) const MAX_GPUS: u64 = 64;

/// As text it is one word of JSON.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// The program and its arguments, which no shell reads.
    pub run: Vec<String>,
    /// The archive of its code.
    pub files: DatasetId,
    /// The archive that lists the hashes of its data, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<DatasetId>,
    /// The archive that says where its code and data lay. Store format 2 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<DatasetId>,
    /// Whether one process serves trial after trial, with whatever state that leaves.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reuse: bool,
    /// Stands in for the hash of `files` in a key.
    pub version: Option<String>,
    pub threads: u32,
    pub gpus: u32,
    /// The bytes that a worker sets aside for one trial.
    pub memory: Option<u64>,
    /// Limits a whole trial.
    pub timeout: Option<Duration>,
}

/// The files that a `[command]` table asks for, which only the machine that holds the campaign file can find.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WantedFiles {
    /// The name under which [`Source::datasets`](crate::Source::datasets) must hold their archive.
    pub name: String,
    pub run: Vec<String>,
    /// `None` stands for the files that `run` names.
    pub patterns: Option<Vec<String>>,
    /// The data that it lists, and after a `!` what is not its data.
    pub inputs: Vec<String>,
}

/// The name of the function, if `run` is how the Python package has one trained.
pub fn function_name(run: &[String]) -> Option<&str> {
    match run {
        [_, _, module, name] if module == "latentsweep.function" => Some(name),
        _ => None,
    }
}

impl Command {
    /// The size of the file that the program may save as its checkpoint.
    pub const MAX_CHECKPOINT_BYTES: u64 = 1 << 30;

    /// What decides an outcome. The resources that a trial is given do not.
    pub(crate) fn identity(&self) -> String {
        let mut identity = match &self.version {
            Some(version) => json!({ "run": self.run, "version": version }),
            None => json!({ "run": self.run, "files": self.files.hash() }),
        };
        if let Some(inputs) = self.inputs {
            identity["inputs"] = inputs.hash().into();
        }
        identity.to_string()
    }

    /// What rows and figures call it.
    pub fn label(&self) -> String {
        self.version.as_deref().or(function_name(&self.run)).map_or_else(|| self.run.join(" "), str::to_owned)
    }

    pub fn archives(&self) -> [Option<DatasetId>; 3] {
        [Some(self.files), self.inputs, self.site]
    }

    /// The names under which a campaign's source holds [`Self::archives`], given that of the first.
    pub fn parts(name: &str) -> [String; 3] {
        ["", " inputs", " site"].map(|part| format!("{name}{part}"))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(|command: &Self| {
            !command.run.is_empty()
                && command.archives().iter().flatten().all(DatasetId::is_archive)
                && (1..=MAX_THREADS).contains(&command.threads.into())
                && u64::from(command.gpus) <= MAX_GPUS
        })
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_spaces(&serde_json::to_string(self).map_err(|_| fmt::Error)?))
    }
}
