//! The user's folder, from which a command is packed, and what earlier trials have shown that it reads.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{Path, PathBuf},
};

use latentsweep_common::{WantedFiles, function_name};
use sha2::{Digest, Sha256};

use super::{
    archive::Archive,
    error::BundleError,
    imports::Scan,
    inputs::{hash_of, recall, remember},
    reads::{Reads, Strays, without_nested},
    selection::{select, tidied},
    stored::{Bundle, FUNCTION, FUNCTION_DESCRIPTION, KNOWN_READS, Site},
};

/// The Python package leaves a function in this folder, under the names that it has among a command's files.
const FUNCTION_VARIABLE: &str = "LATENTSWEEP_FUNCTION";

/// How often one command may have to start over before it is told to list what it reads.
const MAX_LESSONS: usize = 30;

pub struct Project {
    home: PathBuf,
    wanted: WantedFiles,
    params: BTreeSet<String>,
    /// The files that `files` or `run` names.
    listed: BTreeSet<PathBuf>,
    /// The name under which the user's cache keeps `learned`.
    memory: String,
    /// What trials have shown, and the hash of their code. What they write is forgotten once that code changes.
    learned: Option<(Reads, String)>,
    code: String,
    changed: BTreeSet<String>,
    lessons: usize,
}

impl Project {
    /// Any of the `params` that names a file is data. A pattern never takes in a file for which `is_left_out` holds.
    pub fn open(
        folder: &Path,
        wanted: WantedFiles,
        params: BTreeSet<String>,
        is_left_out: &dyn Fn(&Path) -> bool,
    ) -> Result<Self, BundleError> {
        let home =
            folder.canonicalize().map_err(|error| BundleError::Unreadable(folder.to_owned(), error))?;
        // The same words may import other modules under another interpreter or path.
        let on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
        let program = on_path.iter().map(|folder| folder.join(&wanted.run[0])).find(|path| path.is_file());
        let command = format!("{home:?} {:?} {program:?} {:?}", wanted.run, env::var_os("PYTHONPATH"));
        let memory = hex::encode(Sha256::digest(command));
        Ok(Self {
            listed: select(&home, &wanted, is_left_out)?,
            learned: recall("reads", &memory).and_then(|text| serde_json::from_str(&text).ok()),
            home,
            wanted,
            params,
            memory,
            code: String::new(),
            changed: BTreeSet::new(),
            lessons: 0,
        })
    }

    pub fn runs(&self, run: &[String]) -> bool {
        self.wanted.run == run
    }

    /// Whether no trial of it has been watched here.
    pub fn is_unknown(&self) -> bool {
        self.learned.is_none()
    }

    /// Reads the code, and hashes the data.
    pub fn pack(&mut self) -> Result<Bundle, BundleError> {
        let (home, ours) = (&self.home, self.folder_of_ours());
        let known = fs::read(ours.join(KNOWN_READS)).ok().and_then(|text| serde_json::from_slice(&text).ok());
        let mut reads = self.learned.clone().unwrap_or_default().0;
        reads.extend(known.unwrap_or_default());
        reads.modules.retain(|_, top| home.join(top).exists());
        reads.code.retain(|file| home.join(file).is_file());

        let mut sources: BTreeMap<_, _> =
            self.listed.iter().map(|path| (path.clone(), home.join(path))).collect();
        let function = self.is_function().then(|| fs::read(ours.join(FUNCTION))).transpose();
        let function = function.map_err(|error| BundleError::Unreadable(ours.join(FUNCTION), error))?;
        if function.is_some() {
            sources.insert(FUNCTION_DESCRIPTION.into(), ours.join(FUNCTION_DESCRIPTION));
        }
        self.scan(sources.values(), &mut reads);
        sources
            .extend(reads.code.iter().filter_map(|file| Some((reads.stored_path(file)?, home.join(file)))));
        let files = Archive::pack(&sources)?;

        self.code = files.id().hash();
        if let Some((learned, _)) = self.learned.as_mut().filter(|(_, code)| *code != self.code) {
            reads.written = &reads.written - &std::mem::take(&mut learned.written);
        }
        let spelt = |path: &str| tidied(path).to_string_lossy().into_owned();
        // A script with an absolute path is not stored, so its hash must be in the key.
        let script = self.wanted.run.iter().filter(|word| word.starts_with('/') && word.ends_with(".py"));
        let named = self.params.iter().chain(script).map(|path| spelt(path));
        reads.data.extend(named.filter(|path| home.join(path).is_file()));
        reads.data.retain(|path| !sources.contains_key(Path::new(path)) && !reads.written.contains(path));

        let (ignored, declared): (Vec<_>, Vec<_>) =
            self.wanted.inputs.iter().partition(|path| path.starts_with('!'));
        let ignored = ignored.iter().map(|path| spelt(&path[1..])).collect();
        let declared = declared.into_iter().map(|path| spelt(path)).collect();
        let mut site = Site { home: home.clone(), reads, declared, ignored };
        site.reads.data = site.reads.data.iter().filter(|path| !site.ignores(path)).cloned().collect();
        let mut inputs = BTreeMap::new();
        for input in without_nested(&(&site.reads.data | &site.declared)) {
            match hash_of(home, &input)? {
                Some(hash) => drop(inputs.insert(input, hash)),
                None if site.declared.contains(&input) => {
                    return Err(BundleError::NoMatch("inputs", input, home.clone()));
                }
                None => {}
            }
        }
        Ok(Bundle { files, inputs, site: Some(site), function })
    }

