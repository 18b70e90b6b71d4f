//! Round numbers for an axis, and their labels.

use latentsweep_common::with_separators;

/// About `count` multiples of 1, 2 or 5 times a power of ten, all labelled to the same decimal place.
pub(crate) fn linear([low, high]: [f64; 2], count: usize) -> Vec<(f64, String)> {
    let rough = (high - low) / count as f64;
    let power = libm::exp10(libm::log10(rough).floor());
    let step = power * [1.0, 2.0, 5.0].into_iter().find(|unit| unit * power * 1.4 >= rough).unwrap_or(10.0);
    let decimals = (-libm::log10(step) - 1e-9).ceil().max(0.0) as usize;
    let first = (low / step - 1e-9).ceil();
    (0..=2 * count)
        .map(|index| (first + index as f64) * step)
        .take_while(|&value| value <= high + step * 1e-9)
        .map(|value| (value, if (1..=6).contains(&decimals) { fixed(value, decimals) } else { label(value) }))
        .collect()
}

/// The densest usual choice of round numbers that has at most `count`.
pub(crate) fn logarithmic(range: [f64; 2], count: usize) -> Vec<(f64, String)> {
    if multiples(range, &[1, 2, 5]).len() < 3 {
        return linear(range, count).into_iter().filter(|&(value, _)| value > 0.0).collect();
    }
    let mut values = [&[1, 2, 5][..], &[1, 3]]
        .map(|units| multiples(range, units))
        .into_iter()
        .find(|values| values.len() <= count.max(4))
        .unwrap_or_else(|| multiples(range, &[1]));
    let decades = multiples(range, &[1]);
    if !are_short(&values) && decades.len() >= 3 {
        values = decades;
    }
    let stride = values.len().div_ceil(count.max(4)).max(1);
    labelled_alike(values.into_iter().step_by(stride).collect())
}

/// Positive `values`, all as powers of ten if any is long.
pub(crate) fn labelled_alike(values: Vec<f64>) -> Vec<(f64, String)> {
    let are_short = are_short(&values);
    values
        .into_iter()
        .map(|value| (value, if are_short { label(value) } else { scientific(value) }))
        .collect()
}

fn are_short(values: &[f64]) -> bool {
    values.iter().all(|value| (1e-3..=1e6).contains(value))
}

/// Each of `units` times each power of ten, within the range.
pub(crate) fn multiples([low, high]: [f64; 2], units: &[u8]) -> Vec<f64> {
    (libm::log10(low).floor() as i32..=libm::log10(high).floor().min(308.0) as i32)
        .flat_map(|power| units.iter().filter_map(move |unit| format!("{unit}e{power}").parse().ok()))
        .filter(|value| (low * (1.0 - 1e-9)..=high * (1.0 + 1e-9)).contains(value))
        .collect()
}

pub(crate) fn label(value: f64) -> String {
    let sign = if value < 0.0 { "−" } else { "" };
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(1e-4..1e8).contains(&size) => format!("{sign}{}", scientific(size)),
        size if size >= 1000.0 => format!("{sign}{}", with_separators(size.round() as u64)),
        size => format!("{sign}{}", format!("{size:.3e}").parse().unwrap_or(size)),
    }
}

fn fixed(value: f64, decimals: usize) -> String {
    format!("{}{:.decimals$}", if value < 0.0 { "−" } else { "" }, value.abs())
}

fn scientific(size: f64) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let text = format!("{size:.3e}");
    let Some((mantissa, exponent)) = text.split_once('e') else { return text };
    let raised: String =
        exponent.chars().map(|c| c.to_digit(10).map_or('⁻', |d| RAISED[d as usize])).collect();
    match mantissa.trim_end_matches('0').trim_end_matches('.') {
        "1" => format!("10{raised}"),
        mantissa => format!("{mantissa}×10{raised}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ticks: Vec<(f64, String)>) -> String {
        ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn linear_ticks_are_round_and_alike() {
        assert_eq!(labels(linear([-1.0, 1.0], 4)), "−1.0 −0.5 0.0 0.5 1.0");
        assert_eq!(labels(linear([0.893, 1.004], 5)), "0.90 0.92 0.94 0.96 0.98 1.00");
        assert_eq!(labels(linear([0.0, 65e3], 3)), "0 20,000 40,000 60,000");
    }

    #[test]
    fn logarithmic_ticks_thin_out_as_the_range_grows() {
        assert_eq!(labels(logarithmic([55e3, 85e3], 4)), "60,000 70,000 80,000");
        assert_eq!(labels(logarithmic([80.0, 1300.0], 6)), "100 200 500 1,000");
        assert_eq!(labels(logarithmic([25.0, 11e3], 6)), "30 100 300 1,000 3,000 10,000");
        assert_eq!(labels(logarithmic([1e-6, 1.0], 4)), "10⁻⁶ 10⁻⁴ 10⁻² 10⁰");
        assert_eq!(labels(labelled_alike(vec![1e2, 1e6, 3e9])), "10² 10⁶ 3×10⁹");
    }
}
