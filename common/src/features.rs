//! Which cluster each feature is in, and the mean and variance of its noise.

use std::ops::Range;

use rust_decimal::Decimal;

use crate::cell::{Cell, MAX_LATENTS};
use crate::domain::{Content, Domain, Forms, MAX_MAGNITUDE, TableForm};
use crate::number::parse_decimal;
use crate::value::{Field, List, Value};

/// Consecutive features of one cluster whose noise has the same mean and variance.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureRun {
    pub features: Range<usize>,
    pub cluster: usize,
    pub mean: f64,
    pub variance: f64,
}

impl Cell {
    /// Ascending maximal runs of alike features, which cover `0..d`.
    pub fn feature_runs(&self) -> Vec<FeatureRun> {
        let delta = self.noise_level().unwrap_or_default();
        let mut runs: Vec<FeatureRun> = Vec::new();
        for cluster in 0..self.latents {
            let [start, end] = [cluster, cluster + 1].map(|cluster| self.cluster_start(cluster));
            let informative = self.informative.unwrap_or(end - start);
            let mut offset = 0;
            while start + offset < end {
                let (mean, variance, alike_until) = match self.mean.at(cluster, offset, informative) {
                    _ if offset >= informative => (0.0, 1.0, end - start),
                    Some(mean) => (mean, 1.0 - mean * mean, informative),
                    None => (1.0 - 2.0 * delta, 4.0 * delta * (1.0 - delta), informative),
                };
                let variance = self.variance.at(cluster, offset, end - start).unwrap_or(variance);
                let is_spread = [&self.mean, &self.variance].iter().any(|p| matches!(p, Profile::Spread(_)));
                let next = if is_spread { offset + 1 } else { alike_until };
                let features = start + offset..end.min(start + next);
                match runs.last_mut() {
                    Some(last) if (last.cluster, last.mean, last.variance) == (cluster, mean, variance) => {
                        last.features.end = features.end;
                    }
                    _ => runs.push(FeatureRun { features, cluster, mean, variance }),
                }
                offset = next;
            }
        }
        runs
    }

    /// δ, if it alone gives every feature its mean 1 - 2δ and its variance 4δ(1 - δ).
    pub fn uniform_delta(&self) -> Option<f64> {
        self.noise_level().filter(|_| self.variance == Profile::Auto && self.informative_count() == self.d)
    }

    /// The δ of the informative features, as given or as `v_sum` implies. `None` if `mean` replaces it.
    pub(crate) fn noise_level(&self) -> Option<f64> {
        let implied = |v_sum: f64| {
            let delta = (1.0 - libm::sqrt(v_sum / self.informative_count() as f64)) / 2.0;
            // Without its rounding error, it is the δ that one would type, and shares that cell's key.
            libm::round(delta * 1e15) / 1e15
        };
        (self.mean == Profile::Auto).then(|| self.v_sum.map_or(self.delta, implied))
    }

    /// Roughly the samples that a learner needs here, if it needs `noiseless` on features without noise.
    pub(crate) fn samples_under_noise(&self, noiseless: f64) -> f64 {
        let flipped = [1.0 - 2.0 * self.noise_level().unwrap_or_default()];
        let means = if self.mean.numbers().is_empty() { &flipped } else { self.mean.numbers() };
        let mean_square = means.iter().map(|mean| mean * mean).sum::<f64>() / means.len() as f64;
        let signal = mean_square * (self.informative_count() as f64 / self.d as f64);
        (noiseless / signal).min(self.max_samples as f64)
    }

    pub(crate) fn informative_count(&self) -> usize {
        self.informative.map_or(self.d, |each| each * self.latents)
    }

    /// The smallest cluster's share of the features, rounded down. No cluster has fewer.
    pub(crate) fn smallest_share(&self) -> usize {
        let (smallest, total) = match &self.sizes {
            Sizes::Equal => (1, self.latents as u64),
            Sizes::PerCluster(sizes) => (whole(sizes).min().unwrap_or(1), whole(sizes).sum()),
        };
        (self.d as u64 * smallest / total) as usize
    }

    fn cluster_start(&self, cluster: usize) -> usize {
        let (before, total) = match &self.sizes {
            Sizes::Equal => (cluster as u64, self.latents as u64),
            Sizes::PerCluster(sizes) => (whole(sizes).take(cluster).sum(), whole(sizes).sum()),
        };
        (self.d as u64 * before).div_ceil(total) as usize
    }

    pub(crate) fn delta_identity(&self) -> Option<String> {
        let delta = self.noise_level().filter(|&delta| delta != Self::default().delta)?;
        Some(Value::Real(delta).to_string())
    }

    pub(crate) fn informative_identity(&self) -> Option<String> {
        self.informative.filter(|_| self.informative_count() != self.d).map(|count| count.to_string())
    }
}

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
    fn at(&self, cluster: usize, offset: usize, count: usize) -> Option<f64> {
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

fn whole(sizes: &[f64]) -> impl Iterator<Item = u64> {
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
