//! What a command's outcomes rest on, as the three archives that a store holds of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use latentsweep_common::DatasetId;
use serde::{Deserialize, Serialize};

use super::{
    archive::{Archive, Change, changes},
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
    pub async fn fetch<E, F>(
        ids: [Option<DatasetId>; 3],
        fetch: impl Fn(DatasetId) -> F,
    ) -> Result<Result<Self, BundleError>, E>
    where
        F: Future<Output = Result<Vec<u8>, E>>,
    {
        let mut archives = [None, None, None];
        for (archive, id) in archives.iter_mut().zip(ids) {
            if let Some(id) = id {
                *archive = Some(Archive::decode(fetch(id).await?, id));
            }
        }
        Ok(Self::from_archives(archives))
    }

    fn from_archives(
        [files, inputs, site]: [Option<Result<Archive, BundleError>>; 3],
    ) -> Result<Self, BundleError> {
        fn read<T: for<'a> Deserialize<'a>>(archive: &Archive, path: &str) -> Result<T, BundleError> {
            archive.file(path).and_then(|text| serde_json::from_slice(text).ok()).ok_or(BundleError::Damaged)
        }
        let (inputs, site) = (inputs.transpose()?, site.transpose()?);
        Ok(Self {
            files: files.ok_or(BundleError::Damaged)??,
            inputs: inputs.map(|inputs| read(&inputs, HASHES)).transpose()?.unwrap_or_default(),
            function: site.as_ref().and_then(|site| site.file(FUNCTION)).map(<[u8]>::to_vec),
            site: site.map(|site| read(&site, SITE)).transpose()?,
        })
    }

    /// Those of the inputs and of the site, which follow the files in `Command::archives`.
    pub fn other_archives(&self) -> [Option<Archive>; 2] {
        let json = |value: serde_json::Result<Vec<u8>>| value.unwrap_or_default();
        let inputs = Archive::of([(HASHES, &json(serde_json::to_vec(&self.inputs))[..])]);
        let site = self.site.as_ref().map(|site| json(serde_json::to_vec(site)));
        let site = site.map(|site| {
            Archive::of(
                [(SITE, &site[..])]
                    .into_iter()
                    .chain(self.function.as_deref().map(|bytes| (FUNCTION, bytes))),
            )
        });
        [(!self.inputs.is_empty()).then_some(inputs), site]
    }

    /// The hash of each input, by its path.
    pub fn inputs(&self) -> &BTreeMap<String, String> {
        &self.inputs
    }

    /// Writes the code into `folder`, which must hold no links.
    pub(crate) fn unpack(&self, folder: &Path) -> io::Result<()> {
        self.files.unpack(folder)?;
        Archive::of(self.function.as_deref().map(|bytes| (FUNCTION, bytes))).unpack(folder)
    }

    /// The files of its code and data that differ from those of `old`, by path.
    pub fn changes_from(&self, old: &Self) -> BTreeMap<String, Change> {
        let mut found = self.files.changes_from(&old.files);
        found.extend(changes(&self.inputs, &old.inputs).map(|(path, change)| (path.clone(), change)));
        found
    }

    /// The files of a project that packs to the same code, wherever it lies.
    pub fn into_project(self) -> Vec<Archive> {
        let Some(Site { reads, .. }) = &self.site else { return vec![self.files] };
        let known = Reads {
            code: reads.code.iter().filter_map(|file| reads.stored_path(file)).collect(),
            modules: reads
                .modules
                .iter()
                .filter_map(|(name, top)| Some((name.clone(), reads.stored_path(top)?)))
                .collect(),
            search: Vec::new(),
            ..reads.clone()
        };
        let known = serde_json::to_vec_pretty(&known).unwrap_or_default();
        let function = self.function.as_deref().map(|bytes| (FUNCTION, bytes));
        let ours = Archive::of(function.into_iter().chain([(KNOWN_READS, &known[..])]));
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
