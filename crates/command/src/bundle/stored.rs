//! What a command's outcomes rest on, as the three archives that a store holds of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use latentsweep_common::DatasetId;
use serde::{Deserialize, Serialize};

use super::{
    archive::{Archive, Changes, changes},
    error::BundleError,
    inputs::hash_of,
    reads::{Reads, Strays},
};

const HASHES: &str = "inputs.json";
const SITE: &str = ".latentsweep/site.json";
/// A function from Python. Equal functions need not pickle to equal bytes, so a key holds only its description.
pub(crate) const FUNCTION: &str = ".latentsweep/function.pickle";
pub(crate) const FUNCTION_DESCRIPTION: &str = ".latentsweep/function.py";
/// What Python or `export` knows of a program's reads.
pub(crate) const KNOWN_READS: &str = ".latentsweep/reads.json";

pub struct Bundle {
    /// The code, whose hash is in keys.
    pub files: Archive,
    /// The hash of each input, by its path. These are in keys too.
    pub(crate) inputs: BTreeMap<String, String>,
    /// Absent from a campaign of store format 2.
    pub(crate) site: Option<Site>,
    pub(crate) function: Option<Vec<u8>>,
}

/// Where the code and data came from. It is in no key, so a project can move and keep its outcomes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Site {
    /// The folder of the campaign file.
    pub(crate) home: PathBuf,
    pub(crate) reads: Reads,
    /// The inputs that the campaign lists, which stay inputs whatever a trial does to them.
    pub(crate) declared: BTreeSet<String>,
    /// Paths and patterns that the campaign says are not its data.
    pub(crate) ignored: BTreeSet<String>,
}

impl Bundle {
    /// `ids` are a command's archives, and `fetch` gives the bytes that a store holds under one.
    pub async fn fetch<E, F: Future<Output = Result<Vec<u8>, E>>>(
        ids: [Option<DatasetId>; 3],
        fetch: impl Fn(DatasetId) -> F,
        damaged: impl Fn(BundleError) -> E,
    ) -> Result<Self, E> {
        let mut archives = [None, None, None];
        for (archive, id) in archives.iter_mut().zip(ids) {
            if let Some(id) = id {
                *archive = Some(Archive::decode(fetch(id).await?, id).map_err(&damaged)?);
            }
        }
        Self::from_archives(archives).ok_or_else(|| damaged(BundleError::Damaged))
    }

    fn from_archives([files, inputs, site]: [Option<Archive>; 3]) -> Option<Self> {
        let mut bundle = Self { files: files?, inputs: BTreeMap::new(), site: None, function: None };
        if let Some(inputs) = inputs {
            bundle.inputs = serde_json::from_slice(inputs.file(HASHES)?).ok()?;
        }
        if let Some(site) = site {
            bundle.site = Some(serde_json::from_slice(site.file(SITE)?).ok()?);
            bundle.function = site.file(FUNCTION).map(<[u8]>::to_vec);
        }
        Some(bundle)
    }

    /// The archives of the inputs and of the site, which follow the files in `Command::archives`.
    pub fn other_archives(&self) -> [Option<Archive>; 2] {
        let inputs = Archive::of([(HASHES, &json(&self.inputs)[..])]);
        let site = |site| Archive::of([(SITE, &json(site)[..])].into_iter().chain(self.function_file()));
        [(!self.inputs.is_empty()).then_some(inputs), self.site.as_ref().map(site)]
    }

    fn function_file(&self) -> Option<(&str, &[u8])> {
        self.function.as_deref().map(|bytes| (FUNCTION, bytes))
    }

    /// The hash of each input, by its path.
    pub fn inputs(&self) -> &BTreeMap<String, String> {
        &self.inputs
    }

    /// Writes the code into `folder`, which must hold no links.
    pub(crate) fn unpack(&self, folder: &Path) -> io::Result<()> {
        self.files.unpack(folder)?;
        Archive::of(self.function_file()).unpack(folder)
    }

    /// The files of its code and data that differ from those of `old`.
    pub fn changes_from(&self, old: &Self) -> Changes {
        self.files.changes_from(&old.files).into_iter().chain(changes(&self.inputs, &old.inputs)).collect()
    }

    /// The files of a project that packs to the same code, wherever it lies.
    pub fn into_project(self) -> Vec<Archive> {
        let Some(Site { reads, .. }) = &self.site else { return vec![self.files] };
        let modules =
            reads.modules.iter().filter_map(|(name, top)| Some((name.clone(), reads.stored_path(top)?)));
        let known = Reads {
            code: reads.code.iter().filter_map(|file| reads.stored_path(file)).collect(),
            modules: modules.collect(),
            search: Vec::new(),
            ..reads.clone()
        };
        let known = serde_json::to_vec_pretty(&known).unwrap_or_default();
        let ours = Archive::of(self.function_file().into_iter().chain([(KNOWN_READS, &known[..])]));
        vec![self.files, ours]
    }

    /// The inputs that this machine lacks, or has with other content.
    pub(crate) fn changed_inputs(&self) -> Strays {
        let has_changed = |(input, hash): &(&String, &String)| {
            self.site.as_ref().and_then(|site| hash_of(&site.home, input).ok()?).as_ref() != Some(hash)
        };
        let changed = self.inputs.iter().filter(has_changed).map(|(input, _)| input.clone());
        Strays { changed: changed.collect(), ..Strays::default() }
    }
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}
