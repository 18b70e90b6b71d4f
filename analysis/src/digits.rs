//! Reals as people read them.

/// To four significant digits, with an exponent where that is shorter.
pub fn four_digits(real: f64) -> String {
    let rounded: f64 = format!("{real:.3e}").parse().unwrap_or(real);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
