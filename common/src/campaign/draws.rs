//! `{ uniform = [a, b] }` and `{ log_uniform = [a, b] }`: quasi-random values, which are zipped with one another.

use super::axis::Axis;
use super::problem::Problem;
use super::syntax::{Entry, Node};
use super::vocabulary::read_value;
use crate::values::domain::Domain;
use crate::values::value::Value;

pub(super) const DRAW_FIELDS: [&str; 2] = ["uniform", "log_uniform"];

/// Keys of trials rest on the values drawn, so this is frozen.
const SCRAMBLE: u32 = 0;

/// The range from which one key's values are drawn.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    ends: [f64; 2],
    is_log: bool,
    is_whole: bool,
}

pub(super) fn is_draw(node: &Node) -> bool {
    node.entries().iter().any(|entry| DRAW_FIELDS.contains(&entry.key.as_str()))
}

/// Reads a table for which [`is_draw`] holds.
pub(super) fn read_draw((key, domain): (&str, Domain), node: &Node) -> Result<Draw, Problem> {
    let help = "write { log_uniform = [1e-4, 1] } or { uniform = [0, 0.5] }";
    let malformed = |message: String| Problem::new(message).at(node.place).help(help);
    let Some(number) = domain.range_ends() else {
        return Err(node.refusal(key, format!("must be {domain}, and cannot be drawn from a range")));
    };
    let [Entry { key: law, value, .. }] = node.entries() else {
        return Err(malformed(format!("a `{key}` that is drawn from a range takes no other key")));
    };
    let [first, second] = value.items() else {
        return Err(malformed(format!("`{law}` needs the two ends of a range")));
    };
    let read = |end| read_value((key, number), end).map(|value| value.number().unwrap_or_default());
    let (ends @ [low, high], is_log) = ([read(first)?, read(second)?], law == "log_uniform");
    if low >= high {
        return Err(malformed(format!("the first end of `{law}` must be less than the second")));
    }
    if is_log && low <= 0.0 {
        return Err(malformed("the ends of `log_uniform` must be above 0".to_owned()));
    }
    let is_whole = match number {
        Domain::Integer { .. } => true,
        // Nobody means the two values 0 and 1 by [0, 1], or three by [-1, 1].
        Domain::Any { .. } => first.is_integer() && second.is_integer() && low.abs().max(high.abs()) > 1.0,
        _ => false,
    };
    Ok(Draw { ends, is_log, is_whole })
}

impl Draw {
    /// The first `count` points of a scrambled Sobol sequence, in one of its dimensions.
    pub(super) fn values(self, dimension: usize, count: u64) -> Axis {
        let share = |index| f64::from(sobol_burley::sample(index, dimension as u32, SCRAMBLE));
        Axis::listed((0..count as u32).map(|index| self.value_at(share(index))).collect())
    }

    fn value_at(self, share: f64) -> Value {
        let [least, most] = self.ends;
        // Each whole number takes the stretch that rounds to it.
        let [low, high] = if self.is_whole { [least - 0.5, most + 0.5] } else { self.ends };
        let real =
            if self.is_log { low * libm::pow(high / low, share) } else { low * (1.0 - share) + high * share };
        if self.is_whole {
            return Value::whole(libm::round(real).clamp(least, most) as i128);
        }
        // Few digits, so that a winner is easy to type, but enough to resolve a narrow range.
        let narrowness = libm::log10(real.abs() / (most - least)).clamp(0.0, 12.0);
        let decimals = 3 + libm::ceil(narrowness) as usize;
        Value::Real(format!("{real:.decimals$e}").parse().unwrap_or(real).clamp(least, most))
    }
}
