//! A recipe's keys and values, with the slips forgiven that a campaign file forgives.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use latentsweep_common::{decode_text, nearest, pasting_help, quoted, tidy_typing};
use toml::{Table, Value};

use crate::error::{Result, refuse};
use crate::limits::MAX_RECIPE_BYTES;
use crate::text::{self, category};

/// The keys that have not been read yet.
#[derive(Default)]
pub(super) struct Keys {
    given: BTreeMap<String, Given>,
    known: Vec<&'static str>,
}

struct Given {
    value: Value,
    /// The folder of the file that gave it. A setting on the command line has none.
    folder: Option<PathBuf>,
}

impl Keys {
    pub(super) fn of_file(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        text::unzipped(path)?.take(MAX_RECIPE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_RECIPE_BYTES {
            refuse!("a recipe is a TOML file of at most {MAX_RECIPE_BYTES} bytes, and this is larger");
        }
        let mut keys = Self::default();
        for (key, value) in parse(&tidy_typing(&decode_text(&bytes)))? {
            let given = Given { value, folder: path.parent().map(Path::to_owned) };
            if keys.given.insert(standard(&key), given).is_some() {
                refuse!("{} is given twice", quoted(&standard(&key)));
            }
        }
        Ok(keys)
    }

    /// From texts such as `header=false`, `ignore=age,batch` and `keep.sex=f`.
    pub(super) fn of_settings(settings: &[String]) -> Result<Self> {
        let mut keys = Self::default();
        for setting in settings {
            let Some((key, text)) = setting.split_once('=') else {
                refuse!(
                    "{} is not a setting; write it without spaces, as in ignore=age,batch",
                    quoted(setting)
                );
            };
            let (key, inner) = key.split_once('.').map_or((key, None), |(key, inner)| (key, Some(inner)));
            let earlier = keys.given.remove(&standard(key)).map(|given| given.value);
            let value = match (earlier, inner) {
                (None, None) => text.into(),
                (None, Some(inner)) => Table::from_iter([(inner.to_owned(), text.into())]).into(),
                (Some(Value::Table(mut table)), Some(inner)) if !table.contains_key(inner) => {
                    table.insert(inner.to_owned(), text.into());
                    table.into()
                }
                _ => refuse!("{} is given twice", quoted(key)),
            };
            keys.given.insert(standard(key), Given { value, folder: None });
        }
        Ok(keys)
    }

    pub(super) fn overruled_by(mut self, settings: Self) -> Self {
        self.given.extend(settings.given);
        self
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.given.contains_key(key)
    }

    fn take(&mut self, key: &'static str) -> Option<Given> {
        self.known.push(key);
        self.given.remove(key)
    }

    pub(super) fn text(&mut self, key: &'static str) -> Result<Option<String>> {
        self.take(key).map(|given| spelt(key, &given.value)).transpose()
    }

    /// Relative to the file that gave it.
    pub(super) fn path(&mut self, key: &'static str) -> Result<Option<PathBuf>> {
        let resolve = |Given { value, folder }| Ok(folder.unwrap_or_default().join(spelt(key, &value)?));
        self.take(key).map(resolve).transpose()
    }

    pub(super) fn word<T>(&mut self, key: &'static str, words: [(&str, T); 2]) -> Result<Option<T>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let (one, other) = (words[0].0, words[1].0);
        match words.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(&text)) {
            Some((_, meaning)) => Ok(Some(meaning)),
            None => refuse!("`{key}` must be `{one}` or `{other}`, not {}", quoted(&text)),
        }
    }

    pub(super) fn truth(&mut self, key: &'static str) -> Result<Option<bool>> {
        self.word(key, [("true", true), ("false", false)])
    }

    pub(super) fn count(&mut self, key: &'static str) -> Result<Option<u64>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        match text.replace('_', "").parse::<f64>() {
            Ok(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as u64)),
            _ => refuse!("`{key}` must be a whole number, 0 or more, not {}", quoted(&text)),
        }
    }

    /// One value or a list of them, spelt as a table's labels are.
    pub(super) fn list(&mut self, key: &'static str) -> Result<Vec<String>> {
        self.take(key).map_or(Ok(Vec::new()), |given| given.items(key, &given.value))
    }

    /// A table with a [list](Self::list) under each name.
    pub(super) fn lists(&mut self, key: &'static str) -> Result<Option<BTreeMap<String, Vec<String>>>> {
        let Some(given) = self.take(key) else { return Ok(None) };
        let Value::Table(table) = &given.value else {
            refuse!("`{key}` must be a table, as in {key}.NAME = [\"a\", \"b\"]");
        };
        let lists = table.iter().map(|(name, value)| Ok((name.clone(), given.items(key, value)?)));
        lists.collect::<Result<_>>().map(Some)
    }

    /// Call this once every known key has been read.
    pub(super) fn refuse_unknown(&self) -> Result<()> {
        let Some(unknown) = self.given.keys().next() else { return Ok(()) };
        match nearest(unknown, self.known.iter().copied()) {
            Some(key) => refuse!("a recipe has no key {}; did you mean `{key}`?", quoted(unknown)),
            None => {
                refuse!("a recipe has no key {}; its keys are {}", quoted(unknown), self.known.join(", "))
            }
        }
    }
}

impl Given {
    fn items(&self, key: &str, value: &Value) -> Result<Vec<String>> {
        match value {
            Value::String(text) if self.folder.is_none() => Ok(text.split(',').map(category).collect()),
            Value::Array(items) => items.iter().map(|item| Ok(category(&spelt(key, item)?))).collect(),
            item => Ok(vec![category(&spelt(key, item)?)]),
        }
    }
}

fn parse(source: &str) -> Result<Table> {
    source.parse().or_else(|error: toml::de::Error| {
        let before = &source[..source.floor_char_boundary(error.span().unwrap_or_default().start)];
        let number = before.matches('\n').count();
        let line = source.lines().nth(number).unwrap_or_default().trim();
        let help = pasting_help(line.split('#').next().unwrap_or_default())
            .unwrap_or("a recipe is TOML, with lines such as: label = \"cell_type\"");
        refuse!("line {}, {}: {}; {help}", number + 1, quoted(line), error.message())
    })
}

fn standard(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_").replace("ise", "ize")
}

/// A single value as text, so that `2`, `2.0`, `"2"` and `[2]` are alike.
fn spelt(key: &str, value: &Value) -> Result<String> {
    Ok(match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Datetime(date) => date.to_string(),
        Value::Array(items) if items.len() == 1 => spelt(key, &items[0])?,
        Value::Array(_) | Value::Table(_) => refuse!("`{key}` has a list or a table where one value belongs"),
    })
}
