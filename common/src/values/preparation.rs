//! How an import turned a file's values into a dataset's.

use std::fmt;
use std::str::FromStr;

use crate::text::number::counted;
use crate::text::wording::listed;

/// What a methods paragraph must say of a dataset, and whether trials standardise it.
///
/// As text it is like `counts-dispersion-unscaled-500-25`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Preparation {
    pub content: Content,
    /// Features were ranked by variance, and not by dispersion.
    pub by_variance: bool,
    /// Each trial centres and scales every feature by its own training examples.
    pub standardized: bool,
    pub min_counts: u64,
    pub min_examples: u64,
}

/// What the file held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    /// Counts of genes in cells, which the import normalised.
    Counts,
    /// Values of genes in cells, taken as they were.
    Expression,
    /// Rows of any features, taken as they were.
    Table,
}

/// What people call a dataset's examples and features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nouns {
    pub example: &'static str,
    pub feature: &'static str,
}

impl Nouns {
    pub const CELLS: Self = Self { example: "cell", feature: "gene" };
    pub const ROWS: Self = Self { example: "row", feature: "feature" };

    /// As in "30 cells and 12 genes".
    pub fn sizes(self, examples: impl TryInto<u64>, features: impl TryInto<u64>) -> String {
        format!("{} and {}", counted(examples, self.example), counted(features, self.feature))
    }
}

const CONTENTS: [(Content, &str); 3] =
    [(Content::Counts, "counts"), (Content::Expression, "expression"), (Content::Table, "table")];
const RANKINGS: [&str; 2] = ["dispersion", "variance"];
const SCALINGS: [&str; 2] = ["unscaled", "standardized"];

impl Preparation {
    pub fn nouns(&self) -> Nouns {
        if self.content == Content::Table { Nouns::ROWS } else { Nouns::CELLS }
    }

    /// Its sentences in a methods paragraph, for the dataset called `name`.
    pub fn methods(&self, name: &str) -> String {
        let Nouns { example, feature } = self.nouns();
        let filters = [
            (self.min_counts > 0)
                .then(|| format!("{example}s with fewer than {}", counted(self.min_counts, "count"))),
            (self.min_examples > 1).then(|| {
                format!("{feature}s detected in fewer than {}", counted(self.min_examples, example))
            }),
        ];
        let filters = listed(filters.into_iter().flatten().collect(), "and");
        let mut steps = Vec::from_iter((!filters.is_empty()).then(|| format!("{filters} were dropped")));
        steps.push(match self.content {
            Content::Counts => {
                "each cell was scaled to 10,000 counts and transformed by ln(1 + x)".to_owned()
            }
            Content::Expression | Content::Table => "the values were taken as given".to_owned(),
        });
        let ranking = if self.by_variance { "variance" } else { "dispersion (variance over mean)" };
        let steps = steps.join(", ");
        let mut text = format!(
            "In {name}, {steps}, and {feature}s were ranked by {ranking} over all {example}s, without their labels."
        );
        if self.standardized {
            text += &format!(
                " Each trial standardised every {feature} by the mean and standard deviation of its own training {example}s."
            );
        }
        text
    }
}

impl fmt::Display for Preparation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, content) = CONTENTS[self.content as usize];
        let (ranking, scaling) =
            (RANKINGS[usize::from(self.by_variance)], SCALINGS[usize::from(self.standardized)]);
        write!(f, "{content}-{ranking}-{scaling}-{}-{}", self.min_counts, self.min_examples)
    }
}

impl FromStr for Preparation {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let [content, ranking, scaling, min_counts, min_examples] =
                text.split('-').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(Self {
                content: CONTENTS.iter().find(|(_, word)| *word == content)?.0,
                by_variance: RANKINGS.iter().position(|word| *word == ranking)? == 1,
                standardized: SCALINGS.iter().position(|word| *word == scaling)? == 1,
                min_counts: min_counts.parse().ok()?,
                min_examples: min_examples.parse().ok()?,
            })
        };
        parse().ok_or(())
    }
}
