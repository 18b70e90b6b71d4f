//! The recipe file: which files to read, and how to prepare them.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::error::{ImportError, Result, quoted, refuse};
use crate::limits::MAX_RECIPE_BYTES;
use crate::text;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipe {
    pub name: Option<String>,
    pub matrix: PathBuf,
    pub genes: Option<PathBuf>,
    pub barcodes: Option<PathBuf>,
    pub layer: Option<String>,
    pub genome: Option<String>,
    pub cells_in: Option<Side>,
    pub decimal: Option<DecimalMark>,
    #[serde(default)]
    pub ignore: Values,
    pub annotations: Option<PathBuf>,
    #[serde(default)]
    pub exact_barcodes: bool,
    pub label: String,
    #[serde(default)]
    pub keep: BTreeMap<String, Values>,
    #[serde(default)]
    pub min_counts: u64,
    pub min_cells: Option<usize>,
    #[serde(alias = "normalise")]
    pub normalize: Option<bool>,
    pub classes: Option<BTreeMap<String, Values>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Side {
    Rows,
    Columns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// One value or a list of them, spelt as [`text::category`] spells a table's.
#[derive(Debug, Default)]
pub(crate) struct Values(pub Vec<String>);

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let spell = |value| match value {
            toml::Value::String(text) => Ok(text::category(&text)),
            toml::Value::Integer(number) => Ok(number.to_string()),
            toml::Value::Float(number) => Ok(number.to_string()),
            toml::Value::Boolean(truth) => Ok(truth.to_string()),
            _ => Err(D::Error::custom("expected text, a number, true or false, or a list of them")),
        };
        let values = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(values) => values,
            value => vec![value],
        };
        values.into_iter().map(spell).collect::<std::result::Result<_, _>>().map(Self)
    }
}

impl Recipe {
    /// Reads a recipe, and resolves its paths against its own folder.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        text::open(path)?.take(MAX_RECIPE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_RECIPE_BYTES {
            refuse!("a recipe is a TOML file of at most {MAX_RECIPE_BYTES} bytes, and this is larger");
        }
        let source = text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
        let mut recipe: Self =
            toml::from_str(&source).map_err(|error| ImportError::new(error.to_string().trim_end()))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let optional = [&mut recipe.genes, &mut recipe.barcodes, &mut recipe.annotations];
        for file in optional.into_iter().flatten().chain([&mut recipe.matrix]) {
            *file = folder.join(&file);
        }
        recipe.class_of_label()?;
        Ok(recipe)
    }

    /// The columns of the cell table that the recipe refers to.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.label).chain(self.keep.keys()).map(String::as_str)
    }

    /// `[classes]`, turned round.
    pub(crate) fn class_of_label(&self) -> Result<BTreeMap<&str, &str>> {
        let mut classes = BTreeMap::new();
        for (class, labels) in self.classes.iter().flatten() {
            for label in &labels.0 {
                if let Some(other) = classes.insert(label.as_str(), class.as_str())
                    && other != class
                {
                    refuse!(
                        "the label {} is in two classes, {} and {}",
                        quoted(label),
                        quoted(other),
                        quoted(class)
                    );
                }
            }
        }
        Ok(classes)
    }
}
