//! The named numbers that a trial ends with, such as an accuracy.

use std::fmt;
use std::str::FromStr;

use internment::Intern;

use crate::text::wording::quoted;
use crate::values::names::check_user_name;

/// The loss is not counted.
pub const MAX_METRICS: usize = 64;

/// The metric that holds the last loss of a user's trial, unless the trial reached, when its fact holds that.
pub const LOSS: &str = "loss";

/// Finite numbers, in the order of their names. As text: `accuracy=0.9 balanced_accuracy=0.8`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metrics(Box<[(&'static str, f64)]>);

impl Metrics {
    /// The error is a sentence that names the metric at fault.
    pub fn new<'a>(metrics: impl IntoIterator<Item = (&'a str, f64)>) -> Result<Self, String> {
        let mut metrics: Vec<_> = metrics.into_iter().take(MAX_METRICS + 2).collect();
        if metrics.iter().filter(|(name, _)| *name != LOSS).count() > MAX_METRICS {
            return Err(format!("a trial may have at most {MAX_METRICS} metrics"));
        }
        metrics.sort_unstable_by_key(|&(name, _)| name);
        metrics.dedup_by_key(|&mut (name, _)| name);
        for &(name, value) in &metrics {
            check_user_name(name).map_err(|reason| format!("the metric {} {reason}", quoted(name)))?;
            if !value.is_finite() {
                return Err(format!("the metric `{name}` is {value}, and must be a finite number"));
            }
        }
        // Names are interned, since a million trials have the same few.
        Ok(Self(
            metrics.into_iter().map(|(name, value)| (Intern::<str>::from(name).as_ref(), value)).collect(),
        ))
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find(|&(known, _)| known == name).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(name, value)| format!("{name}={value:?}")).collect();
        f.write_str(&pairs.join(" "))
    }
}

impl FromStr for Metrics {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pairs = text.split_whitespace().map(|pair| {
            let (name, value) = pair.split_once('=')?;
            Some((name, value.parse().ok()?))
        });
        Self::new(pairs.collect::<Option<Vec<_>>>().ok_or("metrics are written as name=number")?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_survive_as_text_in_the_order_of_their_names() {
        let metrics = Metrics::new([("val/f1", 1e-300), ("accuracy", 2.0 / 3.0), ("Steps", -4.0)]).unwrap();
        assert_eq!(metrics.to_string(), "Steps=-4.0 accuracy=0.6666666666666666 val/f1=1e-300");
        assert_eq!(metrics.to_string().parse(), Ok(metrics));
        assert_eq!("".parse(), Ok(Metrics::default()));
    }

    #[test]
    fn a_metric_that_could_not_be_a_column_is_refused() {
        for (text, cause) in [
            ("seed=1", "own seed"),
            ("-a=1", "start with a letter"),
            ("a=NaN", "finite"),
            ("a", "name=number"),
        ] {
            assert!(text.parse::<Metrics>().unwrap_err().contains(cause), "{text}");
        }
        let names: Vec<_> = (0..=MAX_METRICS).map(|index| format!("m{index}")).collect();
        assert!(
            Metrics::new(names.iter().map(|name| (name.as_str(), 0.0))).unwrap_err().contains("at most 64")
        );
    }
}
