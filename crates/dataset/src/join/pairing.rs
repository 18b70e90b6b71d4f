//! Deciding which column of the matrix and which of the annotations hold the same ids.
//!
//! Text rarely matches by chance, but numbers do: the row numbers that R and pandas add match any ids from 1 to n.
//! So pairs of columns are judged by their headings as well, and the import is refused if the best ones disagree.

use latentsweep_common::{quoted, some_of};

use super::spelling::{self, Match};
use crate::annotations::{Annotations, Column, column_named};
use crate::error::{Result, refuse};
use crate::headings::{are_same_heading, is_heading_of_ids, is_heading_of_row_numbers};
use crate::recipe::Recipe;
use crate::summary::ImportSummary;

const NAME_THEM: &str = "name the columns that hold the ids as `matrix_id` and `annotations_id`";

/// A column that could hold ids.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub column: &'a Column,
    is_text: bool,
    heading: Heading,
}

#[derive(Clone, Copy, PartialEq)]
enum Heading {
    Ids,
    RowNumbers,
    Other,
}

impl<'a> Key<'a> {
    fn of(column: &'a Column) -> Self {
        let is_text = column.values().iter().any(|value| value.parse::<f64>().is_err());
        let heading = match is_heading_of_row_numbers(&column.name) {
            true if !is_text => Heading::RowNumbers,
            true => Heading::Ids,
            false if is_heading_of_ids(&column.name) => Heading::Ids,
            false => Heading::Other,
        };
        Self { column, is_text, heading }
    }

    /// The column that the recipe names, or else all of them.
    fn among(columns: &'a [Column], named: Option<&str>) -> Result<Vec<Self>> {
        Ok(match named {
            Some(name) => vec![Self { heading: Heading::Ids, ..Self::of(column_named(columns, name)?) }],
            None => columns.iter().map(Self::of).collect(),
        })
    }

    fn only_counts_rows(&self) -> bool {
        self.heading == Heading::RowNumbers && self.column.numbers_the_rows()
    }

    fn is_named_id(&self) -> bool {
        self.heading == Heading::Ids && self.column.is_mostly_distinct()
    }

    fn name(&self) -> String {
        if self.column.name.is_empty() { "the unnamed column".to_owned() } else { quoted(&self.column.name) }
    }
}

/// Two columns that share some values.
pub(super) struct Pair<'a> {
    pub matrix: Key<'a>,
    pub annotations: Key<'a>,
    pub matches: Vec<Match<'a>>,
}

impl Pair<'_> {
    fn is_text(&self) -> bool {
        self.matrix.is_text && self.annotations.is_text
    }

    fn covers_half(&self) -> bool {
        2 * self.matches.len() >= self.matrix.column.len().min(self.annotations.column.len())
    }

    fn row_number_sides(&self) -> usize {
        [self.matrix, self.annotations].iter().filter(|key| key.heading == Heading::RowNumbers).count()
    }

    fn has_one_heading(&self) -> bool {
        self.matrix.heading != Heading::RowNumbers
            && are_same_heading(&self.matrix.column.name, &self.annotations.column.name)
    }

    /// False for a column of ages or donors that happens to share some numbers with the ids.
    fn is_convincing(&self) -> bool {
        [self.matrix, self.annotations].iter().all(|key| match key.heading {
            Heading::RowNumbers => true,
            Heading::Ids => self.covers_half() || key.column.is_mostly_distinct(),
            Heading::Other => {
                self.covers_half() && (key.column.is_mostly_distinct() || self.has_one_heading())
            }
        })
    }

    /// The signs that these columns are meant as ids.
    fn signs(&self) -> [bool; 3] {
        [
            self.matrix.heading == Heading::Ids,
            self.annotations.heading == Heading::Ids,
            self.has_one_heading(),
        ]
    }

    /// For each example, what `columns` say in its first row.
    fn outcome<'c>(&self, columns: &[&'c Column]) -> Vec<Vec<Option<&'c str>>> {
        let mut outcome = vec![Vec::new(); self.matrix.column.len()];
        for (ours, theirs) in &self.matches {
            let rows = self.matrix.column.first_row(ours).zip(self.annotations.column.first_row(theirs));
            if let Some((example, row)) = rows {
                outcome[example] = columns.iter().map(|column| column.get(row)).collect();
            }
        }
        outcome
    }

    fn name(&self) -> String {
        format!("{} of the matrix to {} of the annotations", self.matrix.name(), self.annotations.name())
    }
}

