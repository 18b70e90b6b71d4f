//! Numbers as people write them.

use std::time::Duration;

use rust_decimal::Decimal;

const LONGEST_DURATION: Duration = Duration::from_secs(30 * 366 * 24 * 3600);

/// Enough for any `f64` written without an exponent.
const MAX_NUMBER_BYTES: usize = 400;

/// The nearest finite `f64`. A number too small to tell from zero is refused, not rounded.
pub(crate) fn parse_real(text: &str) -> Option<f64> {
    let text = without_underscores(text)?;
    let real: f64 = text.parse().ok()?;
    let mut mantissa = text.chars().take_while(|c| !matches!(c, 'e' | 'E'));
    let underflowed = real == 0.0 && mantissa.any(|c| matches!(c, '1'..='9'));
    (real.is_finite() && !underflowed).then_some(real + 0.0)
}

/// The exact value, if it fits in 28 digits.
pub(crate) fn parse_decimal(text: &str) -> Option<Decimal> {
    if parse_real(text)? == 0.0 {
        return Some(Decimal::ZERO);
    }
    let text = without_underscores(text)?;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    // `from_scientific` alone would round a long mantissa.
    let mantissa = Decimal::from_str_exact(mantissa).ok()?.normalize();
    let exponent: i8 = exponent.parse().ok()?;
    Some(Decimal::from_scientific(&format!("{mantissa}e{exponent}")).ok()?.normalize())
}

/// Seconds, or a time with units such as `90s` or `1h 30m`. The error suits "`key` …".
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = match parse_real(text.trim()) {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        None => humantime::parse_duration(text.trim()).ok(),
    };
    let duration = duration.filter(|&duration| duration <= LONGEST_DURATION);
    duration.ok_or_else(|| {
        "must be a number of seconds or a time such as 90s, 10m or 2h, of at most 30 years".to_owned()
    })
}

fn without_underscores(text: &str) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let between_digits =
        |(at, _): (usize, &str)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    (text.len() <= MAX_NUMBER_BYTES && text.match_indices('_').all(between_digits))
        .then(|| text.replace('_', ""))
}

/// `1234567` as `1,234,567`.
pub fn with_separators(integer: u64) -> String {
    match (integer / 1000, integer % 1000) {
        (0, units) => units.to_string(),
        (thousands, units) => format!("{},{units:03}", with_separators(thousands)),
    }
}

/// As in "1 trial" and "1,200 trials".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", with_separators(count), if count == 1 { "" } else { "s" })
}
