//! `{ from, to, step }` and `{ from, to, factor }`, in decimal arithmetic.
//!
//! Each value is rounded to binary once, from its decimal digits, so it equals the same number typed.

use rust_decimal::{Decimal, RoundingStrategy};

use super::axis::{Axis, to_value};
use super::limits::{Allowance, MAX_LISTED_STEPS, MAX_TRIALS};
use super::problem::{Place, Problem, Problems};
use super::syntax::Node;
use super::vocabulary::{RANGE_FIELDS, fields, read_value, unknown_key};
use crate::text::number::{parse_decimal, with_separators};
use crate::text::wording::quoted;
use crate::values::domain::Domain;
use crate::values::value::Value;

/// A step this many times smaller than the values could round two of them to one `f64`.
const FLOAT_RESOLUTION: i128 = 1_000_000_000_000_000;

pub(super) fn read_range(
    (key, domain): (&str, Domain),
    table: &Node,
    listed_steps: &mut Allowance,
    problems: &mut Problems,
) -> Option<Axis> {
    let ends =
        domain.range_ends().ok_or_else(|| table.refusal(key, format!("must be {domain}, not this table")));
    let (domain, place) = (problems.check(ends)?, table.place);
    let given = fields(table, RANGE_FIELDS, problems);
    if let Some(entry) = table.entries().iter().find(|entry| !RANGE_FIELDS.contains(&entry.key.as_str())) {
        problems.add(unknown_key(&entry.key, entry.key_place, &RANGE_FIELDS));
        return None;
    }
    let ([Some(from), Some(to), Some(stride), None] | [Some(from), Some(to), None, Some(stride)]) = given
    else {
        let problem = Problem::new("a range needs `from`, `to`, and either `step` or `factor`").at(place);
        let help = "write { from = 100, to = 400, step = 100 } or { from = 100, to = 400, factor = 2 }";
        problems.add(problem.help(help));
        return None;
    };
    let [_, _, step, _] = given;
    let [from, to] = [("from", from), ("to", to)].map(|(name, node)| {
        problems.check(read_value((key, domain), node).and_then(|_| read_decimal(name, node)))
    });
    let is_whole = matches!(domain, Domain::Integer { .. } | Domain::Any { is_whole: true });
    let amount =
        problems.check(if step.is_some() { read_step(stride, is_whole) } else { read_factor(stride) });
    let range = Range { from: from?, to: to?, is_whole, place };
    problems.check(match step {
        Some(_) => range.arithmetic(amount?),
        None => range.geometric(amount?, listed_steps).map(Axis::listed),
    })
}

fn read_decimal(name: &str, node: &Node) -> Result<Decimal, Problem> {
    let text = node.scalar(name)?.trim();
    let reason = || format!("must be a finite number of at most 28 digits, not {}", quoted(text));
    parse_decimal(text).ok_or_else(|| node.refusal(name, reason()))
}

fn read_step(node: &Node, is_whole: bool) -> Result<Decimal, Problem> {
    let reason = match read_decimal("step", node)? {
        step if step.is_zero() => "must not be zero: make it positive to count up, or negative to count down",
        step if is_whole && !step.is_integer() => "must be a whole number, as this key's values are",
        step => return Ok(step),
    };
    Err(node.refusal("step", reason))
}

fn read_factor(node: &Node) -> Result<Decimal, Problem> {
    match read_decimal("factor", node)? {
        factor if factor > Decimal::ZERO && factor != Decimal::ONE => Ok(factor),
        _ => Err(node.refusal("factor", "must be above 1 to grow, or between 0 and 1 to shrink")),
    }
}

/// Both ends lie in the key's domain, so every value between them is allowed.
struct Range {
    from: Decimal,
    to: Decimal,
    is_whole: bool,
    place: Place,
}

impl Range {
    fn arithmetic(&self, step: Decimal) -> Result<Axis, Problem> {
        self.check_direction(step.is_sign_positive(), "change the sign of `step`")?;
        let too_fine = |message: &str| Problem::new(message).at(self.place).help("take a larger `step`");
        let scale = self.from.scale().max(self.to.scale()).max(step.scale());
        let units = |number: Decimal| number.mantissa().checked_mul(10_i128.pow(scale - number.scale()));
        let [Some(first), Some(last), Some(step)] = [self.from, self.to, step].map(units) else {
            return Err(too_fine("this range's values need too many digits"));
        };
        let len = u64::try_from((last - first) / step).ok().filter(|&steps| steps < MAX_TRIALS);
        let len = 1 + len.ok_or_else(|| {
            let limit = with_separators(MAX_TRIALS);
            too_fine(&format!("this range has more values than the {limit} trials that a campaign may have"))
        })?;
        if !self.is_whole && len > 1 && step.abs() < first.abs().max(last.abs()) / FLOAT_RESOLUTION {
            return Err(too_fine("this range's values need too many digits"));
        }
        Ok(Axis::Stepped { first, step, scale, len, is_whole: self.is_whole })
    }

    fn geometric(&self, factor: Decimal, listed_steps: &mut Allowance) -> Result<Vec<Value>, Problem> {
        if self.from.min(self.to) <= Decimal::ZERO {
            let message = "a range with `factor` cannot start or end at 0, or below it";
            return Err(Problem::new(message).at(self.place).help("list 0 beside it: [0, { from = … }]"));
        }
        self.check_direction(factor > Decimal::ONE, "put `factor` on the other side of 1")?;
        let span = self.from.min(self.to)..=self.from.max(self.to);
        let mut values = Vec::new();
        for exact in std::iter::successors(Some(self.from), |exact| exact.checked_mul(factor)) {
            let number = match self.is_whole {
                true => exact.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero),
                false => exact,
            };
            if !span.contains(&number) {
                break;
            }
            listed_steps.spend(1).map_err(|_| too_many_listed_steps(self.place))?;
            values.push(to_value(number.mantissa(), number.scale(), self.is_whole));
            if number == self.to {
                break;
            }
        }
        values.dedup();
        Ok(values)
    }

    fn check_direction(&self, rises: bool, remedy: &str) -> Result<(), Problem> {
        if self.from == self.to || rises == (self.from < self.to) {
            return Ok(());
        }
        let Self { from, to, place, .. } = *self;
        let message = format!("this range moves away from `to`, and never gets from {from} to {to}");
        Err(Problem::new(message).at(place).help(format!("swap `from` and `to`, or {remedy}")))
    }
}

pub(super) fn too_many_listed_steps(place: Place) -> Problem {
    let limit = with_separators(MAX_LISTED_STEPS);
    Problem::new(format!("ranges with `factor` or inside lists may take at most {limit} steps in a campaign"))
        .at(place)
        .help("space the values further apart")
}
