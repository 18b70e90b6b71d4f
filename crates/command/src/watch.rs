//! Learns which files a Python program touches, from `watch.py`, which Python loads before the program.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use serde_json::json;

use crate::bundle::{Bundle, Strays, reads::enclosing, stored::Site};

pub(crate) struct Watch {
    /// The watcher appends to it, from every process of the program.
    log: fs::File,
    unread: Vec<u8>,
    pub(crate) strays: Strays,
    /// What the program had made in its working folder before its first trial.
    pub(crate) startup_files: BTreeSet<PathBuf>,
}

impl Watch {
    /// Makes the folder that goes first on `PYTHONPATH`. `root` is the child's, and `copy` its working folder.
    pub(crate) fn start(folder: &Path, root: &Path, copy: &Path, site: Option<&Site>) -> io::Result<Self> {
        fs::create_dir(folder)?;
        let log = folder.join("log");
        fs::write(&log, "")?;
        if let Some(Site { home, reads, ignored, .. }) = site {
            let stored = |top: &PathBuf| Some([copy.join(reads.stored_path(top)?), home.join(top)]);
            let modules =
                reads.modules.iter().filter_map(|(name, top)| Some((name.clone(), json!(stored(top)?))));
            let settings = json!({
                "log": log,
                "root": root,
                "copy": copy,
                "home": home,
                "modules": serde_json::Map::from_iter(modules),
                "search": reads.search,
                "hidden": &reads.written | ignored,
            });
            // JSON without truth values and nulls is Python too.
            fs::write(
                folder.join("sitecustomize.py"),
                format!("{}\ninstall({settings})\n", include_str!("watch.py")),
            )?;
        }
        Ok(Self {
            log: fs::File::open(log)?,
            unread: Vec::new(),
            strays: Strays::default(),
            startup_files: BTreeSet::new(),
        })
    }

    /// Takes in what the watcher has written since the last call. Returns whether that held any strays.
    pub(crate) fn catch_up(&mut self, bundle: &Bundle) -> bool {
        self.log.read_to_end(&mut self.unread).ok();
        let whole = self.unread.windows(2).rposition(|end| end == b"\0\n").map_or(0, |at| at + 2);
        let text = String::from_utf8_lossy(self.unread.drain(..whole).as_slice()).into_owned();
        let mut has_news = false;
        for entry in text.split_terminator("\0\n") {
            has_news |= self.note(bundle, &entry.split('\0').collect::<Vec<_>>());
        }
        has_news
    }

    pub(crate) fn note(&mut self, bundle: &Bundle, entry: &[&str]) -> bool {
        let Some(site) = &bundle.site else { return false };
        let reads = &mut self.strays.reads;
        let input_of = |path: &str| {
            let fits = |input: &&String| {
                input.contains('*') && glob::Pattern::new(input).is_ok_and(|it| it.matches(path))
            };
            let outer = enclosing(path).find(|outer| bundle.inputs.contains_key(*outer)).map(str::to_owned);
            outer.or_else(|| bundle.inputs.keys().find(fits).cloned())
        };
        match *entry {
            ["startup", path] => {
                self.startup_files.insert(path.into());
                false
            }
            ["named", path, modified] => {
                let since = |at: SystemTime| at.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
                let now = fs::metadata(path).and_then(|metadata| metadata.modified()).map(since);
                now.is_ok_and(|now| modified.parse() == Ok(now)) && self.note(bundle, &["read", path])
            }
            ["code", file] => reads.code.insert(file.into()),
            ["module", name, top] => reads.modules.insert(name.into(), top.into()).is_none(),
            ["read", path]
                if input_of(path).is_none() && !site.ignores(path) && !site.reads.written.contains(path) =>
            {
                reads.data.insert(path.into())
            }
            ["wrote", path] => {
                let input = input_of(path).or_else(|| reads.data.contains(path).then(|| path.into()));
                input
                    .filter(|input| !site.declared.contains(input))
                    .is_some_and(|input| reads.written.insert(input))
            }
            _ => false,
        }
    }
}
