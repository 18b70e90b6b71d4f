//! Reals as people and programs read them.

pub(crate) fn to_digits(real: f64, digits: usize) -> f64 {
    format!("{real:.*e}", digits - 1).parse().unwrap_or(real)
}

/// To four significant digits, with an exponent where that is shorter.
pub fn four_digits(real: f64) -> String {
    let rounded = to_digits(real, 4);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// In full, and with a decimal point even if it is whole, so that readers infer one type.
pub fn with_point(real: f64) -> String {
    if real.fract() == 0.0 { format!("{real}.0") } else { real.to_string() }
}

/// To three significant digits, with a letter for thousands, as in `396k`.
pub fn three_digits(real: f64) -> String {
    let rounded = to_digits(real, 3);
    let units = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let fits = |&(unit, _): &(f64, &str)| rounded.is_finite() && rounded.abs() >= unit;
    let (unit, letter) = units.into_iter().find(fits).unwrap_or((1.0, ""));
    format!("{}{letter}", four_digits(rounded / unit))
}

/// The coverage of an interval. It is rounded down, so that it never claims too much.
pub fn percent(share: f64) -> String {
    format!("{}%", (100.0 * share + 1e-9).floor())
}
