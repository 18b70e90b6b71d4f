//! Reals as people and programs read them.

/// To four significant digits, with an exponent where that is shorter.
pub fn four_digits(real: f64) -> String {
    let rounded: f64 = format!("{real:.3e}").parse().unwrap_or(real);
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
