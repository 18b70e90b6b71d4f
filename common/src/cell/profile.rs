//! The parameters that can differ between clusters: the noise's mean and variance, and the clusters' sizes.

use rust_decimal::Decimal;

use crate::text::number::parse_decimal;
use crate::values::domain::{Content, Domain, Forms, MAX_LATENTS, MAX_MAGNITUDE, TableForm};
use crate::values::field::Field;
use crate::values::value::{List, Value};

/// A mean or a variance for every feature.
#[derive(Clone, Debug, PartialEq)]
pub enum Profile {
    /// That of a flip with probability δ.
    Auto,
    Same(f64),
    PerCluster(List),
    /// Evenly spaced from the first number to the second, within each cluster.
    Spread(List),
}

impl Profile {
    pub(crate) const MEAN: Domain = Domain::Forms(&Forms {
        tables: &Self::tables(Domain::SIGNED),
        ..Forms::number_or(Domain::SIGNED, &["auto"])
    });
    pub(crate) const VARIANCE: Domain = Domain::Forms(&Forms {
        tables: &Self::tables(Domain::FROM_ZERO),
        ..Forms::number_or(Domain::FROM_ZERO, &["auto"])
    });

    const fn tables(each: Domain) -> [TableForm; 2] {
        let make = |ends: Vec<f64>| {
            Ok(if ends[0] == ends[1] { Value::Real(ends[0]) } else { Value::List(List::new("spread", ends)) })
        };
        let content = Content::Numbers { each, len: [2, 2], make };
        [
            per_cluster(each, |numbers| Ok(Value::List(List::new(PER_CLUSTER, numbers)))),
            TableForm { key: "spread", placeholder: "[FIRST,LAST]", content },
        ]
    }

    /// The numbers as written.
    pub(crate) fn numbers(&self) -> &[f64] {
        match self {
            Self::Auto => &[],
            Self::Same(number) => std::slice::from_ref(number),
            Self::PerCluster(numbers) | Self::Spread(numbers) => numbers,
        }
    }

    /// The value for the feature at `offset` of the `count` that it covers in `cluster`.
    pub(crate) fn at(&self, cluster: usize, offset: usize, count: usize) -> Option<f64> {
        match self {
            Self::Auto => None,
            Self::Same(number) => Some(*number),
            Self::PerCluster(numbers) => numbers.get(cluster).copied(),
            Self::Spread(ends) => {
                let share = if count > 1 { offset as f64 / (count - 1) as f64 } else { 0.5 };
                let between = ends[0] * (1.0 - share) + ends[1] * share;
                Some(between.clamp(ends[0].min(ends[1]), ends[0].max(ends[1])))
            }
        }
    }

    pub(crate) fn identity(&self) -> Option<String> {
        let (first, rest) = self.numbers().split_first()?;
        let is_same = rest.iter().all(|number| number == first);
        Some(if is_same { Value::Real(*first) } else { self.to_value() }.to_string())
    }
}

impl Field for Profile {
    fn to_value(&self) -> Value {
        match self {
            Self::Auto => Value::Word("auto"),
            Self::Same(number) => Value::Real(*number),
            Self::PerCluster(numbers) | Self::Spread(numbers) => Value::List(numbers.clone()),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Word(_) => Some(Self::Auto),
            Value::List(list) if list.key() == PER_CLUSTER => Some(Self::PerCluster(list.clone())),
            Value::List(list) => Some(Self::Spread(list.clone())),
            _ => f64::from_value(value).map(Self::Same),
        }
    }
}

/// The relative sizes of the clusters.
#[derive(Clone, Debug, PartialEq)]
pub enum Sizes {
    Equal,
    /// Whole numbers with no common factor.
    PerCluster(List),
}

impl Sizes {
    pub(crate) const DOMAIN: Domain = Domain::Forms(&Forms {
        words: &["equal"],
        number: None,
        text: None,
        tables: &[per_cluster(Domain::Positive, |sizes| {
            let too_fine = "has too many digits; write the sizes as small whole numbers, such as [1, 2, 5]";
            Ok(Value::List(List::new(PER_CLUSTER, lowest_terms(&sizes).ok_or(too_fine)?)))
        })],
    });

    pub(crate) fn identity(&self) -> Option<String> {
        matches!(self, Self::PerCluster(sizes) if whole(sizes).any(|size| size != 1))
            .then(|| self.to_value().to_string())
    }
}

impl Field for Sizes {
    fn to_value(&self) -> Value {
        match self {
            Self::Equal => Value::Word("equal"),
            Self::PerCluster(sizes) => Value::List(sizes.clone()),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(if let Value::List(sizes) = value { Self::PerCluster(sizes.clone()) } else { Self::Equal })
    }
}

const PER_CLUSTER: &str = "per_cluster";

const fn per_cluster(each: Domain, make: fn(Vec<f64>) -> Result<Value, String>) -> TableForm {
    let content = Content::Numbers { each, len: [1, MAX_LATENTS], make };
    TableForm { key: PER_CLUSTER, placeholder: "[…]", content }
}

pub(crate) fn whole(sizes: &[f64]) -> impl Iterator<Item = u64> {
    sizes.iter().map(|&size| size as u64)
}

/// In decimal, so that `[0.1, 0.3]` is exactly `[1, 3]`.
fn lowest_terms(sizes: &[f64]) -> Option<Vec<f64>> {
    let sizes: Vec<_> = sizes.iter().map(|size| parse_decimal(&size.to_string())).collect::<Option<_>>()?;
    let unit = sizes.iter().try_fold(Decimal::ZERO, |mut a, &(mut b)| {
        while !b.is_zero() {
            (a, b) = (b, a.checked_rem(b)?);
        }
        Some(a)
    })?;
    let units = |size: &Decimal| u64::try_from(size.checked_div(unit)?).ok().filter(|&n| n <= MAX_MAGNITUDE);
    sizes.iter().map(|size| Some(units(size)? as f64)).collect()
}
