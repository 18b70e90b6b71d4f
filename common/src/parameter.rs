//! What is known about a parameter, and the macro that declares them all.

use crate::cell::{Cell, PARAMETERS, Trainer};
use crate::domain::Domain;
use crate::value::{Field, Value};

/// One key of a cell.
#[derive(Debug)]
pub struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) meaning: &'static str,
    pub(crate) domain: Domain,
    pub(crate) keyed: Keyed,
    pub(crate) trainers: &'static [Trainer],
    pub(crate) get: fn(&Cell) -> Value,
    /// Takes a value that `domain` has parsed.
    pub(crate) set: fn(&mut Cell, &Value),
    /// May depend on the cell's trainer, and on deciding parameters that are declared earlier.
    pub(crate) default: fn(&Cell) -> Value,
    pub(crate) show: fn(&Cell) -> Option<Value>,
}

/// How a parameter enters a trial's key.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Keyed {
    Always,
    UnlessDefault,
    /// For a budget, and for what enters through another parameter's identity.
    Never,
    /// By the text this gives, if any, for a value whose spelling is not its identity.
    By(fn(&Cell) -> Option<String>),
}

impl Parameter {
    /// Every one, in column order.
    pub fn all() -> &'static [Self] {
        PARAMETERS
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn value(&self, cell: &Cell) -> Value {
        (self.get)(cell)
    }

    /// Reads any spelling of a value. The error says what would be right, and suits "`key` …".
    pub fn read(&self, text: &str) -> Result<Value, String> {
        self.domain.parse(text)
    }

    /// What the cell's row holds, which is nothing where the parameter does not apply.
    pub fn shown(&self, cell: &Cell) -> Option<Value> {
        self.applies_to(cell.trainer).then(|| (self.show)(cell))?
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        PARAMETERS.iter().find(|parameter| parameter.name == name)
    }

    pub(crate) fn applies_to(&self, trainer: Trainer) -> bool {
        self.trainers.contains(&trainer)
    }

    /// The default under the default trainer.
    pub(crate) fn default_value(&self) -> Value {
        self.value(&Cell::default())
    }

    pub(crate) fn non_default_value(&self, cell: &Cell) -> Option<Value> {
        let value = self.applies_to(cell.trainer).then(|| self.value(cell))?;
        (value != (self.default)(cell)).then_some(value)
    }

    /// Sets the value if there is one and it applies to the cell's trainer, and else the default.
    pub(crate) fn assign(&self, cell: &mut Cell, given: Option<Value>) {
        let given = given.filter(|_| self.applies_to(cell.trainer));
        (self.set)(cell, &given.unwrap_or_else(|| (self.default)(cell)));
    }
}

impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Trainer {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::DOMAIN.words().iter().filter_map(|word| Self::from_value(&Value::Word(word)))
    }
}

impl Cell {
    /// The cell in which everything else has its default under `trainer`.
    pub fn for_trainer(trainer: Trainer) -> Self {
        Self::from_values(|name| (name == "trainer").then(|| trainer.to_value()))
    }

    /// Takes each parameter's value from `given`, by name, and completes the cell with defaults.
    pub(crate) fn from_values(given: impl Fn(&str) -> Option<Value>) -> Self {
        let mut cell = Self::default();
        cell.trainer = given("trainer").as_ref().and_then(Trainer::from_value).unwrap_or(cell.trainer);
        for parameter in PARAMETERS {
            parameter.assign(&mut cell, given(parameter.name));
        }
        cell
    }
}

/// Makes `Cell`, its defaults and `PARAMETERS` from one list. A doc comment is also the help text.
///
/// An entry is `name: Type = default, domain, how it is keyed, the trainers it applies to`, then any
/// number of `but pattern => default`, and `shown as` a function if rows show something else.
macro_rules! parameters {
    ($(
        $(#[doc = $meaning:literal])+
        $name:ident: $type:ty = $default:expr, $domain:expr, $keyed:expr, $trainers:expr
        $(, but $case:pat => $other_default:expr)*
        $(, shown as $show:expr)?;
    )+) => {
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
            trainers: $trainers,
            get: |cell| $crate::value::Field::to_value(&cell.$name),
            set: |cell, value| {
                if let Some(value) = $crate::value::Field::from_value(value) {
                    cell.$name = value;
                }
            },
            default: |cell| <$type as $crate::value::Field>::to_value(&match cell {
                $($case => $other_default,)*
                _ => $default,
            }),
            show: parameters!(@first $($show,)? |cell| Some($crate::value::Field::to_value(&cell.$name))),
        },)+];
    };
    (@first $first:expr $(, $rest:expr)?) => { $first };
}
pub(crate) use parameters;