/// The pairs that share values, less any that another pair beats.
fn best_pairs<'a>(ours: &[Key<'a>], theirs: &[Key<'a>], recipe: &Recipe) -> Vec<Pair<'a>> {
    let pair = |matrix: Key<'a>, annotations: Key<'a>| {
        let matches = spelling::matches(matrix.column, annotations.column, recipe.exact_barcodes);
        (!matches.is_empty()).then_some(Pair { matrix, annotations, matches })
    };
    let pairs = ours.iter().flat_map(|&ours| theirs.iter().filter_map(move |&theirs| pair(ours, theirs)));
    let mut pairs: Vec<_> = pairs.collect();
    prefer(&mut pairs, Pair::is_convincing);
    prefer(&mut pairs, |pair| pair.is_text() && pair.covers_half());
    let most_text = pairs.iter().filter(|pair| pair.is_text()).map(|pair| pair.matches.len()).max();
    pairs.retain(|pair| !pair.is_text() || Some(pair.matches.len()) == most_text);

    // One pair beats another only if it has all of the other's signs, and more.
    let all_signs: Vec<_> = pairs.iter().map(Pair::signs).collect();
    let beats =
        |one: [bool; 3], other: [bool; 3]| one != other && one.iter().zip(&other).all(|(a, b)| a >= b);
    pairs.retain(|pair| !all_signs.iter().any(|&signs| beats(signs, pair.signs())));
    pairs.sort_by_key(Pair::row_number_sides);
    pairs
}

/// Keeps the pairs that pass `test`, if any does.
fn prefer<'a>(pairs: &mut Vec<Pair<'a>>, test: impl Fn(&Pair<'a>) -> bool) {
    if pairs.iter().any(&test) {
        pairs.retain(test);
    }
}

/// From 0 to 1, how well the annotations fit one of `candidates`. Matches that could be chance count for a quarter.
pub(crate) fn confidence(candidates: &[Column], table: &Annotations, recipe: &Recipe) -> Result<f64> {
    let theirs = Key::among(&table.columns, recipe.annotations_id.as_deref())?;
    let weight = |pair: &Pair| {
        let share = pair.matches.len() as f64 / pair.matrix.column.len() as f64;
        if pair.row_number_sides() > 0 || !pair.is_convincing() { share / 4.0 } else { share }
    };
    Ok(best_pairs(&Key::among(candidates, None)?, &theirs, recipe).iter().map(weight).fold(0.0, f64::max))
}

pub(super) fn choose<'a>(
    candidates: &'a [Column],
    table: &'a Annotations,
    recipe: &Recipe,
    summary: &mut ImportSummary,
) -> Result<Pair<'a>> {
    let ours = Key::among(candidates, recipe.matrix_id.as_deref())?;
    let theirs = Key::among(&table.columns, recipe.annotations_id.as_deref())?;
    let likeliest = |keys: &[Key]| {
        let key = keys.iter().find(|key| key.is_named_id()).or(keys.first());
        some_of(key.iter().flat_map(|key| key.column.values().iter().take(2)))
    };
    let [our_ids, their_ids] = [&ours[..], &theirs].map(likeliest);
    let mismatch = format!("the matrix's ids look like {our_ids}, and this table's like {their_ids}");
    let mut pairs = best_pairs(&ours, &theirs, recipe).into_iter();
    let Some(pair) = pairs.next() else {
        refuse!("no column holds the ids of the matrix: {mismatch}");
    };
    let used = recipe.columns().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    if let Some(rival) = pairs.find(|rival| rival.outcome(&used) != pair.outcome(&used)) {
        refuse!(
            "the files can be joined in two ways that give different labels, by matching {} or {}; {NAME_THEM}",
            pair.name(),
            rival.name()
        );
    }
    let counters = [(pair.matrix, &ours), (pair.annotations, &theirs)];
    let mut counters = counters.iter().filter(|(key, _)| key.only_counts_rows()).peekable();
    if counters.peek().is_some() {
        if counters.any(|(_, keys)| keys.iter().any(Key::is_named_id)) {
            refuse!("only row numbers match: {mismatch}. Spell them alike, or {NAME_THEM}");
        }
        if recipe.matrix_id.is_none() && recipe.annotations_id.is_none() {
            refuse!(
                "only row numbers join the files. If they number the same rows alike, set `annotations_id = {:?}`",
                pair.annotations.column.name
            );
        }
    }
    if !pair.is_text() {
        summary.note(format!("matched {}", pair.name()));
    }
    Ok(pair)
}

/// The position of the first of `names` that the annotations have a row for.
pub(crate) fn first_annotated(names: &[String], table: &Annotations, recipe: &Recipe) -> Option<usize> {
    let column = Column::of("id", names);
    let theirs = Key::among(&table.columns, recipe.annotations_id.as_deref()).ok()?;
    let pairs = best_pairs(&[Key::of(&column)], &theirs, recipe);
    pairs.iter().flat_map(|pair| &pair.matches).filter_map(|(ours, _)| column.first_row(ours)).min()
}
