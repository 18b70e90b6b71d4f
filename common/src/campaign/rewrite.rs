//! A campaign that was submitted before: with more overrides, or as one file.

use std::collections::BTreeSet;

use toml_edit::{DocumentMut, InlineTable, Item, TableLike, Value as Toml};

use super::argument::read_arguments;
use super::file::read_file;
use super::params::{declared_params, param_entries, read_typed};
use super::problem::Problems;
use super::source::Source;
use super::syntax::{Entry, Node, Shape};
use crate::cell::SIGNAL_KEYS;
use crate::values::names::{is_setting, standard_key};
use crate::values::value::Value;

impl Source {
    /// The same with `more` overrides, each in place of any that it contradicts.
    pub fn overridden(mut self, more: &[String]) -> Self {
        let params = self.param_names();
        let is_param = |entry: &Entry| params.contains(&entry.written_key.as_str());
        let newer = entries(more);
        let is_displaced = |old: &Entry| {
            newer.iter().any(|new| match is_param(new) || is_param(old) {
                true => new.written_key == old.written_key,
                false => displaces(new, &old.key),
            })
        };
        self.overrides.retain(|old| !entries(std::slice::from_ref(old)).iter().any(is_displaced));
        self.overrides.extend_from_slice(more);
        if newer.iter().any(|entry| entry.key == "command") {
            // The stored files are those of the old command.
            self.datasets.retain(|_, id| !id.is_archive());
        }
        self
    }

    /// A campaign file with the overrides written into it, and its comments kept. `None` if it does not parse.
    pub fn as_file(&self) -> Option<String> {
        if self.overrides.is_empty() {
            return Some(self.text.clone());
        }
        let (params, mut file) = (self.param_names(), self.normalised().text.parse::<DocumentMut>().ok()?);
        for entry in entries(&self.overrides) {
            if entry.key == "params" {
                entry.value.entries().iter().for_each(|param| declare_param(&mut file, param));
            } else if !params.contains(&entry.written_key.as_str()) || replace_param(&mut file, &entry) {
                set_key(&mut file, &entry);
            }
        }
        Some(file.to_string())
    }

    /// Every string among its params, any of which may name a file.
    pub fn param_texts(&self) -> BTreeSet<String> {
        fn gather(node: &Node, texts: &mut BTreeSet<String>) {
            match &node.shape {
                Shape::Scalar(text) => drop(texts.insert(text.clone())),
                Shape::List(items) => items.iter().for_each(|item| gather(item, texts)),
                Shape::Table(entries) => entries.iter().for_each(|entry| gather(&entry.value, texts)),
            }
        }
        let mut texts = BTreeSet::new();
        let file = read_file(&self.normalised().as_file().unwrap_or_default(), &mut Problems::default());
        param_entries(&file).for_each(|entry| gather(&entry.value, &mut texts));
        texts
    }

    fn param_names(&self) -> Vec<&'static str> {
        let keys = declared_params(&self.entries()).into_iter().map(|param| param.key());
        keys.filter(|key| !is_setting(key)).collect()
    }

    /// The top level of its file. Mistakes are left out here, and reported when the campaign is parsed.
    pub(super) fn entries(&self) -> Vec<Entry> {
        read_file(&self.normalised().text, &mut Problems::default())
    }
}

/// A faulty argument is left out here, and reported when the campaign is parsed.
fn entries(arguments: &[String]) -> Vec<Entry> {
    read_arguments(arguments, &mut Problems::default())
}

/// Whether an override leaves nothing of an earlier setting of `key`.
fn displaces(new: &Entry, key: &str) -> bool {
    let is_auto = matches!(&new.value.shape, Shape::Scalar(word) if standard_key(word) == "auto");
    let are_both = |keys: &[&str]| keys.contains(&new.key.as_str()) && keys.contains(&key);
    new.key == key || are_both(&["seed", "seeds"]) || (are_both(&SIGNAL_KEYS) && !is_auto)
}

/// Sets a key at the top level, and takes it out of every sweep.
fn set_key(file: &mut DocumentMut, entry: &Entry) {
    let remove = |scope: &mut dyn TableLike, spared: &str| {
        let keys = scope.iter().map(|(key, _)| key.to_owned());
        let gone: Vec<_> = keys.filter(|key| displaces(entry, &standard_key(key)) && key != spared).collect();
        gone.iter().for_each(|key| drop(scope.remove(key)));
    };
    // A sweep's name is its own.
    if entry.key != "name" {
        sweeps(file).into_iter().for_each(|sweep| remove(sweep, ""));
    }
    // A line that is replaced in place keeps the comment above it.
    let spared = if file.get(&entry.key).is_some_and(Item::is_value) { entry.key.as_str() } else { "" };
    remove(file.as_table_mut(), spared);
    file[&entry.key] = Item::Value(to_toml(&entry.value));
}

/// Replaces a param wherever it is declared. Returns whether the file also sets a built-in key of that name.
fn replace_param(file: &mut DocumentMut, entry: &Entry) -> bool {
    let mut has_namesake = false;
    let mut replace = |scope: &mut dyn TableLike| {
        has_namesake |= child(scope, &entry.key).is_some();
        if let Some(old) = params_of(scope).and_then(|params| params.get_mut(&entry.written_key)) {
            *old = Item::Value(to_toml(&entry.value));
        }
    };
    replace(file.as_table_mut());
    sweeps(file).into_iter().for_each(replace);
    has_namesake
}

fn declare_param(file: &mut DocumentMut, param: &Entry) {
    sweeps(file).into_iter().filter_map(params_of).for_each(|params| drop(params.remove(&param.written_key)));
    if params_of(file.as_table_mut()).is_none() {
        file["params"] = toml_edit::table();
    }
    if let Some(params) = params_of(file.as_table_mut()) {
        params.insert(&param.written_key, Item::Value(to_toml(&param.value)));
    }
}

fn child<'a>(scope: &'a mut dyn TableLike, key: &str) -> Option<&'a mut Item> {
    scope.iter_mut().find(|(written, _)| standard_key(written) == key).map(|(_, item)| item)
}

fn params_of(scope: &mut dyn TableLike) -> Option<&mut dyn TableLike> {
    child(scope, "params")?.as_table_like_mut()
}

fn sweeps(file: &mut DocumentMut) -> Vec<&mut dyn TableLike> {
    match child(file.as_table_mut(), "sweep") {
        Some(Item::ArrayOfTables(tables)) => {
            tables.iter_mut().map(|table| table as &mut dyn TableLike).collect()
        }
        Some(Item::Value(Toml::Array(items))) => items
            .iter_mut()
            .filter_map(|item| Some(item.as_inline_table_mut()? as &mut dyn TableLike))
            .collect(),
        other => other.and_then(Item::as_table_like_mut).into_iter().collect(),
    }
}

fn to_toml(node: &Node) -> Toml {
    match &node.shape {
        Shape::List(items) => Toml::Array(items.iter().map(to_toml).collect()),
        Shape::Table(entries) => {
            InlineTable::from_iter(entries.iter().map(|entry| (&entry.written_key, to_toml(&entry.value))))
                .into()
        }
        Shape::Scalar(text) => match read_typed("", node) {
            Ok(Value::Word(truth)) => (truth == "true").into(),
            // TOML lacks some spellings that a command line has, such as `.5`.
            Ok(number) if number.number().is_some() => {
                text.parse().or_else(|_| number.json().parse()).unwrap_or_else(|_| text.into())
            }
            _ => text.into(),
        },
    }
}
