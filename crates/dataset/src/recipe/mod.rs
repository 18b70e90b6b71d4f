//! The recipe: which files to read, and how to prepare them.

mod keys;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use latentsweep_common::quoted;

use self::keys::Keys;
use crate::error::{Result, refuse};
use crate::text::{category, unzipped_name};

/// docs/reference/recipes.md gives the meaning of each key.
#[derive(Debug, Default)]
pub(crate) struct Recipe {
    pub name: String,
    pub matrix: PathBuf,
    pub genes: Option<PathBuf>,
    pub barcodes: Option<PathBuf>,
    pub layer: Option<String>,
    pub genomes: Vec<String>,
    pub examples_in: Option<Side>,
    pub decimal: Option<DecimalMark>,
    pub header: Option<bool>,
    pub ignore: Vec<Pattern>,
    pub include: Vec<Pattern>,
    pub drop_incomplete: bool,
    pub annotations: Option<PathBuf>,
    pub matrix_id: Option<String>,
    pub annotations_id: Option<String>,
    pub exact_barcodes: bool,
    pub label: String,
    pub keep: BTreeMap<String, Vec<String>>,
    pub min_counts: u64,
    pub min_examples: Option<u64>,
    pub normalize: Option<bool>,
    pub standardize: Option<bool>,
    pub classes: Option<BTreeMap<String, Vec<String>>>,
    /// Whether the user named the data itself, and wrote no recipe.
    pub is_implied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Rows,
    Columns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

/// A name, in which one `*` stands for any text.
#[derive(Debug)]
pub(crate) struct Pattern(pub String);

impl Pattern {
    pub(crate) fn matches(&self, name: &str) -> bool {
        let name = category(name);
        match self.0.split_once('*') {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => name == self.0,
        }
    }
}

impl Recipe {
    /// `settings` are `key=value` texts that overrule the file. If they give the label, `file` may be the data itself.
    pub(crate) fn load(file: &Path, settings: &[String]) -> Result<Self> {
        let settings = Keys::of_settings(settings)?;
        let is_toml = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let is_implied = settings.has("label") && !is_toml;
        let written = match (!is_implied).then(|| Keys::of_file(file)).transpose() {
            Err(error) if !is_toml && file.exists() => {
                refuse!("to import data without a recipe, name its label with --label. As a recipe: {error}")
            }
            written => written?.unwrap_or_default(),
        };
        let mut keys = written.overruled_by(settings);

        let (matrix, label) =
            (keys.path("matrix")?.or(is_implied.then(|| file.to_owned())), keys.text("label")?);
        let patterns = |names: Vec<String>| names.into_iter().map(Pattern).collect();
        let mut recipe = Self {
            name: keys.text("name")?.unwrap_or_else(|| stem(file)),
            genes: keys.path("genes")?,
            barcodes: keys.path("barcodes")?,
            layer: keys.text("layer")?,
            genomes: keys.list("genome")?,
            examples_in: keys.word("cells_in", [("rows", Side::Rows), ("columns", Side::Columns)])?,
            decimal: keys.word("decimal", [(".", DecimalMark::Point), (",", DecimalMark::Comma)])?,
            header: keys.truth("header")?,
            ignore: patterns(keys.list("ignore")?),
            include: patterns(keys.list("include")?),
            drop_incomplete: keys.truth("drop_incomplete")?.unwrap_or(false),
            annotations: keys.path("annotations")?,
            matrix_id: keys.text("matrix_id")?,
            annotations_id: keys.text("annotations_id")?,
            exact_barcodes: keys.truth("exact_barcodes")?.unwrap_or(false),
            keep: keys.lists("keep")?.unwrap_or_default(),
            min_counts: keys.count("min_counts")?.unwrap_or(0),
            min_examples: keys.count("min_cells")?,
            normalize: keys.truth("normalize")?,
            standardize: keys.truth("standardize")?,
            classes: keys.lists("classes")?,
            is_implied,
            ..Self::default()
        };
        keys.refuse_unknown()?;
        let (Some(matrix), Some(label)) = (matrix, label) else {
            refuse!("a recipe needs `matrix`, the file to read, and `label`, the column to predict");
        };
        (recipe.matrix, recipe.label) = (matrix, label);
        if recipe.name.is_empty() {
            refuse!("`name` must not be empty");
        }
        recipe.class_of_label()?;
        Ok(recipe)
    }

    /// The columns of the annotations that the recipe refers to.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.label).chain(self.keep.keys()).map(String::as_str)
    }

    pub(crate) fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|pattern| pattern.matches(name))
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        self.include.iter().any(|pattern| pattern.matches(name))
    }

    /// Refuses an `ignore` or `include` that matches none of `names`, each of which is a `noun`.
    pub(crate) fn refuse_idle_patterns<'a>(
        &self,
        names: impl Iterator<Item = &'a String> + Clone,
        noun: &str,
    ) -> Result<()> {
        let is_idle = |pattern: &&Pattern| !names.clone().any(|name| pattern.matches(name));
        let Some(idle) = self.ignore.iter().chain(&self.include).find(is_idle) else { return Ok(()) };
        refuse!("it has no {noun} {} to ignore or include", quoted(&idle.0))
    }

    /// The class of each label that `[classes]` lists.
    pub(crate) fn class_of_label(&self) -> Result<BTreeMap<&str, &str>> {
        let mut classes = BTreeMap::new();
        for (class, labels) in self.classes.iter().flatten() {
            for label in labels {
                if let Some(other) = classes.insert(&**label, &**class).filter(|other| other != class) {
                    let [label, other, class] = [label, other, class].map(quoted);
                    refuse!("the label {label} is in two classes, {other} and {class}");
                }
            }
        }
        Ok(classes)
    }
}

/// `wine` for `wine.toml` or `wine.csv.gz`.
fn stem(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    Path::new(unzipped_name(&name)).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
