//! The tree that both the file and the command line are read into.
//!
//! Scalars stay text until a key gives them a type, so `8`, `8.0` and `"8"` are read alike.

use std::{fmt::Display, slice};

use super::problem::{Place, Problem};
use crate::values::names::standard_key;

#[derive(Debug)]
pub(super) struct Node {
    pub(super) place: Place,
    pub(super) shape: Shape,
    /// Whether it is a scalar in quotes, which matters only to the user's own params.
    pub(super) is_quoted: bool,
}

#[derive(Debug)]
pub(super) enum Shape {
    Scalar(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Debug)]
pub(super) struct Entry {
    /// In its standard spelling.
    pub(super) key: String,
    pub(super) written_key: String,
    pub(super) key_place: Place,
    pub(super) value: Node,
}

impl Entry {
    pub(super) fn new(key: &str, key_place: Place, value: Node) -> Self {
        Self { key: standard_key(key), written_key: key.trim().to_owned(), key_place, value }
    }
}

impl Node {
    /// The elements of a list. Anything else is a list of one.
    pub(super) fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            _ => slice::from_ref(self),
        }
    }

    /// The entries of a table. Anything else has none.
    pub(super) fn entries(&self) -> &[Entry] {
        if let Shape::Table(entries) = &self.shape { entries } else { &[] }
    }

    /// Whether it is written as a whole number, with no point or exponent.
    pub(super) fn is_integer(&self) -> bool {
        matches!(&self.shape, Shape::Scalar(text) if text.replace('_', "").parse::<i64>().is_ok())
    }

    /// `reason` follows the name of the `key` that has this value.
    pub(super) fn refusal(&self, key: &str, reason: impl Display) -> Problem {
        Problem::new(format!("`{key}` {reason}")).at(self.place)
    }

    pub(super) fn scalar(&self, key: &str) -> Result<&str, Problem> {
        let found = match &self.shape {
            Shape::Scalar(text) => return Ok(text),
            Shape::List(_) => "a list",
            Shape::Table(_) => "a table",
        };
        Err(Problem::new(format!("expected one value for `{key}`, not {found}")).at(self.place))
    }
}
