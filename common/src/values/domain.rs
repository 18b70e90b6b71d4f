//! The values that a parameter allows, and how they are read from text.

use std::fmt;

use crate::text::number::{parse_decimal, parse_real, with_separators};
use crate::text::wording::{listed, nearest, one_of, quoted};
use crate::values::command::Command;
use crate::values::dataset::{DatasetId, DatasetRef};
use crate::values::value::{MAX_TEXT_VALUE_BYTES, Value};

/// Bounds means, variances, coefficients and labels, so that what is computed from them is finite.
pub(crate) const MAX_MAGNITUDE: u64 = 1_000_000_000;

pub(crate) const MAX_LATENTS: usize = 16;

/// Seeds fit the signed integers of TOML and SQL.
pub(crate) const MAX_SEED: u64 = i64::MAX as u64;
pub(crate) const SEED_DOMAIN: Domain = Domain::Integer { min: 0, max: MAX_SEED };

#[derive(Clone, Copy, Debug)]
pub(crate) enum Domain {
    Integer {
        min: u64,
        max: u64,
    },
    UnitInterval,
    Positive,
    /// Within `MAX_MAGNITUDE` of zero.
    Bounded {
        signed: bool,
    },
    Boolean,
    Words(&'static [&'static str]),
    Forms(&'static Forms),
    /// An id in a trial's text. A campaign gives a name, which its reader looks up.
    Dataset,
    /// JSON in a trial's text. A campaign gives a table.
    Command,
    /// A user's param: its spelling says whether it is a whole number, another number, a truth value or a string.
    Typed,
    /// The ends of a range of a user's param.
    Any {
        is_whole: bool,
    },
}

/// The ways to write a parameter that has several kinds of value.
#[derive(Debug)]
pub(crate) struct Forms {
    pub(crate) words: &'static [&'static str],
    pub(crate) number: Option<Domain>,
    pub(crate) text: Option<TextForm>,
    pub(crate) tables: &'static [TableForm],
}

/// Free text that is none of the words. Errors suit "`key` …".
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextForm {
    pub(crate) description: &'static str,
    pub(crate) read: fn(&str) -> Result<Value, String>,
}

/// A table of one key, such as `{ poly = [0, 1, 1] }`.
#[derive(Debug)]
pub(crate) struct TableForm {
    pub(crate) key: &'static str,
    /// Stands for the content in messages and docs.
    pub(crate) placeholder: &'static str,
    pub(crate) content: Content,
}

/// What the key of a [`TableForm`] holds, and what makes a value of it. Errors suit "`key` …".
#[derive(Debug)]
pub(crate) enum Content {
    Integer { min: u64, max: u64, make: fn(u64) -> Value },
    Numbers { each: Domain, len: [usize; 2], make: fn(Vec<f64>) -> Result<Value, String> },
    Text(fn(&str) -> Result<Value, String>),
}

pub(crate) const fn up_to(max: u64) -> Domain {
    Domain::Integer { min: 1, max }
}

impl Domain {
    pub(crate) const FROM_ZERO: Self = Self::Bounded { signed: false };
    pub(crate) const SIGNED: Self = Self::Bounded { signed: true };

    /// Reads any spelling of a value. The error says what would be right, and suits "`key` …".
    pub(crate) fn parse(self, text: &str) -> Result<Value, String> {
        let text = text.trim();
        match (self.parse_simple(text), self) {
            (Some(value), _) => Ok(value),
            (None, Self::Forms(forms)) if let Some(result) = forms.parse_compound(text) => result,
            _ => Err(format!("must be {self}, not {}{}", quoted(text), self.hint(text))),
        }
    }

    fn parse_simple(self, text: &str) -> Option<Value> {
        let real =
            |allows: &dyn Fn(f64) -> bool| parse_real(text).filter(|&real| allows(real)).map(Value::Real);
        match self {
            Self::Integer { min, max } => {
                parse_integer(text).filter(|integer| (min..=max).contains(integer)).map(Value::Integer)
            }
            Self::UnitInterval => real(&|real| (0.0..=1.0).contains(&real)),
            Self::Positive => real(&|real| real > 0.0),
            Self::Bounded { signed } => {
                real(&|real| real.abs() <= MAX_MAGNITUDE as f64 && (signed || real >= 0.0))
            }
            Self::Dataset => {
                let id = text.parse::<DatasetId>().ok().filter(|id| !id.is_archive())?;
                Some(Value::Dataset(DatasetRef::new(id.hash(), id)))
            }
            Self::Command => Some(Value::Command(Command::parse(text)?.into())),
            Self::Typed => parse_typed(text),
            Self::Any { is_whole: true } => parse_typed(text),
            Self::Any { .. } => real(&|_| true),
            Self::Boolean | Self::Words(_) | Self::Forms(_) => {
                let word = self.words().iter().find(|word| word.eq_ignore_ascii_case(text));
                word.map(|word| Value::Word(word)).or_else(|| self.number()?.parse_simple(text))
            }
        }
    }

