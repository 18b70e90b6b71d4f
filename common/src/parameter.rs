//! What is known about a parameter, and the macro that declares them all.

use crate::cell::{Cell, PARAMETERS};
use crate::value::{Domain, Value};

/// One key of a cell.
#[derive(Debug)]
pub struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) meaning: &'static str,
    pub(crate) domain: Domain,
    pub(crate) keyed: Keyed,
    pub(crate) get: fn(&Cell) -> Value,
    /// Takes a value that `domain` has parsed.
    pub(crate) set: fn(&mut Cell, &Value),
}

/// How a parameter enters a trial's key.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Keyed {
    Always,
    UnlessDefault,
    Never,
    /// By the text this gives, if any, for a value whose spelling is not its identity.
    By(fn(&Cell) -> Option<&str>),
}

impl Parameter {
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn value(&self, cell: &Cell) -> Value {
        (self.get)(cell)
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        PARAMETERS.iter().find(|parameter| parameter.name == name)
    }

    pub(crate) fn default_value(&self) -> Value {
        self.value(&Cell::default())
    }

    pub(crate) fn non_default_value(&self, cell: &Cell) -> Option<Value> {
        Some(self.value(cell)).filter(|value| *value != self.default_value())
    }
}

impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// Makes `Cell`, its defaults and `PARAMETERS` from one list. A doc comment is also the help text.
macro_rules! parameters {
    ($($(#[doc = $meaning:literal])+ $name:ident: $type:ty = $default:expr, $domain:expr, $keyed:expr;)+) => {
        /// One point of a sweep: everything that decides a trial but its seed.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Cell {
            $($(#[doc = $meaning])+ pub $name: $type,)+
        }

        impl Default for Cell {
            fn default() -> Self {
                Self { $($name: $default,)+ }
            }
        }

        /// Every parameter, in column order.
        pub(crate) static PARAMETERS: &[$crate::Parameter] = &[$($crate::Parameter {
            name: stringify!($name),
            meaning: concat!($($meaning),+).trim_ascii(),
            domain: $domain,
            keyed: $keyed,
            get: |cell| $crate::value::Field::to_value(&cell.$name),
            set: |cell, value| {
                if let Some(value) = $crate::value::Field::from_value(value) {
                    cell.$name = value;
                }
            },
        },)+];
    };
}
pub(crate) use parameters;
