//! How the typed fields of a cell turn into values, and back.

use std::sync::Arc;

use crate::values::command::Command;
use crate::values::dataset::DatasetRef;
use crate::values::value::{Value, unsigned_zero};

/// The type of a field of `Cell`.
pub(crate) trait Field: Sized {
    fn to_value(&self) -> Value;
    fn from_value(value: &Value) -> Option<Self>;
}

impl Field for u64 {
    fn to_value(&self) -> Value {
        Value::Integer(*self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Integer(integer) = value { Some(*integer) } else { None }
    }
}

impl Field for usize {
    fn to_value(&self) -> Value {
        Value::Integer(*self as u64)
    }

    fn from_value(value: &Value) -> Option<Self> {
        u64::from_value(value)?.try_into().ok()
    }
}

impl Field for f64 {
    fn to_value(&self) -> Value {
        Value::Real(*self)
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Real(real) => Some(unsigned_zero(*real)),
            // A cell with no threshold holds 0, which no loss falls below.
            Value::Word("none") => Some(0.0),
            _ => None,
        }
    }
}

impl Field for bool {
    fn to_value(&self) -> Value {
        Value::Word(if *self { "true" } else { "false" })
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(*value == true.to_value())
    }
}

/// A number that is worked out unless it is given.
impl Field for Option<f64> {
    fn to_value(&self) -> Value {
        self.map_or(Value::Word("auto"), Value::Real)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(f64::from_value(value))
    }
}

/// How many of something, if not all.
impl Field for Option<usize> {
    fn to_value(&self) -> Value {
        self.map_or(Value::Word("all"), |count| count.to_value())
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(usize::from_value(value))
    }
}

impl Field for Option<Arc<Command>> {
    fn to_value(&self) -> Value {
        self.clone().map_or(Value::Word("none"), Value::Command)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(if let Value::Command(command) = value { Some(Arc::clone(command)) } else { None })
    }
}

impl Field for Option<DatasetRef> {
    fn to_value(&self) -> Value {
        self.clone().map_or(Value::Word("none"), Value::Dataset)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(if let Value::Dataset(dataset) = value { Some(dataset.clone()) } else { None })
    }
}

/// The size of a set that need not exist.
impl Field for Option<u64> {
    fn to_value(&self) -> Value {
        self.map_or(Value::Word("none"), Value::Integer)
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(u64::from_value(value))
    }
}

/// Declares an enum whose variants are written as words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            pub(crate) const DOMAIN: $crate::values::domain::Domain = $crate::values::domain::Domain::Words(&[$($word),+]);
        }

        impl $crate::values::field::Field for $name {
            fn to_value(&self) -> $crate::Value {
                $crate::Value::Word(match self {
                    $(Self::$variant => $word,)+
                })
            }

            fn from_value(value: &$crate::Value) -> Option<Self> {
                match value {
                    $($crate::Value::Word($word) => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use words;
