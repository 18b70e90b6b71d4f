//! What a first pass has seen of one column.

use std::collections::{BTreeMap, HashSet};

use crate::limits::MAX_INCLUDED_WORDS;
use crate::recipe::DecimalMark;
use crate::table::{Place, number};
use crate::text::{category, is_missing};

/// A field, and where it is.
type Instance = Option<Box<(Place, String)>>;

#[derive(Default)]
pub(super) struct Seen {
    pub numbers: Trend,
    pub has_fractions: bool,
    pub has_gaps: bool,
    pub needs_point: bool,
    pub needs_comma: bool,
    /// Such as `1,234`.
    pub fits_both: Instance,
    /// A word is any field that is neither a number nor a gap.
    pub first_word: Instance,
    /// The distinct words, up to one more than may be used, numbered in order of appearance.
    pub words: BTreeMap<String, usize>,
    /// That of the words' numbers.
    pub word_trend: Trend,
    /// The numbers so far, while they are whole and none has come twice.
    serials: HashSet<i64>,
}

impl Seen {
    /// Returns the field's number, if it is one. `is_new_label` says that the row above has another label.
    pub(super) fn add(&mut self, text: &str, place: Place, is_new_label: bool) -> Option<f64> {
        if is_missing(text) {
            self.has_gaps = true;
            return None;
        }
        let instance = || Box::new((place, text.to_owned()));
        let point = number::parse(text, DecimalMark::Point);
        let comma = if text.contains(['.', ',']) { number::parse(text, DecimalMark::Comma) } else { point };
        let Some(value) = point.or(comma) else {
            self.first_word.get_or_insert_with(instance);
            if let next @ ..=MAX_INCLUDED_WORDS = self.words.len() {
                self.word_trend.add(*self.words.entry(category(text)).or_insert(next) as f64, is_new_label);
            }
            return None;
        };
        self.needs_point |= comma.is_none();
        self.needs_comma |= point.is_none();
        if point.zip(comma).is_some_and(|(point, comma)| point != comma) {
            self.fits_both.get_or_insert_with(instance);
        }
        self.has_fractions |= value != value as i64 as f64;
        if self.serials.len() == self.numbers.count
            && (self.has_fractions || !self.serials.insert(value as i64))
        {
            self.serials = HashSet::new();
        }
        self.numbers.add(value, is_new_label);
        Some(value)
    }

    pub(super) fn has_numbers(&self) -> bool {
        self.numbers.count > 0
    }

    /// Whether the words recur, as categories do, or are too few to be a column of codes.
    pub(super) fn has_few_words(&self) -> bool {
        let (words, uses) = (self.words.len(), self.word_trend.count);
        3 * words <= uses || words <= 3 + (uses + self.numbers.count) / 100
    }

    pub(super) fn has_distinct_whole_numbers(&self) -> bool {
        self.has_numbers() && self.serials.len() == self.numbers.count
    }

    /// Whether its whole numbers are distinct, although so close that measurements would have seven ties on average.
    pub(super) fn has_serial_numbers(&self) -> bool {
        let Trend { count, least, most, .. } = self.numbers;
        self.has_distinct_whole_numbers() && (count * (count - 1) / 2) as f64 >= 7.0 * (most - least + 1.0)
    }

    /// A file may be sorted by a true feature, such as a year. Then the label varies within the runs of one value.
    pub(super) fn follows_the_order(&self, classes: usize) -> bool {
        // Ids may start again. Hours of the day, and fractions that are sorted within groups, keep coming back.
        let new_share = if self.has_fractions { 0.9 } else { 0.25 };
        let new_share = if self.has_distinct_whole_numbers() { 0.0 } else { new_share };
        self.numbers.splits + self.word_trend.splits <= 2 * classes
            && (self.numbers.goes_one_way(new_share) || self.word_trend.goes_one_way(0.25))
    }
}

/// How some numbers move from each row to the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Trend {
    count: usize,
    pub least: f64,
    most: f64,
    last: f64,
    rises: usize,
    falls: usize,
    /// The moves that went beyond all earlier numbers.
    records: usize,
    /// The rows that kept the number but changed the label.
    splits: usize,
}

impl Trend {
    /// A shorter run could be chance.
    const MIN_MOVES: usize = 8;

    fn add(&mut self, value: f64, is_new_label: bool) {
        if self.count == 0 {
            (self.least, self.most, self.last) = (value, value, value);
        }
        self.count += 1;
        self.rises += usize::from(value > self.last);
        self.falls += usize::from(value < self.last);
        self.splits += usize::from(value == self.last && is_new_label);
        self.records += usize::from(value < self.least || value > self.most);
        (self.least, self.most, self.last) = (self.least.min(value), self.most.max(value), value);
    }

    /// Whether nine moves in ten go one way. At least `new_share` of those must break new ground.
    fn goes_one_way(&self, new_share: f64) -> bool {
        let (with, against) = (self.rises.max(self.falls), self.rises.min(self.falls));
        with >= Self::MIN_MOVES && with >= 9 * against && self.records as f64 >= new_share * with as f64
    }
}