    /// Takes in what a trial touched, for the next [`Self::pack`] here and in later runs.
    pub fn learn(&mut self, strays: Strays) -> Result<(), BundleError> {
        if let Some(again) =
            strays.changed.intersection(&self.changed).next().filter(|_| strays.is_other_data())
        {
            return Err(BundleError::Unsteady(again.clone()));
        }
        self.lessons += usize::from(!strays.is_empty());
        if self.lessons > MAX_LESSONS {
            return Err(BundleError::Endless(strays.remedy()));
        }
        self.changed.extend(strays.changed);
        let (learned, code) = self.learned.get_or_insert_default();
        learned.extend(strays.reads);
        code.clone_from(&self.code);
        remember("reads", &self.memory, &serde_json::to_string(&self.learned).unwrap_or_default());
        Ok(())
    }

    fn is_function(&self) -> bool {
        function_name(&self.wanted.run).is_some()
    }

    fn folder_of_ours(&self) -> PathBuf {
        env::var_os(FUNCTION_VARIABLE).filter(|_| self.is_function()).map_or(self.home.clone(), PathBuf::from)
    }

    fn scan<'a>(&self, sources: impl Iterator<Item = &'a PathBuf>, reads: &mut Reads) {
        let (home, run) = (&self.home, &self.wanted.run);
        // Python looks first beside its script, or in the working folder if it has none.
        let script = run
            .iter()
            .map(|word| home.join(word))
            .find(|path| path.extension().is_some_and(|kind| kind == "py"));
        let first = script.as_deref().and_then(Path::parent).unwrap_or(home).to_owned();
        let given = env::split_paths(&env::var_os("PYTHONPATH").unwrap_or_default()).collect::<Vec<_>>();
        let is_installed = |folder: &PathBuf| {
            let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
            entries.any(|entry| entry.file_name().as_encoded_bytes().ends_with(b".dist-info"))
        };
        let others = reads.search.iter().cloned().chain(given).filter(|folder| !is_installed(folder));
        let beside = usize::from(first.starts_with(home));
        let roots =
            [first].into_iter().chain(others.filter_map(|folder| home.join(folder).canonicalize().ok()));
        let known: Vec<_> = reads.code.iter().map(|file| home.join(file)).collect();
        let mut scan = Scan { home, roots: roots.collect(), beside, reads, seen: BTreeSet::new() };
        // A file that `files` merely lists may import what the program never does.
        let entries =
            sources.filter(|path| Some(*path) == script.as_ref() || path.ends_with(FUNCTION_DESCRIPTION));
        entries.cloned().chain(known).chain(script.clone()).for_each(|path| scan.file(&path));
        if let Some([_, module]) = run.array_windows().find(|[flag, _]| flag == "-m") {
            scan.module(&format!("{module}.__main__"), home);
        }
    }
}

impl Site {
    pub(crate) fn ignores(&self, path: &str) -> bool {
        let covers = |ignored: &String| {
            Path::new(path).starts_with(ignored)
                || glob::Pattern::new(ignored).is_ok_and(|it| it.matches(path))
        };
        self.ignored.iter().any(covers)
    }
}
