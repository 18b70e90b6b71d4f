//! How an import turned a file's values into a dataset's.

use std::fmt;
use std::str::FromStr;

use crate::text::number::counted;
use crate::text::wording::listed;

/// What reports must say of a dataset, and how trials must treat it.
///
/// As text it is like `counts-dispersion-unscaled-500-25-7151`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Preparation {
    pub content: Content,
    /// Features were ranked by variance, and not by dispersion.
    pub by_variance: bool,
    /// Each trial centres and scales every feature by its own training examples.
    pub standardized: bool,
    pub min_counts: u64,
    pub min_examples: u64,
    /// The examples in the commonest class. Earlier releases did not record it.
    pub largest_class: Option<u64>,
    /// The columns from which an ordinary table's features come.
    pub columns: Option<u64>,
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
    /// Rows of numbers, gaps (NaN) and encoded text, in the file's order. Each trial fills, scales and ranks them.
    Ordinary,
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

const CONTENTS: [(Content, &str); 4] = [
    (Content::Counts, "counts"),
    (Content::Expression, "expression"),
    (Content::Table, "table"),
    (Content::Ordinary, "ordinary"),
];
const RANKINGS: [&str; 2] = ["dispersion", "variance"];
const SCALINGS: [&str; 2] = ["unscaled", "standardized"];

impl Preparation {
    pub fn nouns(&self) -> Nouns {
        if matches!(self.content, Content::Table | Content::Ordinary) { Nouns::ROWS } else { Nouns::CELLS }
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
            Content::Ordinary => {
                "each value of a column of text became a feature, as did a column's gaps".to_owned()
            }
        });
        let steps = steps.join(", ");
        if self.content == Content::Ordinary {
            return format!(
                "In {name}, {steps}. From its own training rows alone, each trial filled the gaps with the mean, ranked \
                 the features by variance, centred them, and scaled those that were not 0 or 1 to a variance of 1."
            );
        }
        let ranking = if self.by_variance { "variance" } else { "dispersion (variance over mean)" };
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
        write!(f, "{content}-{ranking}-{scaling}-{}-{}", self.min_counts, self.min_examples)?;
        self.largest_class.into_iter().chain(self.columns).try_for_each(|count| write!(f, "-{count}"))
    }
}

impl FromStr for Preparation {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let [content, ranking, scaling, min_counts, min_examples, ref rest @ ..] =
                text.split('-').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let counts = rest.iter().map(|count| count.parse::<u32>().ok().map(u64::from));
            let counts = counts.collect::<Option<Vec<_>>>().filter(|counts| counts.len() <= 2)?;
            Some(Self {
                content: CONTENTS.iter().find(|(_, word)| *word == content)?.0,
                by_variance: RANKINGS.iter().position(|word| *word == ranking)? == 1,
                standardized: SCALINGS.iter().position(|word| *word == scaling)? == 1,
                min_counts: min_counts.parse().ok()?,
                min_examples: min_examples.parse().ok()?,
                largest_class: counts.first().copied(),
                columns: counts.get(1).copied(),
            })
        };
        parse().ok_or(())
    }
}