    pub(crate) fn words(self) -> &'static [&'static str] {
        match self {
            Self::Boolean => &["false", "true"],
            Self::Words(words) | Self::Forms(&Forms { words, .. }) => words,
            _ => &[],
        }
    }

    /// The plain numbers among its values.
    pub(crate) fn number(self) -> Option<Self> {
        match self {
            Self::Boolean | Self::Words(_) | Self::Dataset | Self::Command => None,
            Self::Forms(forms) => forms.number,
            _ => Some(self),
        }
    }

    /// What the ends of a range may be.
    pub(crate) fn range_ends(self) -> Option<Self> {
        self.number().map(|number| match number {
            Self::Bounded { .. } => Self::FROM_ZERO,
            Self::Typed => Self::Any { is_whole: false },
            _ => number,
        })
    }

    pub(crate) fn tables(self) -> &'static [TableForm] {
        if let Self::Forms(forms) = self { forms.tables } else { &[] }
    }

    fn hint(self, text: &str) -> String {
        match (text.contains(','), self.number()) {
            (true, None) => "; write several values as a list, such as [\"a\", \"b\"]".to_owned(),
            (true, Some(_)) => "; write numbers as 0.5 or 1_000, and lists as [1, 2]".to_owned(),
            (false, _) => nearest(text, self.words().iter().copied())
                .map(|word| format!("; did you mean `{word}`?"))
                .unwrap_or_default(),
        }
    }
}

fn parse_integer(text: &str) -> Option<u64> {
    text.parse().ok().or_else(|| parse_decimal(text).filter(|number| number.is_integer())?.try_into().ok())
}

fn parse_typed(text: &str) -> Option<Value> {
    let string = |text: &str| (text.len() <= MAX_TEXT_VALUE_BYTES).then(|| Value::Text(text.into()));
    let digits = text.replace('_', "");
    match parse_real(text) {
        Some(_) if !digits.contains(['.', 'e', 'E']) => {
            digits.parse::<i64>().ok().map(|whole| Value::whole(whole.into()))
        }
        Some(real) => Some(Value::Real(real)),
        // Such as `inf`, which is meant as a number and which JSON cannot carry.
        None if text.is_empty() || text.parse::<f64>().is_ok() => None,
        None if text.starts_with(['"', '[', '{']) => Value::from_json(&text.parse().ok()?).ok(),
        None => Domain::Boolean.parse_simple(text).or_else(|| string(text)),
    }
}

impl Forms {
    pub(crate) const fn number_or(number: Domain, words: &'static [&'static str]) -> Self {
        Self { words, number: Some(number), text: None, tables: &[] }
    }

    /// Reads a table as a trial's text spells it, or free text. `None` if `text` resembles neither.
    fn parse_compound(&self, text: &str) -> Option<Result<Value, String>> {
        let Some(table) = text.strip_prefix('{') else {
            let is_misspelt_word = text.chars().all(char::is_alphabetic);
            return self.text.filter(|_| !is_misspelt_word).map(|form| (form.read)(text));
        };
        let (key, content) = table.strip_suffix('}')?.split_once('=')?;
        let form = self.tables.iter().find(|form| form.key == key.trim())?;
        let content = content.trim();
        let list = content.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(content);
        let items: Vec<_> = list.split(',').collect();
        Some(form.read(&items).map_err(|(_, reason)| format!("has a `{}` that {reason}", form.key)))
    }
}

impl TableForm {
    /// The error suits "`key` …", and comes with the index of the item at fault, if it is one item.
    pub(crate) fn read(&self, items: &[&str]) -> Result<Value, (Option<usize>, String)> {
        let made = match (&self.content, items) {
            (&Content::Numbers { len: [min, max], .. }, _) if !(min..=max).contains(&items.len()) => {
                let count = with_separators(max as u64);
                let count = if min == max { count } else { format!("{min} to {count}") };
                Err(format!("must hold {count} numbers, not {}", with_separators(items.len() as u64)))
            }
            (Content::Numbers { each, make, .. }, _) => {
                let number = |(index, item): (usize, &&str)| match each.parse_simple(item.trim()) {
                    Some(Value::Real(real)) => Ok(real),
                    _ => Err((Some(index), format!("holds {}, which is not {each}", quoted(item)))),
                };
                make(items.iter().enumerate().map(number).collect::<Result<_, _>>()?)
            }
            (&Content::Integer { min, max, make }, [item]) => {
                let integer = parse_integer(item.trim()).filter(|integer| (min..=max).contains(integer));
                let domain = Domain::Integer { min, max };
                integer.map(make).ok_or_else(|| format!("must be {domain}, not {}", quoted(item)))
            }
            (Content::Text(read), [item]) => read(item.trim()),
            _ => Err("must be one value; for an axis, list several tables".to_owned()),
        };
        made.map_err(|reason| (None, reason))
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer { min, max } => {
                write!(f, "a whole number from {} to {}", with_separators(min), with_separators(max))
            }
            Self::Dataset => f.write_str("the name of an imported dataset"),
            Self::Command => f.write_str("a table with `run`"),
            Self::Typed => f.write_str("a finite number, a truth value, a string, a list or a table"),
            Self::Any { .. } => f.write_str("a finite number"),
            Self::UnitInterval => f.write_str("a number from 0 to 1"),
            Self::Positive => f.write_str("a finite number above 0"),
            Self::Bounded { signed: true } => {
                write!(f, "a number within ±{}", with_separators(MAX_MAGNITUDE))
            }
            Self::Bounded { .. } => write!(f, "a number from 0 to {}", with_separators(MAX_MAGNITUDE)),
            Self::Boolean | Self::Words(_) => f.write_str(&one_of(self.words().iter().copied())),
            Self::Forms(forms) => {
                let words = forms.words.iter().map(|word| quoted(word));
                let number = forms.number.map(|number| number.to_string());
                let text = forms.text.map(|form| form.description.to_owned());
                let tables =
                    forms.tables.iter().map(|form| format!("`{{ {} = {} }}`", form.key, form.placeholder));
                f.write_str(&listed(words.chain(number).chain(text).chain(tables).collect(), "or"))
            }
        }
    }
}
