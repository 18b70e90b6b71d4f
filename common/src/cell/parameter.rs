//! What is known about a parameter, and the macro that declares the built-in ones.

use std::hash::{Hash, Hasher};

use internment::Intern;

use crate::cell::{Cell, NAMES, PARAMETERS};
use crate::values::domain::Domain;
use crate::values::names::is_column;
use crate::values::value::Value;

/// What sets the path of a user's param apart from a built-in parameter of the same name.
pub(crate) const USER_PREFIX: &str = "params.";

/// One key of a cell: a built-in parameter, or one that the user declares under `[params]`.
#[derive(Debug)]
pub struct Parameter {
    /// Its name in keys and in a trial's text: `lr`, or `params.lr` for the user's own.
    pub(crate) path: &'static str,
    pub(crate) meaning: &'static str,
    pub(crate) domain: Domain,
    pub(crate) keyed: Keyed,
    /// `None` for a user's param, which is held in [`Cell::params`].
    pub(crate) field: Option<CellField>,
}

/// The way to a built-in parameter's field of [`Cell`].
#[derive(Debug)]
pub(crate) struct CellField {
    pub(crate) member: ParameterSet,
    pub(crate) get: fn(&Cell) -> Value,
    /// Quicker than getting two values, which matters since every key asks it of every parameter.
    pub(crate) is_same: fn(&Cell, &Cell) -> bool,
    /// Takes a value that the parameter's domain has parsed.
    pub(crate) set: fn(&mut Cell, &Value),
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

/// Some of the parameters, as one bit for each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParameterSet(u64);

impl ParameterSet {
    pub(crate) const TRAINER: Self = Self::of(&["trainer"]);
    pub(crate) const USER_PARAMS: Self = Self(1 << NAMES.len());

    /// A name that no parameter has stops the build.
    pub(crate) const fn of(names: &[&str]) -> Self {
        let [name, others @ ..] = names else { return Self(0) };
        let mut index = 0;
        while !NAMES[index].eq_ignore_ascii_case(name) {
            index += 1;
        }
        Self(1 << index).with(others)
    }

    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) const fn with(self, names: &[&str]) -> Self {
        self.and(Self::of(names))
    }

    pub(crate) const fn with_user_params(self) -> Self {
        self.and(Self::USER_PARAMS)
    }
}

impl Parameter {
    /// Every built-in one, in column order.
    pub fn all() -> &'static [Self] {
        PARAMETERS
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        // Few names share their length and their first letter, and most questions about a cell come here.
        let first = name.as_bytes().first();
        PARAMETERS
            .iter()
            .find(|parameter| parameter.path.as_bytes().first() == first && parameter.path == name)
    }

    /// The user's param of that name. It is interned, so that it can stand wherever a built-in parameter does.
    pub(crate) fn of_user(name: &str) -> &'static Self {
        let path = Intern::<str>::from(format!("{USER_PREFIX}{name}").as_str()).as_ref();
        Intern::new(Self { path, meaning: "", domain: Domain::Typed, keyed: Keyed::Always, field: None })
            .as_ref()
    }

    /// Its key in a campaign.
    pub fn key(&self) -> &'static str {
        self.path.strip_prefix(USER_PREFIX).unwrap_or(self.path)
    }

    /// The name of its column. That is its key, except where a result has that name.
    pub fn name(&self) -> &'static str {
        match self.key() {
            key if !self.is_built_in() && is_column(key) => {
                Intern::<str>::from(format!("{key}_").as_str()).as_ref()
            }
            "loss" => "loss_function",
            key => key,
        }
    }

    /// Whether a user who names a parameter by its key or by its column means this one.
    pub fn is_called(&self, name: &str) -> bool {
        name == self.name() || name == self.key()
    }

    /// The parameter that gives it its value in `cell`. That is `lr` for an `input_lr` that is not set.
    pub fn source(&self, cell: &Cell) -> &Self {
        let follows_lr = self.path == "input_lr" && cell.input_lr.is_none();
        Self::named("lr").filter(|_| follows_lr).unwrap_or(self)
    }

    pub fn is_built_in(&self) -> bool {
        self.field.is_some()
    }

    pub fn value(&self, cell: &Cell) -> Value {
        match &self.field {
            Some(field) => (field.get)(cell),
            None => cell.params.get(self.key()).cloned().unwrap_or(Value::Word("none")),
        }
    }

    /// Reads any spelling of a value. The error says what would be right, and suits "`key` …".
    pub fn read(&self, text: &str) -> Result<Value, String> {
        self.domain.parse(text)
    }

    /// The default under the default trainer.
    pub(crate) fn default_value(&self) -> Value {
        self.value(&Cell::default())
    }

    pub(crate) fn is_in(&self, set: ParameterSet) -> bool {
        set.overlaps(self.field.as_ref().map_or(ParameterSet::USER_PARAMS, |field| field.member))
    }

    pub(crate) fn set(&self, cell: &mut Cell, value: &Value) {
        match &self.field {
            Some(field) => (field.set)(cell, value),
            None => drop(cell.params.insert(self.key(), value.clone())),
        }
    }
}

impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for Parameter {}

impl Hash for Parameter {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

/// Makes `Cell`, its defaults and `PARAMETERS` from one list. A doc comment is also the help text.
///
/// An entry is `name: Type = default, domain, how it is keyed`, and `shown as` a function if rows show
/// something else.
macro_rules! parameters {
    ($(
        $(#[doc = $meaning:literal])+
        $name:ident: $type:ty = $default:expr, $domain:expr, $keyed:expr $(, shown as $show:expr)?;
    )+) => {
        /// One point of a sweep: everything that decides a trial but its seed.
        #[derive(Clone, Debug, PartialEq)]
        pub struct Cell {
            $($(#[doc = $meaning])+ pub $name: $type,)+
            /// The user's own parameters, by name.
            pub params: std::collections::BTreeMap<&'static str, $crate::Value>,
        }

        impl Default for Cell {
            fn default() -> Self {
                Self { $($name: $default,)+ params: Default::default() }
            }
        }

        pub(crate) const NAMES: &[&str] = &[$(stringify!($name)),+];

        /// Every built-in parameter, in column order.
        pub(crate) static PARAMETERS: &[$crate::Parameter] = &[$($crate::Parameter {
            path: stringify!($name),
            meaning: concat!($($meaning),+).trim_ascii(),
            domain: $domain,
            keyed: $keyed,
            field: Some($crate::cell::parameter::CellField {
                member: $crate::cell::parameter::ParameterSet::of(&[stringify!($name)]),
                get: |cell| $crate::values::field::Field::to_value(&cell.$name),
                is_same: |one, other| one.$name == other.$name,
                set: |cell, value| {
                    if let Some(value) = $crate::values::field::Field::from_value(value) {
                        cell.$name = value;
                    }
                },
                show: parameters!(@first $($show,)? |cell| Some($crate::values::field::Field::to_value(&cell.$name))),
            }),
        },)+];
    };
    (@first $first:expr $(, $rest:expr)?) => { $first };
}
pub(crate) use parameters;
