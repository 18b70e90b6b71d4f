//! Rows as one JSON array, with an object on each line.

use std::mem;

use super::encoder::Encoder;
use super::field::{Column, Field};

#[derive(Default)]
pub(super) struct Json {
    ready: String,
    is_open: bool,
}

impl Encoder for Json {
    fn header(&mut self, _: &[Column]) {}

    fn row(&mut self, row: Vec<Column>) {
        self.ready.push_str(if mem::replace(&mut self.is_open, true) { ",\n  {" } else { "[\n  {" });
        for (index, (name, field)) in row.into_iter().enumerate() {
            self.ready.extend([if index == 0 { "\"" } else { ", \"" }, name, "\": ", &spell(field)]);
        }
        self.ready.push('}');
    }

    fn take(&mut self) -> Vec<u8> {
        mem::take(&mut self.ready).into_bytes()
    }

    fn finish(&mut self) -> Vec<u8> {
        self.ready.push_str(if self.is_open { "\n]\n" } else { "[]\n" });
        self.take()
    }
}

/// Numbers are spelt as in CSV, since serde_json would drop the point from `1e-7`.
fn spell(field: Field) -> String {
    match field {
        Field::Withheld => "null".to_owned(),
        Field::Truth(truth) => truth.to_string(),
        number if number.is_finite_number() => number.into_plain(),
        text => serde_json::Value::from(text.into_plain()).to_string(),
    }
}
